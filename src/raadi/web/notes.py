"""Routes for notes and quotations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, cast

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from raadi.archive import Archive
from raadi.exports.notes import as_csv
from raadi.quoting import Stretch
from raadi.records import Citation, Note
from raadi.web.shapes import Named, Number, Opened, Seconds, download, reply

router = APIRouter(tags=["notes"])


class Selection(BaseModel):
    """Words, times or both. With words, the rest only chooses among the places where they stand."""

    words: str | None = None
    start: Seconds | None = None
    end: Seconds | None = None
    before: str | None = Field(None, description="The text that precedes the words.")
    page: int | None = None
    tier: str | None = None
    name: str | None = None

    @property
    def stretch(self) -> Stretch:
        return cast(Stretch, self.model_dump())


class Remark(BaseModel):
    text: str | None = None
    tags: list[str] | None = None


class NewNote(Remark):
    on: Selection


@dataclass(frozen=True)
class NoteShape(Note):
    file: str | None
    title: str | None


@dataclass(frozen=True)
class CitationShape(Citation):
    text: str  # ready to paste


@router.get("/notes", response_model=list[NoteShape])
def notes(archive: Opened, file: str = "", tag: str = "", format: Literal["json", "csv"] = "json") -> Response:
    """Those of one file, or of all."""
    found = archive.notes(archive.linked(file).path if file else None, tag=tag)
    if format == "csv":
        return download(as_csv(found, archive.metadata()), "notes.csv", "text/csv")
    return reply(_notes_json(archive, found))


@router.post("/files/{file}/notes", status_code=201, response_model=NoteShape)
def add(archive: Opened, entry: Named, new: NewNote) -> Response:
    """Put a note, tags or both on a stretch of words."""
    note = archive.add_note(entry.path, new.text or "", new.tags or (), **new.on.stretch)
    return reply(_notes_json(archive, [note])[0], 201)


@router.patch("/notes/{note}", response_model=NoteShape)
def edit(archive: Opened, note: Number, remark: Remark) -> Response:
    """Change its text, its tags or both."""
    return reply(_notes_json(archive, [archive.edit_note(note, remark.text, remark.tags)])[0])


@router.delete("/notes/{note}", status_code=204)
def remove(archive: Opened, note: Number) -> None:
    """Delete it."""
    archive.remove_note(note)


@router.post("/files/{file}/citation", response_model=CitationShape)
def cite(archive: Opened, entry: Named, selection: Selection, request: Request) -> Response:
    """A quotation with its source. The link leads to this server."""
    origin = request.headers.get("origin")  # it has the right scheme behind a proxy too
    citation = archive.cite(entry.path, address=f"{origin}/" if origin else str(request.base_url), **selection.stretch)
    return reply(asdict(citation) | {"text": str(citation)})


def _notes_json(archive: Archive, notes: Sequence[Note]) -> list[dict[str, Any]]:
    links = archive.links(note.path for note in notes if note.is_placed)
    titles = {path: archive.metadata(path).get(path, {}).get("title") for path in links}
    return [
        asdict(note) | {"file": links[note.path] if note.is_placed else None, "title": titles.get(note.path)}
        for note in notes
    ]
