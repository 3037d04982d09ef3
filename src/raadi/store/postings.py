"""Inverted lists, and the integer keys under which they are filed."""

import hashlib
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from raadi.language import Profile

SEED = 3  # sounds in a gram that finds places: a short one survives more mishearing


@lru_cache(1 << 16)
def stem_key(stem: str) -> int:
    return int.from_bytes(hashlib.blake2b(stem.encode(), digest_size=8).digest())


def stem_keys(language: Profile, terms: Iterable[str]) -> list[int]:
    return [stem_key(language.stem(term)) for term in terms]


@lru_cache(1 << 16)
def root_keys(language: Profile, term: str) -> bytes:
    """Four bytes for each root with the one after it, the word's edges included. So order counts."""
    roots = ("", *((term,) if term[0].isdigit() else language.roots(term)), "")
    return array("I", [zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(roots)]).tobytes()


def rows_of(rising: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's place among the rising ones, or -1."""
    if not len(rising):
        return np.full(len(keys), -1)
    rows = rising.searchsorted(keys)
    return np.where(rising.take(rows, mode="clip") == keys, rows, -1)


def gram_keys(sounds: np.ndarray, length: int) -> np.ndarray:
    """A key for the run of up to four sounds that starts at each place."""
    padded = np.concatenate([sounds, np.zeros(4, np.uint8)])
    keys = np.ndarray(max(len(sounds) - length + 1, 0), ">u4", padded, strides=1).astype(np.uint32)
    return keys >> 8 * (4 - length)


class Postings:
    """For each key, the entries (passages or places) that hold it, in order, and how often."""

    def __init__(self, arrays: dict[str, np.ndarray], name: str) -> None:
        self.keys, self.bounds = arrays[f"{name}.keys"], arrays[f"{name}.bounds"]
        self.entries, self.counts = arrays[f"{name}.entries"], arrays[f"{name}.counts"]
        self._views = self.keys.data, self.bounds.data
        self.confidences = arrays.get(f"{name}.confidences")  # the mean in each entry, if a recogniser had doubts

    def rows(self, keys: np.ndarray) -> np.ndarray:
        return rows_of(self.keys, keys)

    def lengths(self, keys: np.ndarray) -> np.ndarray:
        rows = self.rows(keys)
        return np.where(rows < 0, 0, self.bounds[rows + 1] - self.bounds[rows])

    def holders(self, key: int) -> np.ndarray:
        return self.entries[self.slice_of(key) or slice(0)]

    def slice_of(self, key: int) -> slice | None:
        """For one key, several times faster than through NumPy."""
        keys, bounds = self._views
        row = bisect_left(keys, key)
        return slice(bounds[row], bounds[row + 1]) if row < len(keys) and keys[row] == key else None

    def slices(self, keys: np.ndarray) -> list[slice]:
        """Each key's part of `entries` and `counts`."""
        bounds = self.bounds.data
        return [slice(bounds[row], bounds[row + 1]) if row >= 0 else slice(0, 0) for row in self.rows(keys).tolist()]

    @staticmethod
    def pack(
        name: str, keys: np.ndarray, entries: np.ndarray, confidences: np.ndarray | None = None, counted: bool = True
    ) -> dict[str, np.ndarray]:
        # One sort of packed integers is several times faster than sorting by two columns.
        packed = keys.astype(np.uint64)
        packed <<= np.uint64(32)
        doubtful = confidences is not None and bool((confidences < 255).any())
        packed |= entries.astype(np.uint32) << 8 * doubtful
        if doubtful:
            packed |= np.asarray(confidences)
        packed.sort()
        arrays = {f"{name}.counts": np.empty(0, np.uint8)}
        if counted:
            firsts = _changes(packed >> np.uint64(8) if doubtful else packed)
            arrays[f"{name}.counts"] = np.diff(firsts).clip(max=255).astype(np.uint8)
            if doubtful:
                sums = np.add.reduceat(packed.astype(np.uint8), firsts[:-1], dtype=np.int64)
                arrays[f"{name}.confidences"] = (sums // np.diff(firsts)).astype(np.uint8)
            packed = packed[firsts[:-1]]
        sorted_keys = (packed >> np.uint64(32)).astype(np.uint32)
        bounds = _changes(sorted_keys)
        return arrays | {
            f"{name}.keys": sorted_keys[bounds[:-1]],
            f"{name}.bounds": bounds,
            f"{name}.entries": (packed.astype(np.uint32) >> 8 * doubtful).view(np.int32),
        }


def _changes(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins, and where the last one ends."""
    changed = np.ones(len(values) + 1, bool)
    changed[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(changed).astype(np.int32)
