"""The route that describes the archive as a whole."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from raadi.archive import Archive
from raadi.language.profile import described
from raadi.web.shapes import Opened, reply

_MOST_CHOICES = 300  # folders, or values of one field, offered to filter by
router = APIRouter(tags=["files"])


class UnplacedShape(BaseModel):
    path: str
    start: float | None
    end: float | None
    text: str
    correction: int
    cause: str


class Status(BaseModel):
    archive: str
    format: int
    files: int
    recordings: int
    documents: int
    passages: int
    unembedded: int
    undiarized: int
    hours: float
    languages: dict[str, int]
    indexed: int
    waiting: int
    failed: int
    offline: int
    unread: int
    improvable: list[str]
    unplaced: list[UnplacedShape]
    folders: list[str]
    common_folder: str = Field(description="That holds all files but the uploads.")
    roots: list[str] = Field(description="The folders that `raadi serve` was given.")
    fields: dict[str, list[str]] = Field(description="Some values of each field, to filter by.")
    corrected_minutes: dict[str, float] = Field(description="By language: what is ready for training.")
    profiles: list[str]
    glossed: list[str] = Field(description="The languages that can be glossed in English.")


@router.get("/status", response_model=Status)
def status(archive: Opened, request: Request) -> Response:
    """What the archive holds, what it can be filtered by, and the minutes of corrections ready for training."""
    parents = archive.folders()
    common = _common(path for path in map(Path, parents) if not path.is_relative_to(archive.path))
    minutes = defaultdict[str, float](float)
    for _, segment in archive.corrected():
        minutes[segment.language or ""] += ((segment.end or 0) - (segment.start or 0)) / 60 * bool(segment.text)
    return reply(
        archive.status()
        | {
            "folders": [
                folder for folder in _folders(parents) if folder == common or not Path(common).is_relative_to(folder)
            ],
            "common_folder": common,
            "roots": list(map(str, request.app.state.roots)),
            "fields": _fields(archive),
            "corrected_minutes": {language: round(total, 2) for language, total in minutes.items()},
            "profiles": described(),
            "glossed": archive.glossed_languages(),
        }
    )


def _folders(parents: Counter[str]) -> list[str]:
    folders = Counter[Path]()
    for parent, count in parents.items():
        folders.update(dict.fromkeys((Path(parent), *Path(parent).parents), count))
    # One that holds nothing but another is no choice of its own.
    same = {folder.parent for folder, count in folders.items() if folders[folder.parent] == count and folder.name}
    return sorted(str(folder) for folder, _ in folders.most_common(_MOST_CHOICES) if folder not in same)


def _common(folders: Iterable[Path]) -> str:
    try:
        return os.path.commonpath(list(folders))
    except ValueError:  # there are none, or they lie on several drives
        return ""


def _fields(archive: Archive) -> dict[str, list[str]]:
    fields = defaultdict[str, Counter[str]](Counter)
    for file_fields in archive.metadata().values():
        for name, value in file_fields.items():
            fields[name].update(part for part in value.split("; ") if len(part) < 80)
    fields["speaker"].update(archive.speakers())
    fields["tag"].update(archive.tags())
    return {name: sorted(dict(values.most_common(_MOST_CHOICES))) for name, values in sorted(fields.items()) if values}
