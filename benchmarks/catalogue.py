"""The catalogue: how well it knows a recording and its transcript, and how its work grows."""

import itertools
import random
import shutil
import time
from collections import Counter
from dataclasses import replace

import av
import numpy as np
from common import fresh, milliseconds, parts, read_tsv, samples, table

from raadi import Archive, Segment, Transcript, models, readers
from raadi.exports.transcripts import write
from raadi.ingest import fit
from raadi.language import identify
from raadi.models.known import LANGUAGE_IDENTIFIER
from raadi.readers.audio import RATE
from raadi.readers.excerpts import duration_of
from raadi.readers.fingerprint import LENGTH_TOLERANCE, Fingerprint
from raadi.speech.recogniser import load

ENCODINGS = {
    "FLAC, 48 kHz": (".flac", 48_000, "flac", None),
    "MP3": (".mp3", 44_100, "libmp3lame", None),
    "MP3 with no header": (".mp3", 22_050, "libmp3lame", {"write_xing": "0"}),
    "AAC": (".m4a", 44_100, "aac", None),
    "µ-law, 8 kHz": (".wav", 8000, "pcm_mulaw", None),
}


def encode(file, samples, rate=RATE, codec="pcm_s16le", options=None):
    with av.open(str(file), "w", container_options=options) as container:
        stream = container.add_stream(codec, rate, layout="mono")
        stream.codec_context.bit_rate = 64_000
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file


def fingerprints(options):
    """Recordings known again after a conversion at half the level, and pairs of different ones taken for one."""

    def fingerprint(file):
        return (duration := duration_of(file)), Fingerprint.of(file, duration)

    speech, scratch = options.data / "speech", fresh(options.work / "fingerprints")
    scratch.mkdir(parents=True)
    tapes = sorted(speech.glob("conversations/*.opus"))[1::2] + sorted(speech.glob("english-accented/*.opus"))
    clips = sorted(speech.glob("swahili/audio/*.opus"))
    rows = []
    for name, files in (("tapes", tapes), ("clips of a sentence", clips[:40])):
        known = Counter()
        for file in files:
            (duration, original), quieter = fingerprint(file), samples(file) / 2
            for encoding, (suffix, *how) in ENCODINGS.items():
                length, converted = fingerprint(encode(scratch / f"converted{suffix}", quieter, *how))
                known[encoding] += abs(length - duration) <= LENGTH_TOLERANCE and original.matches(converted)
        rows.append([f"{len(files)} {name}", *(known[encoding] for encoding in ENCODINGS)])
    table(["Known again as", *ENCODINGS], rows)
    pairs = list(itertools.combinations([fingerprint(file)[1] for file in clips + tapes], 2))
    print(
        f"Of {len(pairs):,} pairs of different recordings, {sum(a.matches(b) for a, b in pairs)} match, lengths aside."
    )


def transcribed_tapes(options, scratch):
    """For each language, tapes of about a minute that are joined from clips, each with its true cues."""
    speech = options.data / "speech"
    sets = {
        name: read_tsv(speech / name / "test.tsv") for name in ("swahili", "hausa", "english-accented", "english-tape")
    }
    sets["multilingual"] = [row for row in read_tsv(speech / "multilingual/test.tsv") if row["language"] != "en"]
    for name, rows in sets.items():
        tapes, clips, cues = [], [], []
        for row in rows:
            start = sum(map(len, clips)) / RATE
            clips.append(samples(speech / name / row["path"]))
            cues.append(Segment(row["sentence"], start, end := start + len(clips[-1]) / RATE))
            if end > 45:
                language = identify([" ".join(cue.text for cue in cues)])[0]
                file = encode(scratch / f"{name}-{len(tapes)}.wav", np.concatenate(clips))
                tapes.append((file, end, [replace(cue, language=language) for cue in cues]))
                clips, cues = [], []
            if len(tapes) == 12:
                break
        yield name, tapes


def transcripts(options):
    """The verdict on a tape's own transcript, on the next tape's, and on an English one, each stretched to fit."""
    (scratch := fresh(options.work / "transcripts")).mkdir(parents=True)
    recogniser, rows = load(models.fetch(LANGUAGE_IDENTIFIER)), []

    def is_accepted(tape, transcribed):
        (file, duration, _), scale = tape, tape[1] / transcribed[1]
        segments = [replace(cue, start=cue.start * scale, end=cue.end * scale) for cue in transcribed[2]]
        agrees = fit.listen(segments, file, duration, None, lambda: recogniser).agrees
        return agrees is not False and fit.covers_speech(segments, file, duration)

    by_set = dict(transcribed_tapes(options, scratch))
    for name, tapes in by_set.items():
        english = itertools.cycle(by_set["english-accented" if name == "english-tape" else "english-tape"])
        counts = [
            sum(map(is_accepted, tapes, texts, strict=False)) for texts in (tapes, [*tapes[1:], tapes[0]], english)
        ]
        rows.append([name, len(tapes), *counts])
    table(["Speech", "Tapes", "Own transcript accepted", "The next tape's", "An English one"], rows)


def noise(file, seed, seconds=2):
    file.parent.mkdir(parents=True, exist_ok=True)
    return encode(file, np.random.default_rng(seed).normal(0, 0.1, seconds * RATE))


def subtitles(options, hours):
    """The words of the interviews, ten to a cue of four seconds."""
    files = sorted(options.data.glob("interviews/**/*.vtt"))
    words = itertools.cycle(word for file in files for word in readers.read(file)[0].text.split())
    cues = (Segment(" ".join(itertools.islice(words, 10)), 4 * n, 4 * n + 4) for n in range(900 * hours))
    return write(Transcript(tuple(cues)), "srt")


def growth(options):
    """Seconds for a job, and for four times as much of it."""

    def one_ctm(folder, archive, count):
        for number in range(count):
            noise(folder / f"tape{number}.wav", number)
        (folder / "all.ctm").write_text(
            "".join(f"tape{n} 1 {at / 20} 0.05 camel\n" for n in range(count) for at in range(30))
        )
        return lambda: archive.add(folder, embeddings=False)

    def namesakes(folder, archive, count):
        for number in range(count):
            noise(folder / f"audio/{number}/01.wav", number)
            (folder / f"subs/{number}").mkdir(parents=True)
            (folder / f"subs/{number}/01.srt").write_text(f"1\n00:00:00,000 --> 00:00:02,000\nCamel {number}\n")
        (folder / "list.csv").write_text("file,title\n" + "".join(f"{n}/01.wav,Tape {n}\n" for n in range(count)))
        return lambda: archive.add(folder, embeddings=False)

    def notes(folder, archive, count):
        files = [folder / f"{number}.txt" for number in range(count)]
        for file in files:
            file.write_text(f"The camel numbered {file.stem}.")
        return files

    def deleting(folder, archive, count):
        files = notes(folder, archive, count)
        archive.add(folder, embeddings=False)
        for file in files[::2]:
            file.unlink()
        return lambda: archive.add(folder, embeddings=False)

    def forgetting(folder, archive, count):
        files = notes(folder, archive, count)
        archive.add(folder, embeddings=False)
        return lambda: archive.remove(files[::2], forget=True)

    rows = []
    for label, prepare, count in (
        ("Recordings in one CTM", one_ctm, 400),
        ("Folders with 01.wav, 01.srt and a row", namesakes, 1000),
        ("Files, half deleted and indexed again", deleting, 20_000),
        ("Files, half forgotten by name", forgetting, 20_000),
    ):
        seconds = []
        for size in (count // 4, count):
            (folder := fresh(options.work / "growth").resolve() / "files").mkdir(parents=True)
            with Archive(folder.parent / "archive") as archive:
                job = prepare(folder, archive, size)
                began = time.perf_counter()
                job()
                seconds.append(f"{size:,}: {time.perf_counter() - began:.1f} s")
        rows.append([label, *seconds])
    shutil.rmtree(options.work / "growth")
    table(["Job", "A quarter", "All"], rows)


def corrections(options):
    """From the call until a search has found the new word. The call also makes its sentence vector."""
    rows = []
    for hours in (1, 10):
        (folder := fresh(options.work / "corrections").resolve()).mkdir(parents=True)
        (file := folder / "tape.srt").write_text(subtitles(options, hours))
        with Archive(folder / "archive") as archive:
            archive.add(file, language="en")

            def correct(numbered, archive=archive, file=file):
                number, segment = numbered
                name = f"Pelican{chr(97 + number // 10)}{chr(97 + number % 10)}o"
                archive.correct(file, segment, f"{segment.text} {name}")
                assert archive.search(name, method="keyword")

            segments = random.Random(0).sample(archive.transcript(file).segments, 100)
            times = milliseconds(correct, list(enumerate(segments)))
            rows.append([hours, *(f"{time:.0f}" for time in (*np.percentile(times, (50, 95)), times.max()))])
    table(["Hours of tape", "Median, ms", "95th percentile", "Slowest of 100"], rows)


if __name__ == "__main__":
    parts(__doc__, fingerprints, transcripts, growth, corrections)
