"""Time each feature through each interface, and each reader, on a small input and a large one."""

import json
import re
import subprocess
import threading
import time
import tracemalloc
import zipfile
from collections import Counter
from contextlib import contextmanager

import httpx
import numpy as np
from common import RAADI, collection, english, fresh, measure, milliseconds, parts, read_tsv, table

from raadi import Archive, Segment, Transcript, language_model, readers
from raadi.concepts import thesaurus_files
from raadi.exports.transcripts import write
from raadi.readers import metadata
from raadi.times import clock


@contextmanager
def served(folder):
    with subprocess.Popen(
        [*RAADI, "serve", "--port", "0", "--no-browser", "--archive", folder], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            with httpx.Client(
                base_url=re.search(r"http\S+", server.stderr.readline())[0], trust_env=False, timeout=120
            ) as client:
                yield client
        finally:
            server.terminate()


def talk(options, hours):
    """A transcript of real sentences, repeated, with word times."""
    texts = [row["text"] for row in read_tsv(options.data / "speech/english/reference.tsv")]
    cues = (
        Segment(texts[n % len(texts)], 8 * n, 8 * n + 7.5, speaker="AB"[n // 5 % 2]) for n in range(round(450 * hours))
    )
    return Transcript(
        tuple(Segment(cue.text, cue.start, cue.end, words=tuple(cue.timed_words), speaker=cue.speaker) for cue in cues)
    )


def interfaces(options):
    rows = []
    somali_archive, somali_collection = collection(options, "somali-ir")
    for title, (archive, queries) in {
        "one hour of tape": (
            english(options),
            [" ".join(row["sentence"].split()[:6]) for row in read_tsv(options.data / "speech/english-short/test.tsv")],
        ),
        "somali-ir, 2,335 documents": (somali_archive, list(somali_collection.queries.values())),
    }.items():
        with served(archive.path) as client:
            for name in ("search", "find", "explain"):
                asked = [max(query.split(), key=len) for query in queries] if name == "find" else queries
                ways = (
                    (lambda q, name=name, archive=archive: getattr(archive, name)(q, k=10)),
                    lambda q, name=name: client.get(f"/api/{name}", params={"q": q, "k": 10}).raise_for_status(),
                )
                library, http = (np.median([milliseconds(way, asked) for _ in range(2)][1]) for way in ways)
                cold = min(measure([*RAADI, name, query, "--archive", archive.path])[0] for query in asked[:3])
                rows.append([f"{name}, {title}", f"{library:.1f} ms", f"{http:.1f} ms", f"{cold:.2f} s"])
        began = time.perf_counter()
        archive.export(fresh(options.work / "export"))
        library, command = (
            time.perf_counter() - began,
            measure([*RAADI, "export", fresh(options.work / "export"), "--archive", archive.path])[0],
        )
        rows.append([f"export, {title}", f"{library:.2f} s", "", f"{command:.2f} s"])
    for file in ("translated.txt", "wikipedia.txt"):
        text, out = options.data / "somali" / file, options.work / "lm"
        library = milliseconds(lambda text, out=out: language_model([text], "so", out), [text])[0] / 1000
        rows.append(
            [
                f"lm, {file}",
                f"{library:.1f} s",
                "",
                f"{measure([*RAADI, 'lm', text, '--language', 'so', '--out', out])[0]:.1f} s",
            ]
        )
    for name in ("med", "cacm"):
        rows.append(
            [f"eval, {name}", "", "", f"{measure([*RAADI, 'eval', options.data / 'collections' / name])[0]:.0f} s"]
        )
    rows.append(["--help", "", "", f"{min(measure([*RAADI, '--help'])[0] for _ in range(5)):.2f} s"])
    table(["Feature", "Library, warm", "HTTP, warm", "Command, cold"], rows)


def write_samples(folder, transcript):
    import docx
    from fpdf import FPDF

    folder.mkdir(parents=True)
    cues, document, pdf = transcript.segments, docx.Document(), FPDF()
    texts = {kind: write(transcript, kind) for kind in ("txt", "json", "srt", "vtt", "ctm", "eaf", "textgrid")}
    turns = "".join(
        f'<Turn speaker="{cue.speaker}" startTime="{cue.start}" endTime="{cue.end}">{cue.text}</Turn>\n' for cue in cues
    )
    sync = "|".join(f"{n}(1)" for n in range(8, len(cues), 8))
    texts |= {
        "trs": f"<Trans>{turns}</Trans>",
        "xml": f"<ROOT><record><sync>1:|{sync}</sync><transcript>{texts['txt']}</transcript></record></ROOT>",
        "html": "".join(f"<p>{cue.text}</p>\n" for cue in cues),
        "md": "".join(f"{cue.text}\n\n" for cue in cues),
        "jsonl": "".join(json.dumps({"_id": cue.start, "text": cue.text}) + "\n" for cue in cues),
        "text": "".join(
            f"[{cue.start // 3600}:{cue.start // 60 % 60:02}:{cue.start % 60:02}] {cue.speaker}: {cue.text}\n"
            for cue in cues
        ),
        "rtf": "{\\rtf1\\ansi " + "".join(f"{cue.text}\\par\n" for cue in cues) + "}",
        "otr": json.dumps(
            {"text": "".join(f'<p><span data-timestamp="{c.start}">{clock(c.start)}</span> {c.text}</p>' for c in cues)}
        ),
        "csv": "file,title,date\n" + "".join(f"{cue.start}.wav,{cue.text},21/06/1974\n" for cue in cues),
        "ttl": "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n"
        + "".join(f'<{cue.start}> s:prefLabel "{cue.text[:20]}"; s:broader <0> .\n' for cue in cues),
    }
    for kind, text in texts.items():
        (folder / f"a.{kind}").write_text(text, "utf-8")
    with zipfile.ZipFile(folder / "a.odt", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("content.xml", f"<text>{texts['html']}</text>")
    pdf.add_page()
    pdf.set_font("Helvetica", size=8)
    for cue in cues:
        document.add_paragraph(cue.text)
        pdf.cell(text=cue.text[:150], new_x="LMARGIN", new_y="NEXT")
    document.save(folder / "a.docx")
    pdf.output(folder / "a.pdf")
    return sorted(folder.iterdir())


def reading(options):
    """The time is without tracing; the memory is Python's own peak, so it leaves out what C libraries hold."""
    special = {
        ".csv": metadata.read,
        ".ttl": thesaurus_files.read,
        ".text": lambda file: readers.read(file, as_transcript=True),
    }
    rows = []
    for pair in zip(
        *(write_samples(fresh(options.work / f"readers-{hours}"), talk(options, hours)) for hours in (1, 10)),
        strict=True,
    ):
        read, peaks = special.get(pair[0].suffix, readers.read), []
        read(pair[0])
        times = [milliseconds(read, [file] * 3).min() for file in pair]
        for file in pair:
            tracemalloc.start()
            read(file)
            peaks.append(tracemalloc.get_traced_memory()[1] / 2**20)
            tracemalloc.stop()
        rows.append(
            [
                "typed timecodes" if pair[0].suffix == ".text" else pair[0].suffix,
                *(f"{elapsed:.0f}" for elapsed in times),
                *(f"{peak:.1f}" for peak in peaks),
            ]
        )
    table(["Reader", "One hour, ms", "Ten hours, ms", "One hour, MB", "Ten hours, MB"], rows)


def crowd(options):
    """Twenty clients search without pause for a minute, while an upload is transcribed."""
    from speech import tape_of

    queries, results = [row["sentence"] for row in read_tsv(options.data / "speech/english-short/test.tsv")], []
    english(options).export(fresh(options.work / "export"))
    with Archive(fresh(options.work / "scratch")) as archive:
        archive.restore(options.work / "export")
    with served(archive.path) as client:
        upload = client.post("/api/uploads").json()["id"]
        client.put(f"/api/uploads/{upload}/file?name=tape.opus", content=tape_of(options, 100).read_bytes())
        client.post(f"/api/uploads/{upload}/start")

        def ask(turn, seconds):
            deadline = time.monotonic() + seconds
            with httpx.Client(base_url=client.base_url, trust_env=False, timeout=30) as session:
                while (began := time.monotonic()) < deadline:
                    turn += 1
                    try:
                        status = session.get("/api/search", params={"q": queries[turn % len(queries)]}).status_code
                    except httpx.HTTPError as error:
                        status = repr(error)
                    results.append((status, 1000 * (time.monotonic() - began)))

        rows = []
        for count, seconds in ((1, 10), (20, 60)):
            threads = [threading.Thread(target=ask, args=(3 * n, seconds)) for n in range(count)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            statuses, times = zip(*results, strict=True)
            job = client.get("/api/uploads").json()[0]
            rows.append(
                [
                    count,
                    len(times),
                    len(times) - Counter(statuses)[200],
                    "{:.0f} / {:.0f}".format(*np.percentile(times, (50, 95))),
                    f"{job['state']}, {job['share'] or 0:.0%}",
                ]
            )
            results.clear()
    table(["Clients", "Searches", "Errors", "p50 / p95, ms", "The upload then"], rows)


if __name__ == "__main__":
    parts(__doc__, interfaces, reading, crowd)
