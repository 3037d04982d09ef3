"""Sentence vectors in the English model's space, for a language that no model knows.

A text's vector is the sum of those of its words' character n-grams. They are fitted by ridge regression, so that each
sentence comes out near its English translation: a linear form of Reimers and Gurevych's distillation (2020).
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from raadi.concepts.vectors import quantise, unit
from raadi.language import Profile
from raadi.store.arrays import Arrays
from raadi.store.postings import rows_of
from raadi.store.shard import Shard
from raadi.translation.features import grams_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEAST_PAIRS = 500
_GRAMS, _RANK = 16_000, 128  # the commonest that get a vector, and its dimensions
_RIDGE, _STEPS = 0.5, 25


def distil(texts: Sequence[str], language: Profile, english: np.ndarray) -> Arrays:
    """`english` has the vector of each text's translation."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, cg

    by_text = [grams_of(" ".join(set(language.terms(text)))).keys for text in texts]
    keys, frequencies = np.unique(np.concatenate([np.unique(own) for own in by_text]), return_counts=True)
    kept = np.sort(np.argsort(-frequencies, kind="stable")[:_GRAMS])
    keys, rarities = keys[kept], np.log(len(texts) / frequencies[kept]).astype(np.float32)
    columns, rows = rows_of(keys, np.concatenate(by_text)), np.arange(len(texts)).repeat(list(map(len, by_text)))
    rows, columns = rows[columns >= 0], columns[columns >= 0]
    inputs = csr_array((rarities[columns], (rows, columns)), (len(texts), len(keys)))
    inputs.data /= np.sqrt(inputs.power(2).sum(axis=1)).clip(min=1e-9).repeat(np.diff(inputs.indptr))

    centred = unit(english) - unit(english).mean(axis=0)
    basis = np.linalg.svd(centred, full_matrices=False)[2][:_RANK]
    wanted = inputs.T @ (centred @ basis.T)

    def normal(flat: np.ndarray) -> np.ndarray:
        return (inputs.T @ (inputs @ flat.reshape(wanted.shape))).ravel() + _RIDGE * flat

    solved, _ = cg(LinearOperator((wanted.size,) * 2, normal, dtype=np.float32), wanted.ravel(), maxiter=_STEPS)
    vectors = solved.reshape(wanted.shape) * rarities[:, None]
    scales = np.abs(vectors).max(axis=1).astype(np.float16)
    return {"grams": keys, "vectors": quantise(vectors), "scales": scales, "basis": basis.astype(np.float16)}


def embed(student: Arrays, terms: Sequence[str]) -> np.ndarray:
    """A unit vector in the English model's space; zero if it knows no part of these terms."""
    rows = rows_of(student["grams"], grams_of(" ".join(set(terms))).keys)
    return unit(_vectors(student, rows[rows >= 0]).sum(axis=0) @ student["basis"].astype(np.float32))


def embed_shard(student: Arrays, shard: Shard) -> np.ndarray:
    """In the student's own dimensions, quantised."""
    grams = grams_of(shard.vocabulary.text())
    rows = rows_of(student["grams"], grams.keys)
    by_term = _incidence(grams.owners[rows >= 0], rows[rows >= 0], len(shard.vocabulary), len(student["grams"]))
    passages = np.arange(len(shard)).repeat(np.diff(shard.token_bounds))
    by_passage = _incidence(passages, shard.terms, len(shard), len(shard.vocabulary)).sign()
    return quantise(by_passage @ (by_term @ _vectors(student, slice(None))))


def _vectors(student: Arrays, rows: np.ndarray | slice) -> np.ndarray:
    return student["vectors"][rows] * student["scales"][rows, None].astype(np.float32)


def _incidence(rows: np.ndarray, columns: np.ndarray, *shape: int) -> csr_array:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
