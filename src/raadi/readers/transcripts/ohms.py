"""The Oral History Metadata Synchronizer's XML: a transcript, an index of topics, and a catalogue record."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from raadi.errors import UnreadableError
from raadi.readers import xml
from raadi.readers.text import tidy
from raadi.readers.transcripts import in_order, said, subtitles, time_of, typed, without_markup
from raadi.readers.transcripts.speakers import labelled
from raadi.records import NOTES, TOPICS, Segment, Transcript

_FIELDS = {"interviewee": "speaker", "collection_name": "collection"} | {
    name: name for name in "title date interviewer language description subject keyword accession".split()
}
_MARKS = re.compile(r"\[\[footnote\]\]\d*\[\[/footnote\]\]|\[\[link\]\][^[]*\[\[/link\]\]|\[\[/?\w+\]\]")


def read(path: Path) -> list[Transcript]:
    records = xml.parse(path).findall("{*}record")
    if not records:
        raise UnreadableError("it is XML, but holds no OHMS record")
    transcripts = list(map(_record, records))
    return [
        replace(transcript, name=f"{path.name}#{n}" if len(records) > 1 else None)
        for n, transcript in enumerate(transcripts, 1)
    ]


def _record(record: Any) -> Transcript:
    def texts(name: str) -> list[str]:
        values = (element.text or element.get("value", "") for element in record.findall(f"{{*}}{name}"))
        return [value for value in values if value.strip()]

    segments, notes = list[Segment](), list[Segment]()
    for suffix, tier in (("", None), ("_alt", "translation")):
        if cues := texts(f"vtt_transcript{suffix}"):
            tier_segments = subtitles.parse(cues[0], "vtt")
        else:
            speech, _, footnotes = "".join(texts(f"transcript{suffix}")).partition("[[footnotes]]")
            tier_segments = typed.timed(list(_pieces(speech, "".join(texts(f"sync{suffix}")))))
            notes += (Segment(text, tier=NOTES) for text in map(_plain, footnotes.split("[[/note]]")) if text)
        segments += (replace(segment, tier=tier) for segment in tier_segments if segment.text != "No transcript.")
    for point in record.iterfind("{*}index/{*}point"):
        start = time_of(point.findtext("{*}time"), f"line {point.sourceline}")
        parts = (
            point.findtext(f"{{*}}{name}")
            for name in ("title", "synopsis", "partial_transcript", "keywords", "subjects")
        )
        segments += said(" — ".join(filter(None, parts)), start, start, tier=TOPICS)
    fields = tuple((field, tidy("; ".join(texts(tag)))) for tag, field in _FIELDS.items() if texts(tag))
    links = [link.strip() for name in ("file_name", "media_filename", "media_url") for link in texts(name)]
    return Transcript((*in_order(segments), *notes), media=tuple(links), fields=fields)


def _plain(text: str) -> str:
    return tidy(without_markup(_MARKS.sub("", text)))


def _pieces(transcript: str, sync: str) -> Iterator[typed.Piece]:
    """`sync` is like 1:|13(3)|19(14): the minutes between marks, then each mark's line and word."""
    interval = re.match(r"\s*(\d{0,3}\.?\d{1,3}):", sync)
    marks: dict[int, list[tuple[int, float]]] = {}
    for number, (line, word) in enumerate(re.findall(r"(\d{1,9})\((\d{1,9})\)", sync), 1):
        marks.setdefault(int(line), []).append((int(word), number * 60.0 * (float(interval[1]) if interval else 1)))
    speaker, lines = None, list(map(_plain, transcript.split("\n")))
    for number, (line, (named, text)) in enumerate(zip(lines, labelled(lines), strict=True), 1):
        speaker, words = named or speaker, line.split()
        at = len(words) - len(text.split())
        for word, time in marks.get(number, []):
            end = max(at, word - 1)
            yield speaker, " ".join(words[at:end])
            at = end
            yield time
        yield speaker, " ".join(words[at:])
