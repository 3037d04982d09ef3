"""What the pipeline gives: a score for each passage, and the evidence behind it."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from raadi.retrieval.analysis import Analysis
from raadi.retrieval.evidence import Occurrences
from raadi.retrieval.scope import Scope
from raadi.store.snapshot import Snapshot


class Judgement(NamedTuple):
    """The cross-encoder's, of one passage."""

    logit: float
    attention: list[float]  # on each of its sentences


class Ranking(NamedTuple):
    snapshot: Snapshot
    analysis: Analysis
    scope: Scope
    scores: np.ndarray  # for each passage; zero where it is no hit
    signals: Mapping[str, np.ndarray] = {}  # by the name of their weight; the weighted sum is the score
    occurrences: tuple[Occurrences, ...] = ()
    judgements: Mapping[int, Judgement] = {}

    def best(self, count: int) -> np.ndarray:
        return np.fromiter(islice(self.passages(count), count), int)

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
