"""Vectors quantised to int8: a quarter of float32's size, and fast enough to scan a million for each query."""

import numkong
import numpy as np


def quantise(vectors: np.ndarray) -> np.ndarray:
    """Only the direction is kept. A zero vector stays zero, and marks a missing vector."""
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=-1, keepdims=True).clip(min=1e-12))).astype(np.int8)


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def cosines(quantised: np.ndarray, query: np.ndarray) -> np.ndarray:
    if not query.any() or not len(quantised):
        return np.zeros(len(quantised), np.float32)
    return 1 - np.asarray(numkong.angular(quantised, quantise(query)[None]), np.float32).reshape(-1)
