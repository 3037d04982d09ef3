"""Split words into roots: the syllable-like subword units V, CV, VC and CVC of Nimaan et al."""

from collections.abc import Sequence
from functools import cache

import regex
from anyascii import anyascii

_SHAPES = regex.compile("C?VC?|C")  # a consonant left over by a loanword's cluster stands alone


class Splitter:
    def __init__(self, digraphs: Sequence[str]) -> None:
        self._letters = regex.compile("|".join([*(rf"{regex.escape(digraph)}\p{{M}}*" for digraph in digraphs), r"\X"]))

    def __call__(self, word: str) -> tuple[str, ...]:
        """Greedy longest match from the left. A long vowel or a digraph counts as one phone."""
        phones, shape, last_vowel = list[str](), "", ""
        for letter in self._letters.findall(word):
            vowel = _vowel(letter)
            if vowel and vowel == last_vowel:
                phones[-1], last_vowel = phones[-1] + letter, ""
            else:
                phones.append(letter)
                shape += "V" if vowel else "C"
                last_vowel = vowel
        return tuple("".join(phones[slice(*root.span())]) for root in _SHAPES.finditer(shape))


@cache
def _vowel(letter: str) -> str:
    """The ASCII vowel that a letter's transliteration ends in, ignoring tone marks; "" for a consonant."""
    last = anyascii(letter).lower()[-1:]
    return last if last in tuple("aeiou") else ""
