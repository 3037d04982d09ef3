"""What a channel gives: a score for each passage, and the spans that matched."""

from typing import NamedTuple

import numpy as np

from raadi.records import Concept
from raadi.retrieval.spans import Spans
from raadi.store.shard import Shard


class Occurrences(NamedTuple):
    """Of something that stands for some of the query's terms. A span's score is the chance that it does."""

    shard: Shard
    spans: Spans
    by: str  # "word", "sound" or "meaning"
    terms: tuple[str, ...]
    concept: Concept | None = None


class Evidence(NamedTuple):
    scores: np.ndarray
    occurrences: tuple[Occurrences, ...] = ()
    matched: np.ndarray | None = None  # the passages that it makes hits; None if it only orders them
