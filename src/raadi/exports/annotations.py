"""Transcripts for linguists' tools: ELAN and Praat."""

import mimetypes
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from raadi.readers.text import printable
from raadi.records import Segment, Transcript

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
}

_Interval = tuple[int, int, str]  # in milliseconds


def elan(transcript: Transcript, recording: Path) -> str:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    root = etree.Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    etree.SubElement(
        etree.SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds"),
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=printable(unquote(recording.absolute().as_uri())),  # ELAN does not decode %20
        MIME_TYPE=mimetypes.guess_type(recording.name)[0] or "audio/*",
        RELATIVE_MEDIA_URL=f"./{printable(recording.name)}",
    )
    order, slots, count = etree.SubElement(root, "TIME_ORDER"), list[tuple[int, str]](), 0
    for name, speaker, intervals in _tiers(transcript):
        tier = etree.SubElement(
            root, "TIER", {"PARTICIPANT": speaker} if speaker else {}, LINGUISTIC_TYPE_REF="utterance", TIER_ID=name
        )
        for start, end, text in intervals:
            count += 1
            slots += [(start, f"ts{2 * count - 1}"), (end, f"ts{2 * count}")]
            names = {"ANNOTATION_ID": f"a{count}", "TIME_SLOT_REF1": slots[-2][1], "TIME_SLOT_REF2": slots[-1][1]}
            annotation = etree.SubElement(etree.SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", names)
            etree.SubElement(annotation, "ANNOTATION_VALUE").text = text
    for time, name in sorted(slots):
        etree.SubElement(order, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time))
    etree.SubElement(
        root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID="utterance", TIME_ALIGNABLE="true"
    )
    return str(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True), "utf-8")


def textgrid(transcript: Transcript, recording: Path) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    tiers = list(_tiers(transcript)) or [("transcript", None, [])]
    last = max((intervals[-1][1] for *_, intervals in tiers if intervals), default=1)
    span = ["xmin = 0", f"xmax = {last / 1000}"]
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        *span,
        "tiers? <exists>",
        f"size = {len(tiers)}",
        "item []:",
    ]
    for number, (name, _, intervals) in enumerate(tiers, 1):
        filled, now = list[_Interval](), 0  # Praat needs an interval for each pause too
        for start, end, text in [*intervals, (last, last, "")]:
            filled += [interval for interval in ((now, start, ""), (start, end, text)) if interval[0] < interval[1]]
            now = end
        tier_lines = ['class = "IntervalTier"', f"name = {quoted(name)}", *span, f"intervals: size = {len(filled)}"]
        for place, (start, end, text) in enumerate(filled, 1):
            tier_lines += [
                f"intervals [{place}]:",
                f"    xmin = {start / 1000}",
                f"    xmax = {end / 1000}",
                f"    text = {quoted(text)}",
            ]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in tier_lines)]
    return "\n".join([*lines, ""])


def _tiers(transcript: Transcript) -> Iterator[tuple[str, str | None, list[_Interval]]]:
    """One tier for each speaker of each source tier. ELAN and Praat forbid overlaps, so those go in extra tiers."""
    groups: dict[tuple[str | None, str | None], list[Segment]] = {}
    for segment in transcript.segments:
        groups.setdefault((segment.tier, segment.speaker), []).append(segment)
    taken: set[str] = set()
    for (tier, speaker), segments in groups.items():
        lanes: list[list[_Interval]] = []
        for start, end, text in sorted(
            (round(1000 * (s.start or 0)), round(1000 * (s.end or 0)), s.text) for s in segments
        ):
            lane = next((lane for lane in lanes if lane[-1][1] <= start), None)
            if lane is None:
                lane = []
                lanes.append(lane)
            lane.append((start, max(end, start + 1), text))
        is_shared = sum(group_tier == tier for group_tier, _ in groups) > 1
        wanted = " ".join(filter(None, (tier, speaker if is_shared or not tier else None))) or "transcript"
        for lane in lanes:
            name, number = wanted, 1
            while name in taken:
                number += 1
                name = f"{wanted} {number}"
            taken.add(name)
            yield name, speaker, lane
