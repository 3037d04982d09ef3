"""A recording's embedded metadata: its tags and markers, and Broadcast WAV's bext, iXML and cue chunks."""

import re
from contextlib import suppress
from pathlib import Path

from raadi.readers.audio import opened
from raadi.readers.text import tidy
from raadi.readers.transcripts import said
from raadi.records import Segment, Transcript

MARKERS = "markers"  # the tier that holds them
_LONGEST = 20_000  # characters in a value
# The other tags describe the encoding, which nobody searches for.
_FIELDS = {"artist": "speaker", "performer": "speaker", "author": "speaker", "year": "date", "show": "album"} | {
    name: name
    for name in "title date speaker language album genre comment description synopsis subject keywords location "
    "copyright publisher composer".split()
}
_IXML = ("project", "scene", "take", "tape", "note", "name")


def read(path: Path) -> Transcript:
    with opened(path) as (container, tracks):
        tags = {name.lower(): _repair(value) for name, value in (tracks[0].metadata | container.metadata).items()}
        chapters = [
            (float((chapter["time_base"] or 0) * chapter["start"]), _repair(chapter["metadata"].get("title", "")))
            for chapter in container.chapters()
        ]
        is_wave = container.format.name == "wav"
    fields = {ours: tags[theirs] for theirs, ours in _FIELDS.items() if theirs in tags}
    if fields.get("language") == "und":
        del fields["language"]
    if is_wave:
        with suppress(Exception):  # wavinfo raises many kinds of error, and a damaged chunk must not fail the file
            _add_broadcast(path, fields, chapters)
    markers: list[Segment] = [
        segment
        for time, text in sorted(chapters, key=lambda chapter: chapter[0])
        for segment in said(text, max(time, 0), time, tier=MARKERS)
    ]
    return Transcript(
        tuple(markers), fields=tuple((name, text) for name, value in fields.items() if (text := tidy(value[:_LONGEST])))
    )


def _repair(tag: str) -> str:
    """Read the bytes that are not UTF-8, which PyAV gives as surrogates, as Windows-1252: older taggers wrote that."""
    return re.sub(
        "[\udc80-\udcff]+", lambda found: found[0].encode(errors="surrogateescape").decode("cp1252", "replace"), tag
    )


def _add_broadcast(path: Path, fields: dict[str, str], chapters: list[tuple[float, str]]) -> None:
    from wavinfo import WavInfoReader

    with path.open("rb") as file:
        wave = WavInfoReader(file, info_encoding="latin_1", bext_encoding="latin_1")
    if wave.bext:
        fields["originator"] = wave.bext.originator
        if fields.get("comment", "").strip() == wave.bext.description.strip():
            fields["description"] = fields.pop("comment", "")
        # Recorders fill the description with KEY=VALUE lines, which iXML repeats.
        if wave.ixml and re.match(r"\w+=", fields.get("description", "")):
            del fields["description"]
    if wave.ixml:
        for name in _IXML:
            values = (element.text for element in wave.ixml.raw_xml.iter(name.upper()) if element.text)
            fields["tracks" if name == "name" else name] = "; ".join(values)
    if wave.cues:
        notes = ((frame, wave.cues.label_and_note(name)[1]) for name, frame in wave.cues.each_cue())
        chapters += [(frame / wave.fmt.sample_rate, note or "") for frame, note in notes]
