"""Which passages to correct next, so that a recogniser learns most from each minute of that work.

A passage is worth the doubt in its words, for each second. A word counts for less once another passage has it right.
"""

import heapq
from dataclasses import replace

import numpy as np

from raadi.records import Hit
from raadi.retrieval.hits import hit_at
from raadi.retrieval.matches import Match
from raadi.retrieval.scope import Scope
from raadi.store.snapshot import Snapshot

_CANDIDATES = 20  # for each passage that is asked for
_OVERHEAD = 2.0  # seconds that any passage costs besides its length
_UNINTELLIGIBLE = 0.05  # the mean confidence below which a passage is more likely noise than hard speech
_DOUBTFUL = 128  # of 255


def to_correct(snapshot: Snapshot, scope: Scope, k: int) -> list[Hit]:
    """The most informative first, each with its doubtful words marked."""
    worth = np.zeros(snapshot.size)
    for shard, part in zip(snapshot.shards, snapshot.parts, strict=True):
        doubts = np.add.reduceat(255 - shard.confidences, shard.token_bounds[:-1], dtype=np.int64) / 255
        is_speech = 1 - doubts / np.diff(shard.token_bounds) >= _UNINTELLIGIBLE
        worth[part] = np.nan_to_num(doubts * is_speech / (np.diff(shard.intervals)[:, 0] + _OVERHEAD))
    worth *= scope.passages
    candidates = np.argsort(-worth, kind="stable")[: min(_CANDIDATES * k, np.count_nonzero(worth))].tolist()
    taken, hits = set[tuple[str, str]](), list[Hit]()

    def doubts_of(passage: int) -> dict[tuple[str, str], float]:
        shard, own = snapshot.locate(passage)
        first, end = shard.token_bounds[own : own + 2].tolist()
        pairs = zip(shard.words(first, end - 1), shard.confidences[first:end].tolist(), strict=True)
        return {(shard.language, word): 1 - sure / 255 for word, sure in pairs}

    # Lazy greedy choice: a passage's worth only falls as others are taken.
    queue = [(-worth[passage], passage) for passage in candidates]
    while queue and len(hits) < k:
        _, passage = heapq.heappop(queue)
        doubts_by_word, (shard, own) = doubts_of(passage), snapshot.locate(passage)
        start, end = shard.intervals[own].tolist()
        now = sum(doubt for word, doubt in doubts_by_word.items() if word not in taken) / (end - start + _OVERHEAD)
        if queue and -now > queue[0][0]:
            heapq.heappush(queue, (-now, passage))
            continue
        taken.update(doubts_by_word)
        tokens = range(*shard.token_bounds[own : own + 2].tolist())
        matches = [Match(token, token, "doubt") for token in tokens if shard.confidences[token] < _DOUBTFUL]
        hit = hit_at(shard, own, matches, now)
        sure = round(float(shard.confidences[tokens].mean()) / 255, 3)
        hits.append(replace(hit, by=("doubt",), confidence=sure, answer=(0, len(hit.text)), play_at=hit.start))
    return hits
