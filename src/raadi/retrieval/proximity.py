"""Signals from the order of a candidate's words and sounds. They are read from its text, and need no index."""

import numpy as np

from raadi.retrieval.bm25 import idf, saturate
from raadi.retrieval.ranking import Ranking
from raadi.store.postings import SEED, gram_keys, rows_of

_GRAM, _SEEDS_PER_GRAM = SEED + 1, 5  # sounds; and how much rarer a gram is taken to be than the rarer of its seeds
_REACH = 10  # words, not counting stop words, over which a term's support for another falls to 1 / e
_MOST_TERMS = 32


def gram(ranking: Ranking, pool: np.ndarray) -> np.ndarray:
    """BM25 on runs of sound, across word boundaries."""
    snapshot, scores = ranking.snapshot, np.zeros(len(pool))
    for language, terms in ranking.analysis.terms.items():
        sound = b"" if terms.asked_in else b"".join(map(terms.profile.phonetic_key, terms.all[: 2 * _MOST_TERMS]))
        keys, is_sought = np.unique(gram_keys(np.frombuffer(sound, np.uint8), _GRAM)), np.zeros(1 << 16, bool)
        is_sought[_buckets(keys)] = True
        places, sounds = list[int](), list[np.ndarray]()
        for shard, own, passages in snapshot.by_shard(pool):
            if shard.language == language:
                begins, ends = (shard.sound_bounds[shard.token_bounds[passages + n]].tolist() for n in (0, 1))
                places += own.tolist()
                sounds += [shard.sounds[begin:end] for begin, end in zip(begins, ends, strict=True)]
        if not (places and len(keys)):
            continue
        heard = gram_keys(np.concatenate(sounds), _GRAM)
        rows = rows_of(keys, heard[at := np.flatnonzero(is_sought.take(_buckets(heard)))])
        owners = np.cumsum(list(map(len, sounds))).searchsorted(at[rows >= 0], "right")
        counts = np.bincount(owners * len(keys) + rows[rows >= 0], minlength=len(places) * len(keys))
        counts = counts.reshape(len(places), len(keys))
        seeds = np.minimum(*(snapshot.frequencies("seed", own) for own in (keys >> 8, keys & (1 << 8 * SEED) - 1)))
        frequencies = np.maximum(seeds / _SEEDS_PER_GRAM, np.count_nonzero(counts, axis=0)).clip(max=snapshot.passages)
        scores[places] = saturate(counts, snapshot.relative_lengths[pool[places], None]) @ idf(snapshot, frequencies)
    return _scaled(ranking, pool, scores)


def _buckets(grams: np.ndarray) -> np.ndarray:
    """Of a table that turns most grams away before they are looked up. Multiplying is much faster than dividing."""
    return grams * np.uint32(0x9E3779B1) >> 16


def window(ranking: Ranking, pool: np.ndarray) -> np.ndarray:
    """The most idf of the query's terms that stands close together."""
    snapshot, scores = ranking.snapshot, np.zeros(len(pool))
    by_language = {
        code: np.unique(np.array(() if own.asked_in else own.stems[:_MOST_TERMS], np.uint64))
        for code, own in ranking.analysis.terms.items()
    }
    rarities = {code: idf(snapshot, snapshot.frequencies("stem", keys)) for code, keys in by_language.items()}
    for shard, places, passages in snapshot.by_shard(pool):
        stems, keys = shard.stems_of(shard.tokens_of(passages)), by_language[shard.language]
        owners = places.repeat(shard.token_bounds[passages + 1] - shard.token_bounds[passages])
        sought, columns = shard.postings["stem"].rows(keys), np.full(len(shard.is_stop) + 1, -1, np.int8)
        columns[sought] = np.arange(len(keys))
        at = np.flatnonzero(columns[stems] >= 0)
        positions = np.cumsum(~shard.is_stop[stems])[at] + 100 * _REACH * owners[at]
        latest = np.full((len(at), len(keys)), -np.inf)  # where each term was last seen
        latest[np.arange(len(at)), columns[stems[at]]] = positions
        support = np.exp((np.maximum.accumulate(latest) - positions[:, None]) / _REACH) @ rarities[shard.language]
        np.maximum.at(scores, owners[at], support)
    return _scaled(ranking, pool, scores)


def _scaled(ranking: Ranking, pool: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """So that the best is 1. With a speaker filter, others' words take their share away."""
    scores = scores * ranking.scope.shares(ranking.snapshot)[pool] if ranking.scope.turns else scores
    return scores / max(scores.max(), 1e-9)
