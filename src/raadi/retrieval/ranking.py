"""What the pipeline gives: a score for each passage, and the evidence behind it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from raadi.concepts.unl import Graph
from raadi.retrieval.expansion import Held
from raadi.retrieval.places import Places
from raadi.retrieval.query import Terms
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot


@dataclass
class Ranking:
    snapshot: Snapshot
    scores: np.ndarray  # for each passage; zero where it is no hit
    terms: dict[str, Terms] = field(default_factory=dict)
    graph: Graph = field(default_factory=Graph)
    concepts: list[Held] = field(default_factory=list)
    phrases: list[tuple[Shard, Places]] = field(default_factory=list)
    places: list[tuple[str, Shard, Places]] = field(default_factory=list)  # by sound or meaning, in BM25's units
    split: dict[str, list[str]] = field(default_factory=dict)  # terms that roots alone stand for, by language
    evidence: dict[str, np.ndarray] = field(default_factory=dict)  # each channel's part of the scores
    alike: np.ndarray | None = None  # passages near enough to the query in a vector space to be hits for that alone

    def passages(self, expected: int) -> Iterator[int]:
        """Best first. Only about as many as expected are sorted, until more are asked for."""
        scores, ceiling = self.scores, np.inf
        while ceiling > 0:
            floor = _floor(scores, expected, ceiling)
            chosen = np.flatnonzero(scores > 0 if floor <= 0 else scores >= floor)
            chosen = chosen[scores[chosen] < ceiling]
            # Ties go by document and then by place, so the order never depends on how shards are cut.
            if len(chosen):
                yield from chosen[np.lexsort((self.snapshot.positions[chosen], -scores[chosen]))].tolist()
            ceiling, expected = floor, 4 * expected

    def documents(self, k: int) -> dict[str, int]:
        """The ids of the best documents, each with its best passage."""
        best: dict[str, int] = {}
        for passage in self.passages(k):
            shard, own = self.snapshot.locate(passage)
            best.setdefault(shard.id(shard.documents.data[own]), passage)
            if len(best) == k:
                break
        return best


def _floor(scores: np.ndarray, count: int, ceiling: float) -> float:
    """A score that at least `count` passages reach, or zero. The best of each block gives one cheaply."""
    width = len(scores) // (4 * count)
    if width < 2:
        return 0.0
    bests = scores[: width * 4 * count].reshape(-1, width).max(axis=1)
    floor = float(np.partition(bests, -count)[-count])
    return floor if floor < ceiling else 0.0
