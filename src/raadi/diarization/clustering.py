"""Group a recording's pieces by speaker.

Average linkage makes too many clusters. Pieces then move to the cluster that suits them and their neighbours, and
clusters of one voice are merged, in turn until nothing changes. How alike two clusters must be is measured on the
recording itself, since a telephone line makes all voices alike and an echo makes none.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array, csr_array

from raadi.diarization.pieces import reliability, weighted_embeddings

# Similarities, from 0 for this recording's different speakers to 1 for the same speaker.
_LINKED, _MERGED = 0.7, 0.66
_USUAL_BASELINE, _MAX_BASELINE, _PRIOR_WEIGHT = 0.2, 0.7, 2.0  # of the cosine between different speakers
_SMALL_CLUSTER = 0.2  # added to a cosine, times the log of the number of pieces, over the smaller cluster's evidence
_NO_EVIDENCE = 0.5  # seconds of each piece: laughs and backchannels resemble each other more than their speakers
_MIN_SECONDS = 0.6  # of a piece that may start a cluster
_MOST_LINKED = 3000  # pieces, since linkage takes their square in memory
_NEAR, _NEIGHBOURS = 4.0, 12  # seconds and pieces over which local speakers can be compared
_NEIGHBOUR_WEIGHT, _OVERLAP_PENALTY, _SHARPNESS = 0.07, 0.3, 30.0


def cluster(pieces: np.ndarray, count: int | None = None) -> np.ndarray:
    """A speaker's number for each piece. The pieces are in order of channel and time."""
    seeds = np.flatnonzero(pieces["seconds"] >= _MIN_SECONDS)
    if len(seeds) < 2 or count == 1:
        return np.zeros(len(pieces), int)
    model = _Model(pieces)
    memberships = model.linked(seeds[:: -(-len(seeds) // _MOST_LINKED)], count or 1)
    while True:
        refined = model.refined(memberships, count or 1)
        memberships = model.merged(refined, count)
        if memberships.shape == refined.shape:
            return memberships.argmax(axis=1)


class _Model:
    def __init__(self, pieces: np.ndarray) -> None:
        self._vectors, self._weights = weighted_embeddings(pieces), reliability(pieces["seconds"])
        self._evidence = (pieces["seconds"] - _NO_EVIDENCE).clip(min=0.01)
        self._is_seed = pieces["seconds"] >= _MIN_SECONDS
        one, other, is_same, overlaps = _neighbours(pieces)
        products = np.einsum("ij,ij->i", self._vectors[one], self._vectors[other])
        weights = self._weights[one] * self._weights[other]
        # The cosines of the same and of different speakers, as the segmentation model tells them apart.
        self._scale = (products[is_same].sum() + _PRIOR_WEIGHT) / (weights[is_same].sum() + _PRIOR_WEIGHT)
        baseline = products[~is_same].sum() / self._scale + _USUAL_BASELINE * _PRIOR_WEIGHT
        self._baseline = np.clip(baseline / (weights[~is_same].sum() + _PRIOR_WEIGHT), 0, _MAX_BASELINE)

        says = self._weights + 0.1
        shares = says[other] / (np.bincount(one, says[other], len(pieces))[one] + 0.3)
        pulls = _NEIGHBOUR_WEIGHT * np.where(is_same, shares, -shares)
        pulls -= _OVERLAP_PENALTY * (overlaps & (says[other] >= says[one]))
        self._pulls = csr_array(coo_array((pulls.astype("f"), (one, other)), (len(pieces), len(pieces))))

    def linked(self, seeds: np.ndarray, fewest: int) -> np.ndarray:
        """Memberships, as (pieces, clusters)."""
        voices = self._vectors[seeds] / self._weights[seeds, None]
        similarities = self._similarity(voices @ voices.T)[np.triu(np.ones((len(seeds),) * 2, bool), 1)]
        tree = linkage((top := similarities.max()) - similarities, "average")
        labels = fcluster(tree, top - _LINKED, "distance")
        labels = labels if labels.max() > 2 * fewest else fcluster(tree, 2 * fewest, "maxclust")
        largest = np.argsort(-np.bincount(labels, self._evidence[seeds])[1:], kind="stable")[: max(fewest, 200)] + 1
        memberships = np.zeros((len(self._weights), len(largest)), np.float32)
        memberships[seeds] = labels[:, None] == largest
        return memberships

    def refined(self, memberships: np.ndarray, fewest: int) -> np.ndarray:
        """By mean-field updates. A cluster that loses all its pieces is dropped."""
        for _ in range(3):
            sums = memberships.T @ self._vectors
            scores = self._vectors @ sums.T / (np.linalg.norm(sums, axis=1) + np.float32(1e-9))
            scores += self._pulls @ memberships + memberships.mean(axis=0) / 1000  # a tie goes to the largest
            kept = np.unique(scores[self._is_seed].argmax(axis=1))
            if len(kept) < min(fewest, memberships.shape[1]):
                break
            odds = np.exp(_SHARPNESS * (scores[:, kept] - scores[:, kept].max(axis=1, keepdims=True)))
            memberships = odds / odds.sum(axis=1, keepdims=True)
        return memberships

    def merged(self, memberships: np.ndarray, count: int | None) -> np.ndarray:
        """The most alike first, down to `count` or else while they are alike enough; at most half of them at a time."""
        members = np.eye(memberships.shape[1], dtype=np.float32)[memberships.argmax(axis=1)].T
        sums, weights, evidence = members @ self._vectors, members @ self._weights, members @ self._evidence
        groups = np.eye(len(sums), dtype=np.float32)
        while len(groups) > max(count or 1, len(sums) // 2):
            voices, sizes = groups @ sums / (groups @ weights + 1e-9)[:, None], groups @ evidence + 1e-9
            doubt = _SMALL_CLUSTER * np.log(len(self._weights)) / np.minimum.outer(sizes, sizes)
            similarities = self._similarity(voices @ voices.T + self._scale * doubt)
            np.fill_diagonal(similarities, -np.inf)
            one, other = divmod(int(similarities.argmax()), len(groups))
            if not count and similarities[one, other] < _MERGED:
                break
            groups[one] += groups[other]
            groups = np.delete(groups, other, axis=0)
        return memberships @ groups.T

    def _similarity(self, products: np.ndarray) -> np.ndarray:
        return (products / self._scale - self._baseline) / (1 - self._baseline)


def _neighbours(pieces: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pairs of nearby pieces, both ways round; whether each has one local speaker; and whether it overlaps."""
    one = np.arange(len(pieces)).repeat(_NEIGHBOURS)
    other = one + np.tile(np.arange(1, _NEIGHBOURS + 1), len(pieces))
    one, other = one[other < len(pieces)], other[other < len(pieces)]
    pause = pieces["start"][other] - pieces["end"][one]
    is_near = (pause < _NEAR) & (pieces["excerpt"][one] == pieces["excerpt"][other])
    is_near &= pieces["channel"][one] == pieces["channel"][other]
    one, other, overlaps = one[is_near], other[is_near], pause[is_near] < -1e-3
    is_same = pieces["local_speaker"][one] == pieces["local_speaker"][other]
    return np.concatenate([one, other]), np.concatenate([other, one]), np.tile(is_same, 2), np.tile(overlaps, 2)
