"""The page on a long tape and on many files; the desk's features through each interface; and how good they are."""

import shutil
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import av
import numpy as np
from common import RAADI, english, fresh, measure, milliseconds, parts, read_tsv, samples, table
from features import served, talk

from raadi import Archive, Transcript, readers
from raadi.exports.transcripts import write

HOURS, FILES = 10, 20_000
SEEK = """async () => {
    const audio = document.querySelector("audio"), context = new AudioContext(), meter = context.createAnalyser();
    context.createMediaElementSource(audio).connect(meter).connect(context.destination);
    audio.currentTime = 35399;
    await audio.play();
    const level = new Float32Array(256);
    for (; !level.some((sample) => sample > 0.2); meter.getFloatTimeDomainData(level))
        await new Promise((resolve) => setTimeout(resolve, 5));
    return audio.currentTime - 35400 }"""
# From each key to the end of the frame that shows it
LAGS = """() => { window.lags = []; addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => lags.push(performance.now() - timeStamp))), true) }"""


@contextmanager
def browser(archive):
    from playwright.sync_api import sync_playwright

    with served(archive.path) as client, sync_playwright() as playwright:
        flags = ["--autoplay-policy=no-user-gesture-required"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.set_default_timeout(300_000)
        page.goto(str(client.base_url))
        client.get("/api/search?q=warm")
        yield page, client


def seconds_for(*steps):
    began = time.perf_counter()
    for step in steps:
        step()
    return f"{time.perf_counter() - began:.2f} s"


def showing(page, text):
    """A step that ends with the frame which has this text."""
    return lambda: page.wait_for_function("(text) => document.body.textContent.includes(text)", arg=text)


def long_archive(options):
    """A variable-bitrate MP3 with word times. A tone at 9:50:00 shows where a seek lands."""
    folder, speech = options.work / "long", samples(min((options.data / "speech/english/audio").iterdir()))
    if not folder.exists():
        folder.mkdir()
        with av.open(str(folder / "tape.mp3"), "w") as container:
            settings = {"flags": "+qscale", "global_quality": "700", "compression_level": "9"}
            stream = container.add_stream("libmp3lame", 16_000, layout="mono", options=settings)
            for minute in range(60 * HOURS):
                tone = np.sin(np.arange(960_000, dtype=np.float32) / 4) / 2
                sound = tone if minute == 590 else speech[:960_000] * (minute % 7 < 3 and minute != 589)
                frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
                frame.sample_rate = 16_000
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        (folder / "tape.json").write_text(write(talk(options, HOURS), "json"), "utf-8")
    archive = Archive(fresh(options.work / "scratch"))
    archive.add(folder, transcripts_only=True)
    return archive


def long_tape(options):
    with long_archive(options) as archive, browser(archive) as (page, client):
        file = client.get("/api/files").json()[0]["file"]
        address = f"{client.base_url}?file={file}&t=30000"
        shown = seconds_for(lambda: page.goto(address), showing(page, "8:20:00"))
        ready, error = seconds_for(showing(page, "/ 10:00:00")), page.evaluate(SEEK)
        waveform = seconds_for(lambda: client.get(f"/api/files/{file}/waveform"))
        page.keyboard.press("e")
        page.evaluate(LAGS)
        for _ in range(6):  # with pauses, in which it is saved
            page.keyboard.type(" the wells of the north ran dry", delay=60)
            page.wait_for_timeout(750)
        lags = "{:.0f} / {:.0f} ms".format(*np.percentile(page.evaluate("lags"), (50, 99)))
        page.keyboard.type(".")
        saved = seconds_for(lambda: page.keyboard.press("Enter"), showing(page, "Saved"))
    header = [
        "Transcript shown",
        "Then sound, the first time",
        "Then the waveform",
        "Error of a seek",
        "Key to screen, p50 / p99",
        "A save",
    ]
    table(header, [[shown, ready, waveform, f"{error:.2f} s", lags, saved]])


def many_files(options):
    folder = options.work / "many"
    for number in range(0 if folder.exists() else FILES):
        (folder / f"{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number // 100}/letter {number}.txt").write_text(f"This is letter number {number}.")
    with Archive(options.work / "many-archive") as archive:
        archive.add(folder, embeddings=False, language="en")
        with browser(archive) as (page, client):
            listed = seconds_for(lambda: page.goto(f"{client.base_url}?view=files"), showing(page, "20,000 files"))
            sift = page.get_by_label("Filter the files")
            sifted = seconds_for(lambda: sift.fill("letter 19999"), showing(page, "1 file"))
    table([f"{FILES:,} files listed", "Filtered"], [[listed, sifted]])


def interfaces(options):
    rows = []
    english(options).export(fresh(options.work / "export"))
    with Archive(fresh(options.work / "small")) as small, long_archive(options) as large:
        small.restore(options.work / "export")
        for title, archive in (("3 minutes, in an hour", small), ("10 hours", large)):
            entry = archive.files()[0]
            path, at, name = entry.path, round(entry.duration * 0.9), "Chingachgook"
            route, span = f"/api/files/{entry.link}", {"start": at, "end": at + 10}
            times = "--from", at, "--to", at + 10
            with served(archive.path) as client:
                get, post, features = client.get, client.post, {}
                features["replace, listing"] = (
                    partial(archive.soundalikes, name),
                    partial(get, f"/api/soundalikes?name={name}"),
                    ["replace", name],
                )
                features["note add"] = (
                    partial(archive.add_note, path, "x", **span),
                    partial(post, f"{route}/notes", json={"text": "x", "on": span}),
                    ["note", "add", path, "x", *times],
                )
                features["cite"] = (
                    partial(archive.cite, path, **span),
                    partial(post, f"{route}/citation", json=span),
                    ["cite", path, *times],
                )
                features["clip"] = (
                    partial(archive.clip, path, **span),
                    partial(get, f"{route}/clip", params=span),
                    ["clip", path, *times, "--out", options.work / f"{time.time()}.wav"],
                )
                features["overview"] = (
                    partial(archive.overview, path),
                    partial(get, f"{route}/overview"),
                    ["overview", path],
                )
                features["index of names"] = archive.names, partial(get, "/api/names"), ["overview"]
                features["DOCX"] = (
                    partial(archive.export_transcript, path, "docx"),
                    partial(get, f"{route}/transcript?format=docx"),
                    ["export", fresh(options.work / "out"), "--format", "docx", "--under", path],
                )
                for feature, (library, http, command) in features.items():
                    http().raise_for_status()
                    warm = (f"{milliseconds(lambda call: call(), [way] * 3).min():.0f} ms" for way in (library, http))
                    cold = measure([*RAADI, *map(str, command), "--archive", archive.path])[0]
                    rows.append([title, feature, *warm, f"{cold:.2f} s"])
    table(["Tape", "Feature", "Library, warm", "HTTP, warm", "Command, cold"], rows)


def soundalikes(options):
    """On every second rare word. The others were looked at to choose the threshold."""
    archive, rows = english(options), read_tsv(options.data / "speech/english/rare-words.tsv")
    words, misheard, listed, wrong = sorted({row["word"] for row in rows})[1::2], 0, 0, 0

    def is_in(hit, row):
        return hit.path.endswith(row["path"]) and float(row["start"]) - 0.5 <= hit.at <= float(row["end"])

    for word in words:
        own, exact = [row for row in rows if row["word"] == word], archive.find(f'"{word}"')
        hits = [hit for hit in archive.soundalikes(word.capitalize()) if hit.place.text.lower() != word]
        missed = [row for row in own if not any(is_in(hit, row) for hit in exact)]
        misheard, listed = misheard + len(missed), listed + sum(any(is_in(hit, row) for hit in hits) for row in missed)
        wrong += sum(not any(is_in(hit, row) for row in own) for hit in hits)
    table(
        ["Words", "Places misheard", "Of those, listed", "Wrong places a word"],
        [[len(words), misheard, listed, f"{wrong / len(words):.1f}"]],
    )


def chapters(options):
    """Tapes that are joined from stretches of different meetings, as in Choi (2000). No stretch was used for tuning."""
    random, meetings = np.random.default_rng(0), sorted((options.data / "meetings/val").iterdir())
    (folder := fresh(options.work / "joined")).mkdir(parents=True)
    joins = {}
    for number in range(20):
        cues, ends = [], [0.0]
        for meeting in random.choice(meetings, 6, replace=False):
            segments, length = readers.parse(meeting)[0].segments, random.uniform(180, 600)
            begin = random.uniform(0, max(segments[-1].end - length, 0))
            own = [s for s in segments if begin <= s.start < begin + length]
            shift = ends[-1] - own[0].start
            cues += [replace(s, start=s.start + shift, end=s.end + shift, speaker=None) for s in own]
            ends.append(cues[-1].end)
        (file := folder / f"{number}.srt").write_text(write(Transcript(tuple(cues)), "srt"), "utf-8")
        joins[file] = ends
    found = {"raadi": [], "equal lengths": []}
    with Archive(fresh(options.work / "scratch")) as archive:
        archive.add(folder, embeddings=False)
        for file, ends in joins.items():
            starts = np.array([chapter.start for chapter in archive.overview(file).chapters])
            for name, cuts in zip(found, (starts, np.linspace(0, ends[-1], len(starts), endpoint=False)), strict=True):
                found[name] += [np.abs(cuts - join).min() <= 30 for join in ends[1:-1]]
    table(
        ["Chapters", "Joins with a cut within 30 s"],
        [[name, f"{np.mean(own):.0%} of {len(own)}"] for name, own in found.items()],
    )


if __name__ == "__main__":
    parts(__doc__, long_tape, many_files, interfaces, soundalikes, chapters)
