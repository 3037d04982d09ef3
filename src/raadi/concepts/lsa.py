"""Latent semantic analysis (Deerwester et al., 1990): a truncated SVD, X ≈ T S Dᵀ, of the term-passage matrix.

Equation numbers are those of Onifade and Ibitoye, who call the terms concepts.
"""

from typing import TYPE_CHECKING

import numpy as np

from raadi.concepts.vectors import quantise, unit
from raadi.store.arrays import Arrays
from raadi.store.postings import rows_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from raadi.concepts.matrix import Matrix

DIMENSIONS = 200


class Space:
    def __init__(self, arrays: Arrays) -> None:
        self.keys, self._weights = arrays["keys"], arrays["weights"]
        self._concepts, self._singular_values = arrays["concepts"], arrays["strengths"]  # T, and the diagonal of S
        self.dimensions = len(self._singular_values)

    def fold_passages(self, counts: csr_array) -> np.ndarray:
        """Rows of D S, the coordinates in which passages are compared (equation 3)."""
        used = np.unique(counts.indices)
        return quantise(_weighted(counts[:, used], self._weights[used]) @ self._concepts[used].astype(np.float32))

    def fold_query(self, weights: dict[int, float]) -> np.ndarray:
        """Fold a query in as qᵀ T S⁻¹ (equation 4), and scale it by S like a passage."""
        rows = rows_of(self.keys, np.array(list(weights), np.uint64))
        query = (np.log1p(list(weights.values())) * self._weights[rows])[rows >= 0]
        return unit(query @ self._concepts[rows[rows >= 0]])

    def association(self, keys: list[int], passage: np.ndarray) -> np.ndarray:
        """The cosine of each concept, T S^½, with a passage, D S^½ (equation 2)."""
        rows, root = rows_of(self.keys, np.array(keys, np.uint64)), np.sqrt(self._singular_values)
        return unit(self._concepts[rows] * root) @ unit(passage / root) * (rows >= 0)


def fit(matrix: Matrix) -> Arrays:
    counts = matrix.counts
    passages, concepts = counts.shape
    # Log-entropy weighting: a term spread evenly over all passages gets almost no weight.
    shares = counts.data / np.bincount(counts.indices, counts.data, concepts)[counts.indices]
    entropy = -np.bincount(counts.indices, shares * np.log(shares), concepts)
    weights = (1 - entropy / np.log(passages + 1)).astype(np.float32)
    weighted = _weighted(counts, weights)
    weighted.data /= np.repeat(np.sqrt(weighted.power(2).sum(axis=1)), np.diff(weighted.indptr))
    # With as many dimensions as passages there would be no reduction, and so no generalisation.
    dimensions = min(DIMENSIONS, concepts, max(min(passages, 8), passages // 4))
    singular_values, directions = _svd(weighted, dimensions)
    return {
        "keys": matrix.keys,
        "weights": weights,
        "concepts": directions.astype(np.float16),
        "strengths": singular_values,
    }


def _weighted(counts: csr_array, weights: np.ndarray) -> csr_array:
    weighted = counts.log1p()
    weighted.data *= weights[weighted.indices]
    return weighted


def _svd(matrix: csr_array, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Randomised SVD (Halko, Martinsson and Tropp, 2011): several times faster than SciPy's solvers at this rank."""
    from scipy.linalg import eigh, lu, qr

    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], dimensions + 40), np.float32)
    for _ in range(5):
        basis = lu(matrix @ (matrix.T @ basis), permute_l=True, check_finite=False)[0]
    projected = matrix.T @ qr(basis, mode="economic", check_finite=False)[0]
    squares, rotation = eigh(projected.T @ projected)
    kept = np.flatnonzero(squares > 1e-4 * squares[-1])[::-1][:dimensions]
    singular_values = np.sqrt(squares[kept])
    return singular_values, projected @ (rotation[:, kept] / singular_values)
