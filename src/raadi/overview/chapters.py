"""Chapters: where a tape's vocabulary changes, by kernel change-point detection (Harchaoui and Cappé, 2007)."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from raadi.overview.subjects import Term
from raadi.records import Chapter
from raadi.running import Running

_UNIT, _MOST_UNITS = 20.0, 1500  # seconds of speech that are never parted, unless there would be too many
_SHORTEST_TAPE = 180.0  # seconds
_TITLE_TERMS, _OPENING = 3, 120  # terms; characters


def chapters(text: Running, terms: Sequence[Term]) -> list[Chapter]:
    """As many as the square root of its minutes: eight for an hour."""
    timed = [segment for segment in text.segments if segment.start is not None]
    starts, end = np.array([segment.start for segment in timed]), max((s.end or 0 for s in timed), default=0)
    if not terms or not timed or (seconds := end - starts[0]) < _SHORTEST_TAPE:
        return []
    firsts = np.unique(starts // max(_UNIT, seconds / _MOST_UNITS), return_index=True)[1]  # of each unit's segments
    begins = np.array(text.begins)[firsts]
    units = np.concatenate([begins.searchsorted(term.offsets, "right") - 1 for term in terms])
    columns = np.repeat(np.arange(len(terms)), [len(term.offsets) for term in terms])
    counts = sparse.csr_array((np.ones(len(units)), (units, columns)), (len(firsts), len(terms)))
    bounds = boundaries(counts, min(round(math.sqrt(seconds / 60)), len(firsts)))
    by_chapter = np.array([counts[low:high].sum(axis=0) for low, high in pairwise(bounds)])
    # A title's terms are frequent in their chapter, rare in the others, and distinctive of the tape.
    weights = np.log1p(by_chapter) * by_chapter / by_chapter.sum(axis=0) * np.sqrt([term.keyness for term in terms])
    openers = firsts[bounds[:-1]]
    times = [*starts[openers].tolist(), end]
    return [
        Chapter(
            *span,
            tuple(terms[n].label for n in np.argsort(-own, kind="stable")[:_TITLE_TERMS] if own[n]),
            _opening(text.text, int(begins[unit])),
        )
        for span, own, unit in zip(pairwise(times), weights, bounds, strict=False)
    ]


def boundaries(counts: sparse.csr_array, parts: int) -> list[int]:
    """The first row of each part, and the number of rows. The parts' TF-IDF vectors lie closest to their means."""
    size = counts.shape[0]
    vectors = sparse.csr_array(counts.log1p() * np.log((1 + size) / (1 + (counts > 0).sum(axis=0))))
    gram = (vectors @ vectors.T).toarray()
    lengths = np.sqrt(gram.diagonal()) + 1e-9
    gram /= np.outer(lengths, lengths)
    np.fill_diagonal(gram, 0)  # or a part would gain by being short
    sums = np.pad(gram.cumsum(axis=0).cumsum(axis=1), (1, 0))
    edges = np.arange(size + 1)
    rows = edges[None] - edges[:, None]  # of the part from one edge to another
    within = sums.diagonal()[None] + sums.diagonal()[:, None] - 2 * sums
    gains = np.where(rows >= max(size // parts // 3, 1), within / np.maximum(rows, 1), -np.inf)
    best, choices = gains[0], []
    for _ in range(parts - 1):
        totals = best[:, None] + gains
        choices.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    bounds = [size]
    for choice in reversed(choices):
        bounds.append(int(choice[bounds[-1]]))
    return [0, *bounds[::-1]]


def _opening(text: str, begin: int) -> str:
    opening = text[begin : begin + _OPENING]
    return opening if begin + _OPENING >= len(text) else f"{opening.rpartition(' ')[0] or opening} …"
