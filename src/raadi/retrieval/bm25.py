"""BM25 over stems, and over roots."""

from collections.abc import Mapping

import numpy as np

from raadi.retrieval.query import Weights
from raadi.retrieval.scope import Scope
from raadi.store.postings import Postings
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

K1, B = 1.2, 0.75
_REMEMBERED = 10_000_000  # postings of stems whose impacts are kept, at 12 bytes each

_Impacts = tuple[np.ndarray, np.ndarray, float]  # the passages that hold a stem, its score in each, and its idf


def idf(snapshot: Snapshot, frequencies: np.ndarray) -> np.ndarray:
    return np.log1p((snapshot.passages - frequencies + 0.5) / (frequencies + 0.5))


def saturate(counts: np.ndarray, relative_lengths: np.ndarray) -> np.ndarray:
    """1 for one occurrence in a passage of average length."""
    return counts * np.float32(K1 + 1) / (counts + K1 * (1 - B) + K1 * B * relative_lengths)


def by_stems(
    snapshot: Snapshot,
    by_language: Mapping[str, Weights],
    scope: Scope,
    *,
    confidence: bool = False,
    rarity: bool = True,
    combine: np.ufunc = np.add,
) -> np.ndarray:
    """Every passage's score, by the query as its own language reads it. Without `rarity`, the weights include it."""
    scores = np.zeros(snapshot.size, np.float32)
    for language, weights in by_language.items():
        for key, weight in weights.items():
            known = None if scope.turns else snapshot.impacts.get((language, key, confidence))
            passages, impacts, own = known or _impacts(snapshot, language, key, confidence, scope)
            weight = weight if rarity else weight / own
            combine.at(scores, passages, impacts if weight == 1 else impacts * np.float32(weight))
    return scores


def by_roots(snapshot: Snapshot, by_language: Mapping[str, Weights], confidence: bool, sections: bool) -> np.ndarray:
    """With `sections`, a passage scores as its whole section."""
    listed = sorted({key for weights in by_language.values() for key in weights})
    scores, keys = np.zeros(snapshot.size, np.float32), np.array(listed, np.uint32)
    rarities = idf(snapshot, snapshot.frequencies("root", keys))
    in_language = {
        code: (rarities * [own.get(key, 0) for key in listed]).astype("f") for code, own in by_language.items()
    }
    for number, (shard, part) in enumerate(zip(snapshot.shards, snapshot.parts, strict=True)):
        if (used := in_language.get(shard.language)) is None or not used.any():
            continue
        slices = shard.postings["root"].slices(keys[used != 0])
        units, counts = _gather(shard.postings["root"], slices, confidence)
        sizes = [own.stop - own.start for own in slices]
        factors = np.repeat(used[used != 0], sizes)
        if sections:
            lengths, units = snapshot.section_lengths[number], shard.sections[units]
            firsts = np.flatnonzero(np.diff(units + len(lengths) * np.repeat(np.arange(len(sizes)), sizes), prepend=-1))
            impacts = factors[firsts] * saturate(np.add.reduceat(counts, firsts), lengths[units[firsts]])
            scores[part] = np.bincount(units[firsts], impacts, len(lengths))[shard.sections]
        else:
            np.add.at(scores[part], units, factors * saturate(counts, snapshot.relative_lengths[part][units]))
    return scores


def _impacts(snapshot: Snapshot, language: str, key: int, confidence: bool, scope: Scope) -> _Impacts:
    holders, counts = [np.empty(0, np.intp)], [np.empty(0, np.float32)]
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        postings = shard.postings["stem"]
        if shard.language == language and (own := postings.slice_of(key)):
            passages, own_counts = _gather(postings, [own], confidence)
            if scope.turns:
                kept = scope.passages[part][passages]
                passages, own_counts = passages[kept], own_counts[kept] * _own_share(shard, key, passages[kept], scope)
            holders.append(passages + part.start)
            counts.append(own_counts)
    passages, rarity = np.concatenate(holders), float(idf(snapshot, snapshot.frequency(key)))
    found = passages, np.float32(rarity) * saturate(np.concatenate(counts), snapshot.relative_lengths[passages]), rarity
    if not scope.turns:  # queries share their costliest words
        if snapshot.impacts_size > _REMEMBERED:
            snapshot.impacts, snapshot.impacts_size = {}, 0
        snapshot.impacts[language, key, confidence] = found
        snapshot.impacts_size += len(passages) + 50
    return found


def _own_share(shard: Shard, key: int, passages: np.ndarray, scope: Scope) -> np.ndarray:
    """Of a stem's occurrences in each passage, those in the scope's turns."""
    tokens = shard.tokens_of(passages)
    tokens = tokens[shard.postings["stem"].keys[shard.stems_of(tokens)] == key]
    places = passages.searchsorted(shard.passages_of(tokens))
    return (np.bincount(places, scope.owns(shard, tokens)) / np.bincount(places)).astype(np.float32)


def _gather(postings: Postings, slices: list[slice], confidence: bool) -> tuple[np.ndarray, np.ndarray]:
    entries = np.concatenate([postings.entries[own] for own in slices], dtype=np.intp)
    counts = np.concatenate([postings.counts[own] for own in slices], dtype=np.float32)
    if confidence and postings.confidences is not None:
        # Even a word that the recogniser doubted was more likely said than not.
        counts *= (np.concatenate([postings.confidences[own] for own in slices], dtype=np.float32) + 255) / 510
    return entries, counts
