"""The passage-by-stem count matrix, from which LSA and the co-occurrence network are learned."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from raadi.store.postings import rows_of
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

_MAX_PASSAGES, _MAX_CONCEPTS = 20_000, 30_000  # so that a fit takes seconds in any archive


class Matrix(NamedTuple):
    counts: csr_array  # rows are passages, columns are concepts
    keys: np.ndarray  # of each concept's stem, ascending
    labels: list[str]


def sample(snapshot: Snapshot) -> Matrix:
    """An even sample of the archive's passages, over the stems that occur in the most of them."""
    live = np.flatnonzero(snapshot.live)
    live = live[snapshot.positions[live].argsort(kind="stable")]  # an order that does not depend on the shards
    chosen = live[np.linspace(0, len(live) - 1, min(len(live), _MAX_PASSAGES)).round().astype(int)]
    ascending = np.sort(chosen)
    keys = np.unique(np.concatenate([shard.postings["stem"].keys[~shard.is_stop] for shard in snapshot.shards]))
    blocks = [
        counts_of(shard, keys)[ascending[(part.start <= ascending) & (ascending < part.stop)] - part.start]
        for shard, part in zip(snapshot.shards, snapshot.parts, strict=True)
    ]
    counts = vstack(blocks, format="csr")[ascending.searchsorted(chosen)]
    passage_counts = np.bincount(counts.indices, minlength=len(keys))
    # A stem in only one passage co-occurs with nothing else, but a tiny archive has few other stems.
    min_passages = 2 if len(chosen) > 200 else 1
    size = min(_MAX_CONCEPTS, (passage_counts >= min_passages).sum())
    kept = np.sort(np.argsort(-passage_counts, kind="stable")[:size])
    return Matrix(counts[:, kept], keys[kept], snapshot.words(keys[kept]))


def counts_of(shard: Shard, keys: np.ndarray) -> csr_array:
    """The counts of these stems in each of a shard's passages."""
    stems = shard.postings["stem"]
    columns = np.repeat(rows_of(keys, stems.keys), np.diff(stems.bounds))
    known = columns >= 0
    return csr_array((stems.counts[known], (stems.entries[known], columns[known])), (len(shard), len(keys)), np.float32)
