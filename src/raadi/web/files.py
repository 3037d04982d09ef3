"""Routes for the archive's files: their transcripts, sound and corrections."""

from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from raadi.errors import NotFoundError
from raadi.exports.transcripts import format_named
from raadi.language.profile import described
from raadi.readers.discovery import is_file
from raadi.records import Segment, Transcript
from raadi.store.files import Entry
from raadi.web.playback import playable
from raadi.web.shapes import Named, Opened, reply

_MOST_CHOICES = 300  # folders, or values of one field, offered to filter by
router = APIRouter(tags=["files"])


class Seen(BaseModel):
    """A segment as it was read. If it has changed since, the reply is 409 and nothing is written."""

    start: float
    end: float
    text: str
    tier: str | None = None
    correction: int | None = None
    layer: int | None = None
    id: int | None = None

    @property
    def segment(self) -> Segment:
        return Segment(**self.model_dump())


class Correction(BaseModel):
    segment: Seen
    text: str = Field(description="What is really said. The same text confirms it; none deletes it.")


@router.get("/status")
def status(archive: Opened) -> Response:
    """What the archive holds, what it can be filtered by, and the minutes of corrections ready for training."""
    folders = Counter(folder for entry in archive.files() for folder in Path(entry.path).parents)
    # One that holds nothing but another is no choice of its own.
    same = {folder.parent for folder, count in folders.items() if folders[folder.parent] == count and folder.name}
    minutes, fields = defaultdict[str, float](float), dict[str, Counter[str]]()
    for _, segment in archive.corrected():
        minutes[segment.language or ""] += ((segment.end or 0) - (segment.start or 0)) / 60 * bool(segment.text)
    for file_fields in archive.metadata().values():
        for name, value in file_fields.items():
            fields.setdefault(name, Counter()).update(part for part in value.split("; ") if len(part) < 80)
    fields.setdefault("speaker", Counter()).update(archive.speakers())
    return reply(
        archive.status()
        | {
            "folders": sorted(str(folder) for folder, _ in folders.most_common(_MOST_CHOICES) if folder not in same),
            "fields": {
                name: sorted(dict(values.most_common(_MOST_CHOICES)))
                for name, values in sorted(fields.items())
                if values
            },
            "corrected_minutes": {language: round(total, 2) for language, total in minutes.items()},
            "profiles": described(),
        }
    )


@router.get("/files")
def files(archive: Opened) -> Response:
    """Every file, with its state and metadata."""
    fields = archive.metadata()
    return reply([_described(entry, fields) for entry in archive.files()])


@router.get("/files/{file}")
def file(archive: Opened, entry: Named, name: str | None = None) -> Response:
    """A file with its segments, each word as [text, start, end, probability]. `name` picks from a corpus."""
    text = Transcript(())
    with suppress(NotFoundError):  # it may still be waiting
        text = archive.transcript(entry.path, name)
    markers = list(map(_segment, archive.markers(entry.path).segments))
    return reply(
        _described(entry, archive.metadata(entry.path))
        | {"name": name, "markers": markers, "gaps": text.gaps, "segments": list(map(_segment, text.segments))}
    )


@router.get("/files/{file}/audio", response_class=FileResponse)
def audio(archive: Opened, entry: Named, convert: bool = False) -> Response:
    """Its sound in a form that browsers play and seek exactly. Ranges are served. `convert` forces plain WAV."""
    if entry.kind != "recording":
        raise NotFoundError("that file is no recording")
    if entry.recording and not is_file(entry.path):  # a copy on another drive has the same sound
        copies = (file for file in archive.files() if file.kind == "recording" and file.recording == entry.recording)
        entry = next((copy for copy in copies if is_file(copy.path)), entry)
    path, kind = playable(_present(entry), archive.home.cache, convert or bool(entry.note))
    return FileResponse(path, media_type=kind)


@router.get("/files/{file}/original", response_class=FileResponse)
def original(entry: Named) -> Response:
    """The file itself. Only a PDF is shown; anything else is saved, since indexed HTML must never run here."""
    path = _present(entry)
    is_pdf = path.suffix.lower() == ".pdf"
    return FileResponse(
        path, 200, _named(path.name, is_pdf), "application/pdf" if is_pdf else "application/octet-stream"
    )


@router.get("/files/{file}/transcript")
def transcript(
    archive: Opened, entry: Named, format: str = "txt", name: str | None = None, tier: str | None = None
) -> Response:
    """Its transcript with the corrections, as txt, json, srt, vtt, ctm, rttm, eaf or textgrid."""
    path, kind = Path(entry.path), format_named(format)
    return Response(
        archive.export_transcript(path, kind, name, tier=tier), 200, _named(f"{path.stem}.{kind}"), "text/plain"
    )


@router.post("/files/{file}/corrections")
def correct(archive: Opened, entry: Named, correction: Correction) -> Response:
    """Correct one segment, and get it back as it now is."""
    return reply(_segment(archive.correct(entry.path, correction.segment.segment, correction.text)))


@router.post("/files/{file}/undo", status_code=204)
def undo(archive: Opened, entry: Named, seen: Seen) -> None:
    """Take back the correction that a segment is."""
    archive.undo(entry.path, seen.segment)


def _described(entry: Entry, fields: dict[str, dict[str, str]]) -> dict[str, Any]:
    facts = {name: value for name, value in entry.as_json().items() if name != "digest"}
    return facts | {"file": entry.link, "metadata": fields.get(entry.path, {})}


def _segment(segment: Segment) -> dict[str, Any]:
    facts = {name: getattr(segment, name) for name in segment.__slots__}
    return facts | {"words": segment.timed_words if segment.start is not None else ()}


def _present(entry: Entry) -> Path:
    if not is_file(entry.path):
        raise NotFoundError(f"{Path(entry.path).name} is out of reach: is its drive plugged in?")
    return Path(entry.path)


def _named(name: str, inline: bool = False) -> dict[str, str]:
    disposition = "inline" if inline else "attachment"
    return {"content-disposition": f"{disposition}; filename*=utf-8''{quote(name, '', errors='replace')}"}
