"""Standard ranking measures, and the four of Onifade and Ibitoye's paper."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import ir_measures
import numpy as np
from scipy.stats import ttest_rel

from raadi.concepts.vectors import unit
from raadi.retrieval.dense import latent_vectors
from raadi.store.snapshot import Snapshot

DEPTH, TOP = 1000, 10
THRESHOLD = 0.5  # the paper's, for cohesion
# The paper's "MAP" and "MAR" are the two set measures.
_STANDARD = {
    "nDCG@10": ir_measures.nDCG @ TOP,
    "MAP": ir_measures.AP @ DEPTH,
    "recall@100": ir_measures.R @ 100,
    "set precision@10": ir_measures.SetP,
    "set recall@10": ir_measures.SetR,
}

Run = Mapping[str, Sequence[str]]  # for each query, documents in order


def relevance(run: Run, judgements: Mapping[str, Mapping[str, int]]) -> dict[str, dict[str, float]]:
    """Each measure for each query. A query with no hits scores zero."""
    scores = {name: dict.fromkeys(judgements, 0.0) for name in _STANDARD}
    for depth in (DEPTH, TOP):
        names = {measure: name for name, measure in _STANDARD.items() if name.startswith("set") == (depth == TOP)}
        # Scores are made from ranks, because trec_eval would break ties differently.
        ranked = {
            query: {document: -float(rank) for rank, document in enumerate(documents[:depth])}
            for query, documents in run.items()
            if documents
        }
        for result in ir_measures.iter_calc(list(names), judgements, ranked):
            scores[names[result.measure]][result.query_id] = result.value
    return scores


def coherence(snapshot: Snapshot, passages: Sequence[int]) -> dict[str, float]:
    """Cohesion (equation 8) in the archive's LSA space, and entropy (equation 7) over its stems, for any method."""
    vectors = latent_vectors(snapshot, np.array(passages))
    cosines = vectors @ unit(vectors.mean(axis=0))
    return {
        "cohesion": float(cosines.mean()),
        f"cohesion above {THRESHOLD}": float((cosines > THRESHOLD).mean()),
        "entropy": float(np.mean([entropy(snapshot, passage) for passage in passages])),
    }


def entropy(snapshot: Snapshot, passage: int) -> float:
    """The entropy in bits of the distribution of a passage's stems, without stop words."""
    shard, row = snapshot.locate(passage)
    stems = shard.stems_of(slice(*shard.token_bounds[row : row + 2]))
    counts = np.unique(stems[~shard.is_stop[stems]], return_counts=True)[1]
    return float(np.sum(counts / counts.sum() * np.log2(counts.sum() / counts)))


def significance(first: Mapping[str, float], second: Mapping[str, float]) -> float | None:
    """The p-value of a two-sided paired t-test; None if there is nothing to test."""
    pairs = np.array([(first[query], second[query]) for query in first if query in second]).reshape(-1, 2)
    differences = pairs[:, 0] - pairs[:, 1]
    if len(pairs) < 2:
        return None
    return float(ttest_rel(*pairs.T).pvalue) if differences.std() > 1e-12 else float(not differences.any())


def holm(p_values: Mapping[str, float | None]) -> dict[str, float | None]:
    """Corrected for several comparisons, by Holm's step-down method (1979)."""
    rising = sorted((p, name) for name, p in p_values.items() if p is not None)
    corrected = accumulate((min((len(rising) - place) * p, 1.0) for place, (p, _) in enumerate(rising)), max)
    return dict(p_values) | dict(zip((name for _, name in rising), corrected, strict=True))
