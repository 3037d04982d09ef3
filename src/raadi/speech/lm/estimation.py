"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), vectorised."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from raadi.speech.lm.ngrams import END, START, UNKNOWN, Level, NGrams

_START_SCORE = -99.0  # ARPA's score for the start of a sentence, which is never predicted
_DEFAULT_DISCOUNTS = (0.5, 1.0, 1.5)  # discounts for a text too small to estimate them from


class _Counts(NamedTuple):
    parents: np.ndarray  # the row of all but the last token, one level down
    suffixes: np.ndarray  # the row of all but the first
    tokens: np.ndarray
    counts: np.ndarray


def estimate(sentences: Iterable[Sequence[str]], order: int, min_count: int = 1) -> NGrams:
    vocabulary = {START: 0, END: 1, UNKNOWN: 2}
    stream = array("i")
    for sentence in sentences:
        stream.extend([0, *(vocabulary.setdefault(token, len(vocabulary)) for token in sentence), 1])
    counted = _count(np.array(stream, np.int64), len(vocabulary), order)

    levels: list[Level] = []
    lower_order, rows = np.array([1 / (len(vocabulary) - 1)]), np.zeros(1, int)
    for n, level in enumerate(counted):
        counts = level.counts
        if n + 1 < order:
            # Continuation counts: how many distinct tokens precede the n-gram. One that starts a sentence has none, and
            # keeps its raw count.
            contexts = np.bincount(counted[n + 1].suffixes, minlength=len(counts))
            counts = np.where(contexts > 0, contexts, counts)
        if n == 0:
            counts = np.concatenate([[0], counts[1:]])
        discounts = _discounts(counts)[counts.clip(max=3)]
        totals, discounted = (np.bincount(level.parents, values)[level.parents] for values in (counts, discounts))
        probabilities = (counts - discounts + discounted * lower_order[level.suffixes]) / totals

        kept = level.counts >= (min_count if n else 0)
        if n:
            # Back-off weights: the probability that a context's kept n-grams leave is spread as in the lower order.
            kept_mass, lower_mass = (
                np.bincount(rows[level.parents[kept]], values[kept], len(levels[-1].tokens))
                for values in (probabilities, lower_order[level.suffixes])
            )
            levels[-1].backoffs[:] = np.log10((1 - kept_mass).clip(min=1e-12) / (1 - lower_mass).clip(min=1e-12))
        levels.append(
            Level(rows[level.parents[kept]], level.tokens[kept], np.log10(probabilities[kept]), np.zeros(kept.sum()))
        )
        lower_order, rows = probabilities, np.cumsum(kept) - 1
    levels[0].scores[0] = _START_SCORE
    return NGrams.of(list(vocabulary), levels)


def _count(stream: np.ndarray, size: int, order: int) -> list[_Counts]:
    zeros = np.zeros(size, int)
    counted = [_Counts(zeros, zeros, np.arange(size), np.bincount(stream, minlength=size))]
    rows = stream  # the row of the n-gram that ends at each position, or -1
    for _ in range(1, order):
        ends = 1 + np.flatnonzero((rows[:-1] >= 0) & (stream[1:] != 0))
        keys, firsts, inverse, counts = np.unique(rows[ends - 1] * size + stream[ends], True, True, True)
        counted.append(_Counts(keys // size, rows[ends[firsts]], keys % size, counts))
        rows = np.full(len(stream), -1)
        rows[ends] = inverse
    return counted


def _discounts(counts: np.ndarray) -> np.ndarray:
    """For a count of 0, 1, 2, and 3 or more."""
    count_of_counts = np.bincount(counts.clip(max=5), minlength=6)[1:5].astype(float)
    if count_of_counts.all():
        steps = np.arange(1, 4)
        discounts = (
            steps
            - (steps + 1)
            * count_of_counts[0]
            / (count_of_counts[0] + 2 * count_of_counts[1])
            * count_of_counts[1:]
            / count_of_counts[:-1]
        )
        if (discounts > 0).all():
            return np.array([0, *discounts])
    return np.array([0, *_DEFAULT_DISCOUNTS])
