"""A translation table: the words of two languages, and how often each was taken to translate each other.

Its few thousand sentences hold a small share of a language's word forms, so counts are pooled over words' features.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from raadi.language import profile
from raadi.store.arrays import Arrays, Strings, bounds, ranges
from raadi.translation.features import Features, features_of, form_of, strongest, summed

_UNSEEN = 1.0  # occurrences added to each feature's, so that one chance meeting is not certainty
_MOST_KIN, _LEAST_KIN = 8, 0.3  # words that stand in for one; the share of features that they must have in common
_BORROWED = 3.0  # the occurrences that those are worth together
_MOST_FEATURES = 200
_COUNT_SCALE = 32  # counts of links are kept as integers


class Side:
    """One language's words. Where it has a good stemmer, each stem has one."""

    def __init__(self, arrays: Arrays, side: int, language: str) -> None:
        self.profile, self._arrays, self._side = profile(language), arrays, side
        self.counts = arrays[f"counts{side}"]
        self.total = float(self.counts.sum())

    @cached_property
    def words(self) -> list[str]:
        return Strings(self._arrays, f"words{self._side}").text().split(" ")

    def row(self, word: str) -> int | None:
        return self._rows.get(form_of(self.profile, word))

    def count(self, word: str) -> float:
        return 0.0 if (row := self.row(word)) is None else float(self.counts[row])

    @cached_property
    def features(self) -> Features:
        return features_of(self.profile, self.words)

    @cached_property
    def feature_counts(self) -> np.ndarray:
        """For each place in `features`, the occurrences of all the words that have that feature."""
        _, numbers = np.unique(self.features.keys, return_inverse=True)
        return np.bincount(numbers, self.counts[self.features.owners])[numbers]

    def kin(self, word: str) -> dict[int, float]:
        """Other forms of a word, by the letters that they share."""
        if not self.profile.has_roots:
            return {}
        keys = features_of(self.profile, [word]).keys
        rows, shares = self.features.shares(keys, np.ones(len(keys)))
        shares = np.sqrt(shares * shares * self.features.sizes[rows] / len(keys))
        return {int(rows[n]): float(shares[n]) ** 2 for n in strongest(shares, _MOST_KIN) if shares[n] >= _LEAST_KIN}

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {form_of(self.profile, word): row for row, word in enumerate(self.words)}


class Odds(NamedTuple):
    """For features of the target language."""

    keys: np.ndarray
    backward: np.ndarray  # the probability of the source word, given the feature
    forward: np.ndarray  # and of the feature, given the source word


class Direction:
    """A table, as it is read from one of its languages into the other."""

    def __init__(self, arrays: Arrays, side: int, source: Side, target: Side) -> None:
        self._arrays, self._side, self.source, self.target = arrays, side, source, target

    def odds(self, word: str, synonyms: Mapping[int, float]) -> Odds:
        """`synonyms` has rows of the source, with their degrees."""
        targets, counts, occurrences = self._links(word, synonyms)
        features = self.target.features
        places, counts = features.of(targets), counts.repeat(features.sizes[targets])
        keys, together = summed(features.keys[places], counts)
        _, backward = summed(features.keys[places], counts / (self.target.feature_counts[places] + _UNSEEN))
        best = strongest(backward, _MOST_FEATURES) if self.target.profile.has_roots else slice(None)
        return Odds(keys[best], backward[best], together[best] / (occurrences + _UNSEEN))

    def likeliest(self, word: str, most: int = 1) -> list[tuple[str, float]]:
        """The table's own words for a word, each with its probability."""
        targets, counts, occurrences = self._links(word, {})
        # A very common word meets every other, so the two must choose each other.
        best = strongest(counts**3 / (self.target.counts[targets] + 20), most)
        return [(self.target.words[targets[n]], min(float(counts[n] / (occurrences + _UNSEEN)), 1)) for n in best]

    def _links(self, word: str, synonyms: Mapping[int, float]) -> tuple[np.ndarray, np.ndarray, float]:
        """Rows of the target with their counts, and the occurrences of the word. A rare one borrows from others."""
        own, others = self.source.row(word), {**self.source.kin(word), **synonyms}
        others.pop(-1 if own is None else own, None)
        share = _BORROWED / (sum(degree * self.source.counts[row] for row, degree in others.items()) + _BORROWED)
        by_row = {row: share * degree for row, degree in others.items()} | ({} if own is None else {own: 1.0})
        rows, weights = np.fromiter(by_row, int), np.fromiter(by_row.values(), float)
        edges, targets, counts = self._by_source
        links = ranges(edges[rows], edges[rows + 1])
        weighted = counts[links] * (weights / _COUNT_SCALE).repeat(edges[rows + 1] - edges[rows])
        return *summed(targets[links], weighted), float(weights @ self.source.counts[rows])

    @cached_property
    def _by_source(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sources, targets = self._arrays[f"links{self._side}"], self._arrays[f"links{1 - self._side}"].astype(int)
        order, edges = sources.argsort(kind="stable"), bounds(np.bincount(sources, minlength=len(self.source.counts)))
        return edges, targets[order], self._arrays["together"][order]


def directions(arrays: Arrays, languages: Sequence[str]) -> dict[tuple[str, str], Direction]:
    """By their source and target."""
    sides = [Side(arrays, side, language) for side, language in enumerate(languages)]
    return {(languages[n], languages[1 - n]): Direction(arrays, n, sides[n], sides[1 - n]) for n in (0, 1)}


def pack(
    words: Sequence[Sequence[str]], counts: Sequence[np.ndarray], links: Sequence[np.ndarray], together: np.ndarray
) -> Arrays:
    """The first three have an item for each of the two languages."""
    arrays = {"together": np.rint(together * _COUNT_SCALE).clip(max=0xFFFF).astype(np.uint16)}
    for side in (0, 1):
        arrays |= Strings.pack(f"words{side}", words[side])
        arrays[f"counts{side}"] = counts[side].astype(np.float32)
        arrays[f"links{side}"] = links[side].astype(np.min_scalar_type(len(words[side])))
    return arrays


def merged(tables: Iterable[Arrays], languages: Sequence[str]) -> Arrays:
    """As if their sentences had been counted together."""
    numbers: list[dict[str, int]] = [{}, {}]
    words: list[dict[int, str]] = [{}, {}]
    renumbered, counts, links, together = ([], []), ([], []), ([], []), []  # type: ignore[var-annotated]
    for arrays in tables:
        together.append(arrays["together"] / _COUNT_SCALE)
        for n, language in enumerate(languages):
            side = Side(arrays, n, language)
            rows = [numbers[n].setdefault(form_of(side.profile, word), len(numbers[n])) for word in side.words]
            words[n] = dict(zip(rows, side.words, strict=True)) | words[n]
            renumbered[n].append(np.array(rows, int))
            counts[n].append(side.counts)
            links[n].append(renumbered[n][-1][arrays[f"links{n}"]])
    return pack(
        [[own[row] for row in range(len(own))] for own in words],
        [np.bincount(np.concatenate(renumbered[n]), np.concatenate(counts[n])) for n in (0, 1)],
        [np.concatenate(own) for own in links],
        np.concatenate(together),
    )
