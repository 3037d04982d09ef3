"""The parts by which a word is recognised in a table: its stem or, with no good stemmer, its runs of letters."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from raadi.language import Profile
from raadi.store.arrays import bounds, ranges
from raadi.store.postings import stem_keys
from raadi.store.shard import Shard

_LENGTHS = 4, 6  # letters, with the word's edges counted
_MULTIPLIER = np.uint32(0x9E3779B1)


class Features:
    """Pairs of a feature's key and the number of a word that has it."""

    def __init__(self, keys: np.ndarray, owners: np.ndarray, words: int) -> None:
        self.keys, self.owners = keys, owners
        self.sizes = np.bincount(owners, minlength=words)

    def of(self, words: np.ndarray) -> np.ndarray:
        """The places of these words' features, word after word."""
        order, edges = self._by_word
        return order[ranges(edges[words], edges[words + 1])]

    def shares(self, keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words that have any of these features, each with the mean value of all its features."""
        rising, owners = self._by_key
        begins, ends = rising.searchsorted(keys), rising.searchsorted(keys, "right")
        words, totals = summed(owners[ranges(begins, ends)], values.repeat(ends - begins))
        return words, totals / self.sizes[words]

    @cached_property
    def _by_word(self) -> tuple[np.ndarray, np.ndarray]:
        return self.owners.argsort(kind="stable"), bounds(self.sizes)

    @cached_property
    def _by_key(self) -> tuple[np.ndarray, np.ndarray]:
        packed = np.sort(self.keys.astype(np.uint64) << np.uint64(32) | self.owners.astype(np.uint64))
        return (packed >> np.uint64(32)).astype(np.uint32), packed.astype(np.uint32).view(np.int32)


def form_of(language: Profile, word: str) -> str:
    """That under which a table files a word."""
    return word if language.has_roots else language.stem(word)


def features_of(language: Profile, words: Sequence[str]) -> Features:
    return (
        grams_of(" ".join(words)) if language.has_roots else of_stems(np.array(stem_keys(language, words), np.uint64))
    )


def features_in(shard: Shard) -> Features:
    """Of its terms or, where stems are the features, of its stems."""
    return grams_of(shard.vocabulary.text()) if shard.profile.has_roots else of_stems(shard.postings["stem"].keys)


def of_stems(keys: np.ndarray) -> Features:
    return Features((keys >> np.uint64(32)).astype(np.uint32), np.arange(len(keys)), len(keys))


def grams_of(words: str) -> Features:
    """Of words that are parted by single spaces: each one whole, and its character n-grams."""
    letters = np.frombuffer(f" {words} ".encode("utf-32-le", "surrogatepass"), np.uint32)
    spaces = np.flatnonzero(letters == ord(" "))
    numbers = np.cumsum(letters == ord(" ")) - 1
    # With the place in its word mixed into each letter, a sum hashes the word.
    mixed = (letters + (np.arange(len(letters)) - spaces[numbers] << 21).astype(np.uint32)) * _MULTIPLIER
    whole = np.add.reduceat((mixed ^ mixed >> 15) * _MULTIPLIER, spaces, dtype=np.uint32)[:-1]
    keys, owners, hashes = [whole], [np.arange(len(whole))], letters
    for length in range(2, max(_LENGTHS) + 1):
        hashes = hashes[:-1] * _MULTIPLIER + letters[length - 1 :]
        if length in _LENGTHS:
            inside = np.flatnonzero(numbers[: len(hashes)] == numbers[length - 2 :][: len(hashes)])
            keys.append(hashes[inside])
            owners.append(numbers[inside])
    return Features(np.concatenate(keys), np.concatenate(owners), len(whole))


def summed(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, rising, each with the sum of its values."""
    order = keys.argsort()
    firsts = np.flatnonzero(np.append(True, keys[order[1:]] != keys[order[:-1]])[: len(keys)])
    return keys[order[firsts]], np.add.reduceat(values[order], firsts)


def strongest(values: np.ndarray, most: int) -> np.ndarray:
    """Their places, the greatest first."""
    return np.argsort(-values, kind="stable")[:most]
