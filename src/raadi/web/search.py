"""Routes that search."""

from threading import BoundedSemaphore, Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field

from raadi.archive import Archive
from raadi.exports.hits import as_csv
from raadi.records import Hit, Hits
from raadi.retrieval.filters import Filters, where_from
from raadi.retrieval.params import DEFAULT_METHOD, METHODS
from raadi.searcher import Options
from raadi.web.shapes import Found, HitShape, Opened, hits_json, reply

MOST_HITS, MOST_WAITING = 1000, 24
router = APIRouter(tags=["search"])
_waiting, _recognising = BoundedSemaphore(MOST_WAITING), Lock()


class Scope(BaseModel):
    k: int = Field(10, ge=1, le=MOST_HITS)
    folder: str = Field("", description="Only in this folder or file.", max_length=4096, pattern=r"^[^\x00]*$")
    language: str = ""
    kind: str = Field("", description="recording or document")
    where: list[str] = Field([], description="FIELD=VALUE, on metadata.", max_length=20)
    format: Literal["json", "csv"] = "json"

    @property
    def filters(self) -> Filters:
        return {"under": self.folder, "language": self.language, "kind": self.kind, "where": where_from(self.where)}

    def answer(self, archive: Archive, query: str, hits: list[Hit]) -> Response:
        if self.format == "csv":  # Excel needs the byte-order mark to read UTF-8
            saved = {"content-disposition": 'attachment; filename="hits.csv"'}
            return Response(as_csv(hits).encode("utf-8-sig", "replace"), 200, saved, "text/csv")
        left_out = hits.left_out() if isinstance(hits, Hits) else {}
        return reply({"query": query, "hits": hits_json(archive, hits), **left_out})


class SearchParams(Scope):
    method: str = Field(DEFAULT_METHOD, description=", ".join(METHODS))
    relation: str = Field("", description="Look for related, opposite, broader or narrower concepts instead.")
    without: list[str] = Field([], description="Concepts not to add.", max_length=200)
    weak: bool = Field(False, description="Also give hits that are unlikely to be relevant.")
    rerank: bool = True

    @property
    def options(self) -> Options:
        return {
            **self.filters,
            "method": self.method or DEFAULT_METHOD,
            "relation": self.relation or None,
            "without": self.without,
            "rerank": self.rerank,
        }


class Question(SearchParams):
    q: str


class Term(Scope):
    q: str


class Passage(Scope):
    passage: str


@router.get("/search", response_model=Found)
def search(archive: Opened, params: Annotated[Question, Query()]) -> Response:
    """The best passages for a typed question."""
    return params.answer(archive, params.q, archive.search(params.q, k=params.k, weak=params.weak, **params.options))


@router.post("/search", response_model=Found)
def search_by_voice(
    archive: Opened,
    audio: UploadFile,
    params: Annotated[SearchParams, Query()],
    count: Annotated[int | None, Form(alias="k", ge=1, le=MOST_HITS)] = None,
    method: Annotated[str | None, Form()] = None,
) -> Response:
    """The best passages for a spoken question of up to a minute, in any usual format."""
    if not _waiting.acquire(blocking=False):
        raise HTTPException(429, f"{MOST_WAITING} spoken questions are waiting already; try again in a moment")
    try:
        with _recognising:
            heard = archive.hear(audio.file)
    finally:
        _waiting.release()
    params.method = method or params.method
    return params.answer(archive, heard, archive.search(heard, k=count or params.k, weak=params.weak, **params.options))


@router.get("/explain")
def explain(archive: Opened, params: Annotated[Question, Query()]) -> Response:
    """A search with its UNL graph, the concepts added, and the evidence for each hit."""
    found = archive.explain(params.q, k=params.k, weak=params.weak, **params.options)
    hits = [hit | reason for hit, reason in zip(hits_json(archive, found.hits), found.reasons, strict=True)]
    return reply(found.as_json() | {"hits": hits})


@router.get("/find", response_model=Found)
def find(archive: Opened, params: Annotated[Term, Query()], request: Request) -> Response:
    """Every place where a word or name is said, up to 1,000 unless `k` is given."""
    k = params.k if "k" in request.query_params else MOST_HITS
    return params.answer(archive, params.q, archive.find(params.q, k=k, **params.filters))


@router.get("/similar", response_model=Found)
def similar(archive: Opened, params: Annotated[Passage, Query()]) -> Response:
    """Passages like that of a hit. The query in the reply is that passage's text."""
    return params.answer(
        archive,
        archive.passage_named(params.passage).text,
        archive.similar(params.passage, k=params.k, **params.filters),
    )


@router.get("/passages/{passage}/gloss", response_model=list[tuple[int, int, str]])
def gloss(archive: Opened, passage: str, into: str = "en") -> Response:
    """For each word of a passage, its range and the likeliest word in another language. It is not a translation."""
    hit = archive.passage_named(passage)
    return reply(archive.gloss(hit.text, hit.language or "", into))


@router.get("/passages/{passage}", response_model=HitShape)
def passage(archive: Opened, passage: str) -> Response:
    """The passage of a hit."""
    return reply(hits_json(archive, [archive.passage_named(passage)])[0])
