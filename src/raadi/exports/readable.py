"""A transcript for people to read, as text or DOCX: metadata on top, and a paragraph for each turn."""

import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from raadi.records import Segment, Transcript
from raadi.running import spoken
from raadi.times import timecode

_PAUSE = 4.0  # seconds of silence that end a paragraph
_LONG, _LONGEST = 60.0, 120.0  # seconds after which one ends with its sentence, and at any rate
_SENTENCE_END = re.compile(r"[.?!…؟。？！।።][\"”’)]*$")
_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Paragraph(NamedTuple):
    time: str  # in brackets, with a space after them
    label: str  # its tier and speaker, with a colon and a space
    text: str


def text(transcript: Transcript, recording: Path) -> str:
    title, fields = _heading(transcript, recording)
    header = "".join(f"{name}: {value}\n" for name, value in fields)
    return f"{title}\n\n{header}\n" + "\n".join("".join(paragraph) + "\n" for paragraph in paragraphs(transcript))


def docx(transcript: Transcript, recording: Path) -> bytes:
    from docx import Document
    from docx.shared import RGBColor

    document, (title, fields) = Document(), _heading(transcript, recording)
    properties = document.core_properties
    properties.title, properties.author, properties.comments = _NOT_XML.sub("\ufffd", title)[:255], "", ""
    _write(document.add_heading(level=1), title)
    for name, value in fields:
        _write(line := document.add_paragraph(), f"{name}: ", value)[0].bold = True
        line.paragraph_format.space_after = 0
    end = document.add_paragraph()  # inserting before it takes constant time, and appending does not
    end.insert_paragraph_before()
    for paragraph in paragraphs(transcript):
        time, label, _ = _write(end.insert_paragraph_before(), *paragraph)
        time.font.color.rgb, label.bold = RGBColor(0x59, 0x62, 0x68), True
    document.save(file := io.BytesIO())
    return file.getvalue()


def paragraphs(transcript: Transcript) -> Iterator[Paragraph]:
    """A translation's paragraph follows the one that it translates."""
    main = {segment.tier for segment in spoken(transcript.segments)}
    runs, latest = list[list[Segment]](), dict[str | None, list[Segment]]()
    for segment in transcript.segments:
        stream = None if segment.tier in main else segment.tier
        if stream not in latest or _begins_paragraph(latest[stream], segment):
            latest = {} if stream is None else latest
            runs.append([])
            latest[stream] = runs[-1]
        latest[stream].append(segment)
    for first, *rest in runs:
        speaker = first.speaker or (first.tier if len(main) > 1 and first.tier in main else None)
        label = (f"({first.tier}) " if first.tier not in main else "") + (f"{speaker}: " if speaker else "")
        time = "" if first.start is None else f"[{timecode(first.start)}] "
        yield Paragraph(time, label, " ".join(segment.text for segment in (first, *rest)))


def _begins_paragraph(run: list[Segment], segment: Segment) -> bool:
    last = run[-1]
    if segment.start is None or (segment.speaker, segment.tier) != (last.speaker, last.tier):
        return True
    longest = _LONG if _SENTENCE_END.search(last.text) else _LONGEST
    return segment.start - (last.end or 0) > _PAUSE or segment.start - (run[0].start or 0) > longest


def _heading(transcript: Transcript, recording: Path) -> tuple[str, list[tuple[str, str]]]:
    fields = dict(transcript.fields)
    title = fields.pop("title", None) or transcript.name or recording.stem
    speakers = ", ".join(dict.fromkeys(segment.speaker for segment in transcript.segments if segment.speaker))
    fields = {"file": recording.name, **fields} | (
        {"speakers": speakers} if speakers and "speaker" not in fields else {}
    )
    return title, [(name[:1].upper() + name[1:], value) for name, value in fields.items()]


def _write(paragraph: Any, *texts: str) -> list[Any]:
    """A run for each text. The last gives the paragraph its direction."""
    from docx.oxml import OxmlElement

    runs = [paragraph.add_run(_NOT_XML.sub("\ufffd", own)) for own in texts]
    directions = (unicodedata.bidirectional(letter) for letter in texts[-1])
    if next((direction for direction in directions if direction in ("L", "R", "AL")), "L") != "L":
        paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
        runs[-1].font.rtl = True
    return runs
