"""English words and their senses, from a table of WordNet 3.0 (see LICENSE, and scripts/make_wordnet.py)."""

import math
import re
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from raadi.concepts.network import Network
from raadi.store.arrays import Strings, map_arrays

FOLDER = Path(__file__).parent
PARTS = "nvar"  # noun, verb, adjective, adverb
PLACE, PERSON, TIME = 15, 18, 28  # the numbers of some of WordNet's lexicographer files
_ENDINGS = {
    "n": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "v": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "a": "er: est: er:e est:e",
    "r": "",
}
_OVERLAP_WEIGHT = 2.5  # of each word shared with the query, against the log of a sense's frequency


class Sense(NamedTuple):
    concept: int
    lemma: str
    part: str
    uses: int  # in WordNet's tagged texts


def key_of(word: str) -> str:
    if word.isalpha():
        return word.lower()
    return re.sub(r"[_\-\s]+", " ", re.sub("[.']", "", word.lower())).strip()


def base_forms(word: str, part: str) -> list[str]:
    """The lemmas that a regular inflection could come from, by the suffix rules of WordNet's Morphy."""
    pairs = (rule.split(":") for rule in _ENDINGS[part].split())
    return [word.removesuffix(old) + new for old, new in pairs if word.endswith(old) and not word.endswith("ss")]


class WordNet(Network):
    def __init__(self) -> None:
        arrays = map_arrays(FOLDER / "wordnet.safetensors")
        super().__init__(arrays)
        self._counts, self._parts = arrays["counts"].data, arrays["parts"].data
        self.fields, self.parents = arrays["fields"].data, arrays["parents"].data
        self.is_instance = arrays["is_instance"].data
        self._gloss_rows, self._gloss_keys = arrays["gloss_rows"].data, arrays["gloss_keys"].data
        irregular = Strings(arrays, "irregular")
        self._irregular = dict(irregular[number].split("\t") for number in reversed(range(len(irregular))))
        self.key_number = lru_cache(1 << 16)(self.key_number)  # type: ignore[method-assign]
        self.senses = lru_cache(1 << 14)(self._senses)
        self._lemmas = lru_cache(1 << 14)(lambda word: {self.key_number(sense.lemma) for sense in self.senses(word)})
        self._signature = lru_cache(1 << 12)(self._find_signature)

    def _senses(self, word: str) -> tuple[Sense, ...]:
        """The senses of a word in any inflection; for each part of speech and lemma, the most frequent first."""
        senses: list[Sense] = []
        for part in PARTS:
            for lemma in dict.fromkeys([word, *self._irregular_base(word, part), *base_forms(word, part)]):
                if len(lemma) > 2 or lemma == word or part == "v":  # "gas" is no plural of "ga"
                    senses += [
                        Sense(concept, lemma, part, self._counts[entry])
                        for entry in self.entries(lemma)
                        if PARTS[self._parts[concept := self._key_concepts[entry]]] == part
                    ]
        return tuple(senses)

    def choose(self, senses: Collection[Sense], context: Collection[str]) -> Sense:
        """Simplified Lesk (after Lesk, 1986): the sense whose signature overlaps the context most, with frequency as a
        prior.
        """
        context_keys = set().union(*map(self._lemmas, context))

        def fit(ranked: tuple[int, Sense]) -> float:
            rank, sense = ranked
            shared = len(context_keys & self._signature(sense.concept)) if context_keys and len(senses) > 1 else 0
            return math.log1p(sense.uses) - math.log1p(rank) / 2 + _OVERLAP_WEIGHT * shared

        return max(enumerate(senses), key=fit)[1]

    def depth(self, concept: int) -> int:
        """Its distance from the top of its hierarchy."""
        return 0 if self.parents[concept] < 0 else 1 + self.depth(self.parents[concept])

    def is_usual(self, concept: int, label: str) -> bool:
        """Whether a word means this concept at least a quarter as often as it means any other."""
        entries = self.entries(key_of(label))
        if len(entries) == 1:
            return self._key_concepts[entries[0]] == concept
        counts = [self._counts[entry] + 1 / rank for rank, entry in enumerate(entries, 1)]
        return any(
            self._key_concepts[entry] == concept and 4 * count >= max(counts)
            for entry, count in zip(entries, counts, strict=True)
        )

    def _find_signature(self, concept: int) -> frozenset[int | None]:
        """The words in the glosses and first labels of a concept and its nearest neighbours."""
        near = [concept, *(target for target, *_ in self.links(concept, 6))]
        words = {
            key
            for neighbour in near
            for key in self._gloss_keys[self._gloss_rows[neighbour] : self._gloss_rows[neighbour + 1]]
        }
        return frozenset(words | {self.key_number(key_of(self.labels(neighbour)[0])) for neighbour in near})

    def _irregular_base(self, word: str, part: str) -> list[str]:
        return [base] if (base := self._irregular.get(f"{part} {word}")) else []


@cache
def wordnet() -> WordNet:
    return WordNet()
