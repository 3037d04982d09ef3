"""Signals that talk has and a lone passage lacks: what is said around it, and who says it."""

from functools import lru_cache

import numpy as np

from raadi.language import GENERAL, profile
from raadi.retrieval.ranking import Ranking
from raadi.store.arrays import ranges

_CONTEXT = 1.0, 0.7, 0.5, 0.35  # weights of the passages at each distance


def context(ranking: Ranking, pool: np.ndarray) -> np.ndarray:
    """How far the mean score around each exceeds its own. A subject lasts minutes, and is seldom named again."""
    neighbours, reached = ranking.snapshot.neighbours, np.array([pool, pool])
    total = np.zeros(len(pool), np.float32)
    for weight in _CONTEXT:
        reached = np.take_along_axis(neighbours, reached, axis=1)
        total += weight * ranking.scores[reached].mean(axis=0)
    lift = total / sum(_CONTEXT) - ranking.scores[pool]
    return lift - lift.min()  # so that no candidate falls behind the rest


def speaker(ranking: Ranking, pool: np.ndarray) -> np.ndarray:
    """The share of each that is said by somebody whom the query names, in whole or in part."""
    asked, shares = _words(ranking.analysis.text), np.zeros(len(pool), np.float32)
    for shard, places, passages in ranking.snapshot.by_shard(pool):
        firsts, ends = shard.passage_turns[passages], shard.passage_turns[passages + 1]
        turns = ranges(firsts, ends)
        labels, which = np.unique(shard.speakers[turns], return_inverse=True)
        names = (_words(shard.labels[label]) for label in labels.tolist())
        if (named := np.array([(len(name & asked) / max(len(name), 1)) ** 3 for name in names])).any():
            tokens, owners = shard.turn_bounds[turns + 1] - shard.turn_bounds[turns], np.repeat(places, ends - firsts)
            shares[places] = np.bincount(owners, named[which] * tokens)[places] / np.bincount(owners, tokens)[places]
    return shares


@lru_cache(1 << 12)
def _words(text: str) -> frozenset[str]:
    return frozenset(profile(GENERAL).words(text.replace("_", " ").replace("'s", "").replace("’s", "")))
