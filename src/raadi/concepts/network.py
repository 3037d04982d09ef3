"""A fuzzy concept network: which concepts are related, in what way, and to what degree.

Onifade and Ibitoye give four relations and two matrices, but no rule for composing links. Ours is that P composes with
any relation and gives that relation, G composes with G, S composes with S, and nothing else composes.
"""

import operator
import zlib
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from raadi.store.arrays import Strings, bounds

DEPTH = 2  # links in a path: a third adds mostly noise
_WIDTH = 12  # strongest links followed from a concept that was itself reached by a link
_MIN_DEGREE = 0.1
_FADE = 0.9  # of a degree, with each further level of a hierarchy


class Relation(IntEnum):
    P = 0  # positive association: related
    N = 1  # negative association: opposite
    G = 2  # generalisation: broader
    S = 3  # specialisation: narrower

    @property
    def inverse(self) -> Relation:
        return {Relation.G: Relation.S, Relation.S: Relation.G}.get(self, self)


class Link(NamedTuple):
    source: int
    target: int
    relation: Relation
    degree: float


# How the degrees along a path combine; of several paths, the best counts.
COMPOSITIONS: dict[str, Callable[[float, float], float]] = {"max-product": operator.mul, "max-min": min}
_RELATIONS = tuple(Relation)
_COMPOSED_RELATION = {
    **{pair: relation for relation in Relation for pair in ((Relation.P, relation), (relation, Relation.P))},
    (Relation.G, Relation.G): Relation.G,
    (Relation.S, Relation.S): Relation.S,
}


def key_of_stems(stems: Iterable[int]) -> str:
    """The look-up key of a label in the co-occurrence network and in users' thesauri."""
    return " ".join(f"{stem:x}" for stem in stems)


def _hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


class Network:
    """The relation and relevance matrices share one CSR layout: a row for each concept, strongest links first."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._rows, self._columns = arrays["rows"].data, arrays["columns"].data
        self._relations, self._relevances = arrays["relations"].data, arrays["relevances"].data
        self._labels = Strings(arrays, "labels")
        self._keys, self._key_rows = Strings(arrays, "keys"), arrays["key_rows"].data
        self._key_concepts = arrays["key_concepts"].data
        self._hashes, self._hashed_keys = arrays["hashes"].data, arrays["hashed_keys"].data  # quicker than the keys

    def key_number(self, key: str) -> int | None:
        place = bisect_left(self._hashes, hashed := _hash(key))
        while place < len(self._hashes) and self._hashes[place] == hashed:
            if self._keys[self._hashed_keys[place]] == key:
                return self._hashed_keys[place]
            place += 1
        return None

    def entries(self, key: str) -> range:
        number = self.key_number(key)
        return range(0) if number is None else range(self._key_rows[number], self._key_rows[number + 1])

    def concepts(self, key: str) -> list[int]:
        """The concepts that a word can mean."""
        return [self._key_concepts[entry] for entry in self.entries(key)]

    def labels(self, concept: int) -> list[str]:
        """The words for a concept, the usual one first."""
        return self._labels[concept].split("\n")

    def links(self, concept: int, most: int | None = None) -> list[tuple[int, Relation, float]]:
        return [
            (self._columns[entry], _RELATIONS[self._relations[entry]], self._relevances[entry] / 255)
            for entry in range(self._rows[concept], self._rows[concept + 1])[:most]
        ]

    def reach(
        self, concept: int, composition: str = "max-product", depth: int = DEPTH
    ) -> dict[int, tuple[Relation, float]]:
        """Each concept within `depth` links, by its best path. A concept is related to itself by P at degree 1."""
        combine = COMPOSITIONS[composition]
        reached = frontier = {concept: (Relation.P, 1.0)}
        for step in range(depth):
            sources, frontier = list(frontier.items()), {}
            for source, (so_far, degree) in sources:
                for target, relation, strength in self.links(source, _WIDTH if step else None):
                    joined, combined = _COMPOSED_RELATION.get((so_far, relation)), combine(degree, strength)
                    if joined is not None and combined > max(reached.get(target, (0, 0))[1], _MIN_DEGREE):
                        reached[target] = frontier[target] = (joined, combined)
        return reached

    def closure(self, concept: int, relation: Relation) -> dict[int, float]:
        """All that is broader, or narrower, at any depth. The degree is the first link's, and fades with depth."""
        reached, sources = {concept: 1.0}, deque([concept])
        found: dict[int, float] = {}
        while sources:
            for target, own, strength in self.links(source := sources.popleft()):
                is_synonym = own is Relation.P and strength == 1
                if target not in reached and (own is relation or is_synonym):
                    is_found = source in found
                    reached[target] = reached[source] * (1 if is_synonym else _FADE if is_found else strength)
                    found |= {target: reached[target]} if is_found or not is_synonym else {}
                    sources.append(target)
        return found

    @staticmethod
    def pack(
        labels: Sequence[Sequence[str]], keys: Mapping[str, Sequence[int]], links: Iterable[Link] | np.ndarray
    ) -> dict[str, np.ndarray]:
        table = np.array(links if isinstance(links, np.ndarray) else list(links), float).reshape(-1, 4)
        sources, targets, relations, degrees = table[np.lexsort((table[:, 1], -table[:, 3], table[:, 0]))].T
        ordered = sorted(keys)
        hashes = np.array(list(map(_hash, ordered)), np.uint32)
        return {
            "rows": bounds(np.bincount(sources.astype(int), minlength=len(labels))),
            "columns": targets.astype(np.int32),
            "relations": relations.astype(np.uint8),
            "relevances": np.rint(255 * degrees).astype(np.uint8),
            **Strings.pack("labels", map("\n".join, labels)),
            **Strings.pack("keys", ordered),
            "hashes": np.sort(hashes),
            "hashed_keys": hashes.argsort(kind="stable").astype(np.int32),
            "key_rows": bounds([len(keys[key]) for key in ordered]),
            "key_concepts": np.array([concept for key in ordered for concept in keys[key]], np.int32),
        }
