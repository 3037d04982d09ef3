"""Where in a shard some words are said."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raadi.store.arrays import ranges
from raadi.store.postings import rows_of
from raadi.store.shard import Shard

_FEW = 20  # passages that are quicker to read than to narrow down


class Spans(NamedTuple):
    """Runs of tokens in one shard, each from `firsts` to `lasts` inclusive."""

    firsts: np.ndarray
    lasts: np.ndarray
    scores: np.ndarray

    def where(self, chosen: np.ndarray) -> Spans:
        return Spans(self.firsts[chosen], self.lasts[chosen], self.scores[chosen])

    def listed(self) -> list[tuple[int, int, float]]:
        return list(zip(self.firsts.tolist(), self.lasts.tolist(), self.scores.tolist(), strict=True))


NOWHERE = Spans(np.empty(0, int), np.empty(0, int), np.empty(0))


def united(first: Spans, second: Spans) -> Spans:
    return Spans(*map(np.concatenate, zip(first, second, strict=True))) if len(second.firsts) else first


def exactly(shard: Shard, stems: Sequence[int], passages: np.ndarray | None = None) -> Spans:
    """Where these stems follow one another, also across the border of two passages."""
    postings = shard.postings["stem"]
    rows = postings.rows(np.array(stems, np.uint64))
    if not len(rows) or rows.min() < 0:
        return NOWHERE
    rarest = int(postings.lengths(postings.keys[rows]).argmin())
    tokens = _near_others(shard, stems, stems[rarest]) if passages is None else shard.tokens_of(passages)
    firsts = tokens[shard.stems_of(tokens) == rows[rarest]] - rarest
    firsts = firsts[(firsts >= 0) & (firsts + len(rows) <= len(shard.terms))]
    for offset, row in enumerate(rows):
        firsts = firsts[shard.stems_of(firsts + offset) == row]
    lasts = firsts + len(rows) - 1
    return Spans(firsts, lasts, np.ones(len(firsts))).where(shard.is_whole(firsts, lasts))


def _near_others(shard: Shard, stems: Sequence[int], rarest: int) -> np.ndarray:
    """Tokens that may be the rarest stem's in the phrase: those of passages with every stem, and the others' edges."""
    passages = whole = shard.postings["stem"].holders(rarest)
    for other in (shard.postings["stem"].holders(stem) for stem in stems if stem != rarest and len(passages) > _FEW):
        passages = passages[np.abs(other.take(other.searchsorted(passages - 1), mode="clip") - passages) <= 1]
        whole = whole[other.take(other.searchsorted(whole), mode="clip") == whole]
    if len(passages) <= _FEW:
        return shard.tokens_of(passages)
    begins, ends = shard.token_bounds[passages], shard.token_bounds[passages + 1]
    heads = np.where(rows_of(whole, passages) >= 0, ends, np.minimum(begins + len(stems) - 1, ends))
    tails = np.maximum(ends - len(stems) + 1, heads)
    return ranges(np.column_stack([begins, tails]).ravel(), np.column_stack([heads, ends]).ravel())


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
