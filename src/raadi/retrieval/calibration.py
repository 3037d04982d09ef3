"""The chance that a hit is relevant: that the archive answers the query at all, times that this hit does if so.

Each is a logistic regression, one for each kind of evidence that a search may have. The benchmarks fit them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raadi.retrieval.params import FITTED

FIRST = 10  # candidates by which a query is judged
LOOKUP = 2  # terms of a query that asks for a word or a name
_EXACT_LOOKUP, _EXACT_QUESTION = 0.95, 0.4  # the least confidence of a passage that holds every term
_FAINT_MATCH, _NEAR = 0.05, 0.35  # a chance and a cosine that are enough for a lookup
_EVERY_TERM = 0.25  # the chance of its worst-matched term from which a passage is shown for any query


class Support(NamedTuple):
    """What speaks for one hit."""

    logit: float | None  # the cross-encoder's
    cosine: float | None  # of the sentence embeddings
    coverage: float  # the share of the query's idf that it matches
    weakest: float  # the chance of its worst-matched term
    terms: int
    is_translated: bool = False  # by a table, with distilled vectors

    @property
    def kind(self) -> str:
        if self.cosine is None:
            return "lexical"
        return "translated" if self.is_translated else "dense" if self.logit is None else "reranked"

    @property
    def features(self) -> tuple[float, ...]:
        # Questions were fitted on, and a share of one or two words says less than that of many.
        coverage = self.coverage * min((self.terms - 1) / (1 if self.cosine is None else LOOKUP), 1)
        return self.logit or 0, self.cosine or 0, coverage, math.log(max(self.terms, LOOKUP + 1))


class Verdict(NamedTuple):
    confidence: float
    is_weak: bool


def best_of(supports: Sequence[Support]) -> Support:
    """Each kind of evidence at its strongest."""
    columns = zip(*supports, strict=True)
    return Support._make(max((value for value in column if value is not None), default=None) for column in columns)


def verdict(support: Support, best: Support) -> Verdict:
    """`best` is of the query's first candidates."""
    answerable = float(probability(f"answerable, {best.kind}", best.features))
    relevant = float(probability(f"relevant, {support.kind}", support.features))
    thresholds = FITTED["thresholds"]
    is_likely = (
        answerable >= thresholds[f"answerable, {best.kind}"] and relevant >= thresholds[f"relevant, {support.kind}"]
    )
    if support.terms <= LOOKUP:
        # A word or name is shown on less, misheard or put in other words, since nothing else can find it.
        floor = _EXACT_LOOKUP * support.weakest
        is_likely = (
            support.weakest >= _FAINT_MATCH or (support.cosine or 0) >= _NEAR or (is_likely and support.terms > 1)
        )
    else:
        floor, is_likely = _EXACT_QUESTION * support.weakest, is_likely or support.weakest >= _EVERY_TERM
    return Verdict(round(max(answerable * relevant, floor), 3), not is_likely)


def probability(model: str, features: np.ndarray | tuple[float, ...]) -> np.ndarray:
    bias, *weights = FITTED["calibration"][model]
    return 1 / (1 + np.exp(-bias - np.dot(features, weights)))
