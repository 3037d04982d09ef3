"""More like this passage."""

from dataclasses import replace

import numpy as np

from raadi.errors import NotFoundError
from raadi.records import Hit
from raadi.retrieval.analysis import Analysis
from raadi.retrieval.dense import LEAST_LATENT, like
from raadi.retrieval.params import SearchParams
from raadi.retrieval.query import parse
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.scope import Scope
from raadi.retrieval.selection import select
from raadi.store.snapshot import Snapshot


def similar(snapshot: Snapshot, passage: int, scope: Scope, k: int) -> list[Hit]:
    scores = like(snapshot, passage)
    scores[passage] = 0
    analysis = Analysis(parse(""), SearchParams(), "", {})
    ranking = Ranking(snapshot, analysis, scope, scores * ((scores >= LEAST_LATENT) & scope.passages))
    return [replace(hit, confidence=min(round(hit.score, 3), 1)) for hit in select(ranking, k, weak=True)[0]]


def passage_named(snapshot: Snapshot, name: str) -> int:
    """The passage of a hit."""
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        for passage in np.flatnonzero(snapshot.live[part] & (snapshot.documents[part] == _number(name))).tolist():
            if shard.passage_name(passage) == name:
                return part.start + passage
    raise NotFoundError("that passage has changed or left the archive; search again")


def passage_at(snapshot: Snapshot, documents: list[int], at: float | None, page: int | None) -> int | None:
    """Of these documents' passages, the one nearest to a time, the first on a page, or the first of all."""

    def distance(passage: int) -> float:
        shard, own = snapshot.locate(passage)
        start, end = np.nan_to_num(shard.intervals[own]).tolist()
        return abs(shard.pages[own] - page) if page else max(start - (at or 0), (at or 0) - end, 0)

    passages = np.flatnonzero(np.isin(snapshot.documents, documents)).tolist() if snapshot.size else []
    return min(passages, key=distance, default=None)


def _number(name: str) -> int:
    number = name.partition("-")[0]
    return int(number) if number.isdecimal() and len(number) < 18 else -1
