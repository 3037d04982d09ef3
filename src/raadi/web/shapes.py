"""What the routes share: the archive, its files, and the shapes of replies."""

import json
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Path, Request, Response
from pydantic import BaseModel, Field

from raadi.archive import Archive
from raadi.records import Hit
from raadi.store.files import Entry


async def _archive(request: Request) -> Archive:
    return request.app.state.archive


def _entry(request: Request, file: str) -> Entry:
    """Requests never name a path to read: only an id, which must lead to a file that the catalogue names now."""
    return request.app.state.archive.linked(file)


Opened = Annotated[Archive, Depends(_archive)]
Named = Annotated[Entry, Depends(_entry)]
Number = Annotated[int, Path(ge=1, lt=1 << 63)]
Seconds = Annotated[float, Field(ge=0, le=1e8)]


def reply(content: Any, status: int = 200) -> Response:
    """Past FastAPI's own checking of replies, which costs more than a search."""
    return Response(json.dumps(content, separators=(",", ":")), status, media_type="application/json")


def hits_json(archive: Archive, hits: Sequence[Hit]) -> list[dict[str, Any]]:
    links = archive.links(hit.path for hit in hits)
    return [hit.as_json() | {"file": links[hit.path]} for hit in hits]


def download(content: bytes | str, name: str, kind: str) -> Response:
    """A text gets a byte-order mark, without which Excel does not read UTF-8."""
    body = content.encode("utf-8-sig", "replace") if isinstance(content, str) else content
    return Response(body, 200, disposition(name), kind)


def disposition(name: str, inline: bool = False) -> dict[str, str]:
    how = "inline" if inline else "attachment"
    return {"content-disposition": f"{how}; filename*=utf-8''{quote(name, '', errors='replace')}"}


def binary(*kinds: str) -> dict[str, Any]:
    """The arguments that describe a route which answers with a file."""
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in kinds}
    return {"response_class": Response, "responses": {200: {"content": content}}}


class Failure(BaseModel):
    detail: str = Field(description="The cause.")


class HitShape(BaseModel):
    id: str = Field(description="The document's: its _id in a corpus, otherwise its path.")
    file: str = Field(description="For the routes under /api/files.")
    path: str
    start: float | None
    end: float | None
    at: float | None = Field(description="Seconds: the start of the best-matching word.")
    page: int | None
    text: str
    score: float
    marks: list[tuple[int, int]] = Field(description="The matched words, as ranges of code points in the text.")
    by: list[str] = Field(description="Which of word, sound and meaning matched.")
    language: str | None
    passage: str = Field(description="For /api/similar.")
    speaker: str | None
    tier: str | None
    metadata: dict[str, str]
    confidence: float = Field(description="From 0 to 1: the chance that it is relevant.")
    answer: tuple[int, int] = Field(description="The sentence that answers best, as a range of the text.")
    play_at: float | None = Field(description="Seconds: the start of that sentence.")
    turns: list[tuple[int, str | None]] = Field(description="Where each speaker begins, if the text has several.")
    glosses: list[tuple[int, int, str]] = Field(description="In another language: the query's word for each match.")


class Found(BaseModel):
    query: str = Field(description="As it was typed or heard.")
    hits: Sequence[HitShape]
    weaker: int = Field(0, description="How many more hits `weak` would give.")
    absent: list[str] = Field([], description="The query's words that occur nowhere.")
    untranslated: list[str] = Field([], description="Its words that were not found, and that no table translates.")
