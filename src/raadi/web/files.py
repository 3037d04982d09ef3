"""Routes for the archive's files: their texts and metadata."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from raadi.errors import NotFoundError
from raadi.exports.transcripts import format_named, suffix_of
from raadi.readers.discovery import is_file
from raadi.readers.video import has_picture
from raadi.records import Overview, Segment, Transcript
from raadi.store.files import Entry, State
from raadi.web.shapes import Named, Opened, Seconds, binary, disposition, download, reply

_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
router = APIRouter(tags=["files"])


class SegmentShape(BaseModel):
    text: str
    start: float | None
    end: float | None
    page: int | None
    language: str | None
    words: list[tuple[str, float, float, float]] = Field(description="Text, start, end and probability.")
    speaker: str | None
    tier: str | None
    correction: int | None
    layer: int | None
    id: int | None


class Text(BaseModel):
    segments: list[SegmentShape]
    gaps: list[tuple[float, float]] = Field(description="Speech that got no words.")


class File(BaseModel):
    file: str
    path: str
    kind: str
    state: State
    duration: float | None
    language: str | None
    origin: str | None
    note: str | None
    metadata: dict[str, str]


class WholeFile(File, Text):
    name: str | None
    markers: list[SegmentShape]
    has_picture: bool


@router.get("/files", response_model=list[File])
def files(archive: Opened) -> Response:
    """Every file, with its state and metadata."""
    fields = archive.metadata()
    return reply([_described(entry, fields) for entry in archive.files()])


@router.get("/files/{file}", response_model=WholeFile)
def file(archive: Opened, entry: Named, name: str | None = None) -> Response:
    """A file with its segments. `name` picks from a corpus."""
    text = Transcript(())
    with suppress(NotFoundError):  # it may still be waiting
        text = archive.transcript(entry.path, name)
    markers = list(map(segment_json, archive.markers(entry.path).segments))
    is_video = entry.kind == "recording" and has_picture(Path(entry.path))
    facts = {"name": name, "markers": markers, "has_picture": is_video}
    return reply(_described(entry, archive.metadata(entry.path)) | facts | _text(text))


@router.get("/files/{file}/segments", response_model=Text)
def segments(archive: Opened, entry: Named, start: Seconds, end: Seconds, name: str | None = None) -> Response:
    """Those that overlap a span of time."""
    return reply(_text(archive.transcript(entry.path, name, within=(start, end))))


@router.get("/files/{file}/overview", response_model=Overview)
def overview(archive: Opened, entry: Named, name: str | None = None) -> Response:
    """Its chapters, and the names and subjects that set it apart."""
    return reply(asdict(archive.overview(entry.path, name)))


@router.patch("/files/{file}/metadata")
def describe(archive: Opened, entry: Named, fields: dict[str, str | None]) -> dict[str, str]:
    """Edit these fields. An empty value hides one, and null gives it back to the file or its sheet."""
    archive.describe(entry.path, fields)
    return archive.metadata(entry.path).get(entry.path, {})


@router.get("/files/{file}/original", **binary("application/pdf", "application/octet-stream"))
def original(entry: Named) -> Response:
    """The file itself. Only a PDF is shown; anything else is saved, since indexed HTML must never run here."""
    path = Path(entry.path)
    if entry.kind == "other" or not is_file(path):
        cause = "is not read by raadi" if entry.kind == "other" else "is out of reach: is its drive plugged in?"
        raise NotFoundError(f"{path.name} {cause}")
    is_pdf = path.suffix.lower() == ".pdf"
    kind = "application/pdf" if is_pdf else "application/octet-stream"
    return FileResponse(path, 200, disposition(path.name, is_pdf), kind)


@router.get("/files/{file}/transcript", **binary("text/plain", _DOCX))
def transcript(
    archive: Opened, entry: Named, format: str = "txt", name: str | None = None, tier: str | None = None
) -> Response:
    """Its transcript with the corrections, as txt, readable, docx, json, srt, vtt, ctm, rttm, eaf or textgrid."""
    path, kind = Path(entry.path), format_named(format)
    content = archive.export_transcript(path, kind, name, tier=tier)
    return download(content, f"{path.stem}{suffix_of(kind)}", _DOCX if kind == "docx" else "text/plain")


def segment_json(segment: Segment) -> dict[str, Any]:
    facts = {name: getattr(segment, name) for name in segment.__slots__}
    return facts | {"words": segment.timed_words if segment.start is not None else ()}


def _text(transcript: Transcript) -> dict[str, Any]:
    return {"gaps": transcript.gaps, "segments": list(map(segment_json, transcript.segments))}


def _described(entry: Entry, fields: dict[str, dict[str, str]]) -> dict[str, Any]:
    facts = entry.as_json() | {"file": entry.link, "metadata": fields.get(entry.path, {})}
    del facts["digest"]
    return facts
