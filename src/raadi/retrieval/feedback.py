"""Pseudo-relevance feedback from the best passages so far: Rocchio (1971), and RM3 (Abdul-Jaleel et al., 2004)."""

import numpy as np

from raadi.retrieval.bm25 import by_stems, idf
from raadi.retrieval.dense import latent_vectors
from raadi.retrieval.ranking import Ranking

FB_DOCS, _FB_TERMS, _ROCCHIO_DOCS = 10, 20, 3
_TEMPERATURE = 0.1  # a clear winner leads alone, and so keeps its place


def rocchio(ranking: Ranking, pool: np.ndarray) -> np.ndarray:
    """Each candidate's cosine with the centre of the first, in the LSA space."""
    vectors = latent_vectors(ranking.snapshot, pool)
    return np.einsum("ij,j", vectors, _shares(ranking.scores[pool[:_ROCCHIO_DOCS]]) @ vectors[:_ROCCHIO_DOCS]).clip(
        min=0
    )


def relevance_model(ranking: Ranking, best: np.ndarray) -> np.ndarray:
    """BM25 on the most telling stems of the best passages, scaled so that its best is 1."""
    snapshot, model = ranking.snapshot, dict[int, float]()
    for passage, share in zip(best.tolist(), _shares(ranking.scores[best]).tolist(), strict=True):
        shard, own = snapshot.locate(passage)
        rows = shard.stems_of(slice(*shard.token_bounds[own : own + 2]))
        for key in shard.postings["stem"].keys[rows[~shard.is_stop[rows]]].tolist():
            model[key] = model.get(key, 0) + share / float(shard.lengths[own])
    keys = np.array(list(model), np.uint64)
    telling = np.array(list(model.values())) * idf(snapshot, snapshot.frequencies("stem", keys))
    weights = {key: model[key] for key in keys[np.argsort(-telling, kind="stable")[:_FB_TERMS]].tolist()}
    found = by_stems(snapshot, dict.fromkeys(snapshot.languages, weights), ranking.scope)
    return found / max(found.max(), 1e-9)


def _shares(scores: np.ndarray) -> np.ndarray:
    odds = np.exp((scores / scores.max() - 1) / _TEMPERATURE)
    return odds / odds.sum()
