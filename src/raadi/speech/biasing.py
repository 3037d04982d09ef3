"""Contextual biasing by rescoring: write a phrase of the user's vocabulary where the sound allows it.

A hypothesis is searched for words that resemble a phrase, and the recogniser then weighs the two. So a phrase is
never written where nothing like it was heard.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from raadi.anchoring import letters
from raadi.language import profile
from raadi.records import Segment, Word

_MIN_SIMILARITY = 0.7  # the mean of the spellings' and of the phonetic keys'
_MIN_LETTERS = 4
_EXTRA_WORDS = 2  # that a recogniser may cut a name into
_CANDIDATES = 2  # for each run of words
_MOST_WEIGHED = 24  # candidates in one window, so that a long vocabulary takes bounded time
_MAX_BONUS_LETTERS = 10
_DOUBTFUL = 0.5  # the probability below which a word gives way to a phrase that sounds the same
_ENDING = re.compile(r"(['’]s)?\W*$")  # what stays after a word that is respelled

# The log-prob of a text in the place of a run of words; or, for None, of those words.
LogProb = Callable[[int, int, str | None], float]


class Candidate(NamedTuple):
    similarity: float
    first: int  # word of the hypothesis
    end: int
    phrase: str
    is_homophone: bool


class Vocabulary:
    def __init__(self, phrases: Sequence[str]) -> None:
        self._phrases = [phrase for phrase in phrases if len(letters(phrase)) >= _MIN_LETTERS]
        self._spellings = list(map(letters, self._phrases))
        self._keys = list(map(_phonetic_key, self._spellings))
        self._known = {letters(word) for phrase in self._phrases for word in phrase.split()}
        self._longest = max((len(phrase.split()) for phrase in self._phrases), default=0) + _EXTRA_WORDS

    def respell(
        self, words: Sequence[Word], log_prob: LogProb, letter_bonus: float = 0.6, certain: float = 0.9
    ) -> list[Word]:
        """A phrase may be less likely than what was heard by `letter_bonus` nats a letter, and still be written.

        Words more probable than `certain` are not questioned.
        """
        stems, log_prob = [_ENDING.sub("", word.text, count=1) for word in words], cache(log_prob)
        margins = []
        doubted = (c for c in self._candidates(stems) if _least_probability(words[c.first : c.end]) <= certain)
        for _, first, end, phrase, is_homophone in nlargest(_MOST_WEIGHED, doubted):
            bonus = letter_bonus * min(len(letters(phrase)), _MAX_BONUS_LETTERS)
            capitalised = [phrase[0].upper() + phrase[1:]] if stems[first][1:2].isupper() else []
            for form in {phrase, *capitalised}:
                text = form + words[end - 1].text[len(stems[end - 1]) :]
                margin = log_prob(first, end, text) + bonus - log_prob(first, end, None)
                if is_homophone and _least_probability(words[first:end]) < _DOUBTFUL:
                    # A foreign spelling is unlikely to the recogniser however well it fits the sound.
                    margin = max(margin, 1 / (1 + abs(margin)))
                margins.append((margin, first, end, text))
        written = [[word] for word in words]
        for margin, first, end, text in sorted((entry for entry in margins if entry[0] > 0), reverse=True):
            if written[first:end] == [[word] for word in words[first:end]]:
                confidence = round(1 / (1 + math.exp(-margin / 2)), 3)
                timed = Segment(text, words[first].start, words[end - 1].end).timed_words
                written[first:end] = [
                    [word._replace(probability=confidence) for word in timed],
                    *[[]] * (end - first - 1),
                ]
        return [word for run in written for word in run]

    def _candidates(self, words: Sequence[str]) -> Iterator[Candidate]:
        """Runs of words, each with a phrase that is spelled and sounds much like it."""
        spelled = list(map(letters, words))
        runs = {
            (first, end): spelling
            for first in range(len(words))
            for end in range(first + 1, min(first + self._longest, len(words)) + 1)
            if len(spelling := "".join(spelled[first:end])) >= _MIN_LETTERS - 1
            and not self._known.issuperset(spelled[first:end])
        }
        if not runs or not self._phrases:
            return
        by_spelling = cdist(list(runs.values()), self._spellings, scorer=Indel.normalized_similarity)
        by_sound = cdist(list(map(_phonetic_key, runs.values())), self._keys, scorer=Indel.normalized_similarity)
        for (first, end), spelled_alike, sounds_alike in zip(runs, by_spelling, by_sound, strict=True):
            similarities = (spelled_alike + sounds_alike) / 2
            close = np.flatnonzero(similarities >= _MIN_SIMILARITY)
            for number in close[np.argsort(-similarities[close], kind="stable")[:_CANDIDATES]]:
                is_homophone = sounds_alike[number] == 1 and spelled_alike[number] >= _MIN_SIMILARITY
                yield Candidate(similarities[number], first, end, self._phrases[number], is_homophone)


compiled = lru_cache(2)(Vocabulary)


def _least_probability(words: Sequence[Word]) -> float:
    return min(word.probability for word in words)


def _phonetic_key(spelling: str) -> bytes:
    """By English rules in any language: both sides go through the same ones."""
    return profile("en").phonetic_key(spelling) if spelling.isalpha() else spelling.encode()
