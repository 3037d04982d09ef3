"""Where in a shard some words are said."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raadi.store.shard import Shard


class Spans(NamedTuple):
    """Runs of tokens in one shard, each from `firsts` to `lasts` inclusive."""

    firsts: np.ndarray
    lasts: np.ndarray
    scores: np.ndarray

    def where(self, chosen: np.ndarray) -> "Spans":
        return Spans(self.firsts[chosen], self.lasts[chosen], self.scores[chosen])

    def listed(self) -> list[tuple[int, int, float]]:
        return list(zip(self.firsts.tolist(), self.lasts.tolist(), self.scores.tolist(), strict=True))


NOWHERE = Spans(np.empty(0, int), np.empty(0, int), np.empty(0))


def exactly(shard: Shard, stems: Sequence[int], passages: np.ndarray | None = None) -> Spans:
    """Where these stems follow one another, also across the border of two passages."""
    postings = shard.postings["stem"]
    rows = postings.rows(np.array(stems, np.uint64))
    if not len(rows) or rows.min() < 0:
        return NOWHERE
    rarest = int(postings.lengths(postings.keys[rows]).argmin())
    if passages is None:
        passages = postings.holders(stems[rarest])
        for other in (postings.holders(stem) for stem in stems if stem != stems[rarest] and len(passages) > 20):
            passages = passages[np.abs(other.take(other.searchsorted(passages - 1), mode="clip") - passages) <= 1]
    tokens = shard.tokens_of(passages)
    firsts = tokens[shard.stems_of(tokens) == rows[rarest]] - rarest
    firsts = firsts[(firsts >= 0) & (firsts + len(rows) <= len(shard.terms))]
    for offset, row in enumerate(rows):
        firsts = firsts[shard.stems_of(firsts + offset) == row]
    lasts = firsts + len(rows) - 1
    return Spans(firsts, lasts, np.ones(len(firsts))).where(shard.is_whole(firsts, lasts))


def best_of_overlapping(spans: Spans) -> Spans:
    order = np.lexsort((spans.firsts, spans.lasts - spans.firsts, -spans.scores))
    if (spans.firsts == spans.lasts).all():  # single words, as the many places of a common term are
        return spans.where(order[np.sort(np.unique(spans.firsts[order], return_index=True)[1])])
    taken: set[int] = set()
    kept = []
    firsts, lasts = spans.firsts.tolist(), spans.lasts.tolist()
    for number in order.tolist():
        tokens = range(firsts[number], lasts[number] + 1)
        if taken.isdisjoint(tokens):
            taken.update(tokens)
            kept.append(number)
    return spans.where(np.array(kept, int))
