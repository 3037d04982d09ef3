"""Routes that search."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from threading import BoundedSemaphore, Lock
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field

from raadi.archive import Archive
from raadi.exports.hits import as_csv
from raadi.records import Hit, Hits, Name
from raadi.retrieval.filters import Filters, where_from
from raadi.retrieval.params import DEFAULT_METHOD, METHODS
from raadi.searcher import Options
from raadi.web.shapes import Found, HitShape, Opened, download, hits_json, reply

MOST_HITS, MOST_PLACES, MOST_WAITING = 1000, 50_000, 24
_CONTEXT = 90  # characters on each side of a place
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
        if self.format == "csv":
            return download(as_csv(hits), "hits.csv", "text/csv")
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


class UniversalWord(BaseModel):
    text: str
    headword: str
    restrictions: list[str]
    attributes: list[str]


class ConceptShape(BaseModel):
    label: str
    relation: Literal["P", "N", "G", "S"]
    degree: float
    source: str
    of: str = Field(description="The word of the query that led to it.")
    language: str | None


class ExplainedHit(HitShape):
    evidence: dict[str, float]
    associations: dict[str, float]


class Explained(Found):
    hits: Sequence[ExplainedHit]
    unl: str
    words: list[UniversalWord]
    arcs: list[tuple[str, int, int]] = Field(description="Relation, head and dependent, as places in `words`.")
    concepts: list[ConceptShape]


class PlaceShape(BaseModel):
    at: float | None
    page: int | None
    passage: str
    speaker: str | None
    tier: str | None
    score: float
    context: tuple[str, str, str] = Field(description="The text before the match, the match, and the text after it.")


class Tape(BaseModel):
    id: str
    file: str
    path: str
    metadata: dict[str, str]
    places: list[PlaceShape]


class Places(BaseModel):
    tapes: list[Tape]
    is_cut: bool = Field(description=f"Whether there are more than the limit of {MOST_PLACES:,} places.")


class Glossable(BaseModel):
    text: str = Field(max_length=20_000)
    language: str
    into: str = "en"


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


@router.get("/explain", response_model=Explained)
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


@router.get("/places", response_model=Places)
def places(archive: Opened, params: Annotated[Term, Query()]) -> Response:
    """As /find, but all of them, by tape and in the order in which they are said."""
    by_tape = archive.places(params.q, k=MOST_PLACES, **params.filters)
    if params.format == "csv":
        return params.answer(archive, params.q, [hit for hits in by_tape.values() for hit in hits])
    return reply(places_json(archive, by_tape.values(), MOST_PLACES))


def places_json(archive: Archive, by_tape: Collection[Sequence[Hit]], most: int) -> dict[str, Any]:
    def place(hit: Hit) -> dict[str, Any]:
        (begin, end), text = hit.marks[0], hit.text
        before, after = text[max(begin - _CONTEXT, 0) : begin], text[end : end + _CONTEXT]
        before = f"… {before.split(' ', 1)[-1]}" if begin > _CONTEXT else before
        after = f"{after.rsplit(' ', 1)[0]} …" if end + _CONTEXT < len(text) else after
        facts = {name: getattr(hit, name) for name in ("at", "page", "passage", "speaker", "tier", "score")}
        return facts | {"context": (before, text[begin:end], after)}

    links = archive.links(hits[0].path for hits in by_tape)
    tapes = [
        {"id": first.id, "file": links[first.path], "path": first.path, "metadata": first.metadata}
        | {"places": list(map(place, hits))}
        for hits in by_tape
        for first in hits[:1]
    ]
    return {"tapes": tapes, "is_cut": sum(map(len, by_tape)) >= most}


@router.get("/names", response_model=list[Name])
def names(archive: Opened, params: Annotated[Scope, Query()]) -> Response:
    """An index of the archive's names, with the spellings of each."""
    return reply(list(map(asdict, archive.names(**params.filters))))


@router.post("/gloss", response_model=list[tuple[int, int, str]])
def gloss_text(archive: Opened, given: Glossable) -> Response:
    """The gloss of any text."""
    return reply(archive.gloss(given.text, given.language, given.into))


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
