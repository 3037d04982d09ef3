"""Subjects: the words and pairs of words that a text uses far more than the rest of its archive does."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from raadi.concepts.wordnet import wordnet
from raadi.language import GENERAL, Profile, profile
from raadi.running import Running
from raadi.store.postings import stem_key
from raadi.store.snapshot import Snapshot

_PRIOR = 20_000  # words of general usage that are added to the rest of the archive, which may be empty
_WORDNET_WORDS = 400_000  # about as many as the texts had in which WordNet counted its senses
_SHORTEST, _LEAST_PAIRS = 4, 3  # letters of a word; uses of a pair
_NEAR = 1500  # characters


@dataclass
class Term:
    stems: tuple[str, ...]
    prior: float  # its share of the words in general usage
    offsets: list[int] = field(default_factory=list)
    spellings: Counter[str] = field(default_factory=Counter)
    keyness: float = 0.0  # the log of how many times commoner it is here than elsewhere

    @property
    def label(self) -> str:
        return self.spellings.most_common(1)[0][0]

    @property
    def densest(self) -> int:
        """Where the stretch begins in which it is said most."""
        offsets = np.array(self.offsets)
        return self.offsets[int((offsets.searchsorted(offsets + _NEAR) - np.arange(len(offsets))).argmax())]


def subjects_in(text: Running, snapshot: Snapshot) -> list[Term]:
    """The most distinctive first. A word that is mostly said within one pair is left to that pair."""
    terms: dict[tuple[str, ...], Term] = {}
    for stems, prior, begin, end in _candidates(text):
        term = terms.get(stems) or terms.setdefault(stems, Term(stems, prior))
        term.offsets.append(begin)
        term.spellings[text.text[begin:end]] += 1
    words = [term for term in terms.values() if len(term.stems) == 1]
    if not words:
        return []
    size = text.text.count(" ") + 1
    others = max(sum(len(shard.terms) for shard in snapshot.shards) - size, 0)
    frequencies = snapshot.frequencies("stem", np.array([stem_key(word.stems[0]) for word in words], np.uint64))
    for word, passages in zip(words, frequencies.tolist(), strict=True):
        elsewhere = (max(passages - len(word.offsets), 0) + _PRIOR * word.prior) / (others + _PRIOR)
        word.keyness = max(math.log(len(word.offsets) / size / elsewhere), 0.0)
    for pair in [term for term in terms.values() if len(term.stems) == 2 and len(term.offsets) >= _LEAST_PAIRS]:
        parts = [terms[stem,] for stem in pair.stems if (stem,) in terms]
        if bound := [part for part in parts if 2 * len(pair.offsets) > len(part.offsets)]:
            pair.keyness = max(part.keyness for part in parts)
            for part in bound:
                part.keyness = 0.0
    kept = (term for term in terms.values() if term.keyness and len(term.offsets) > 1)
    return sorted(kept, key=lambda term: -term.keyness * math.log(len(term.offsets)))


def _candidates(text: Running) -> Iterator[tuple[tuple[str, ...], float, int, int]]:
    """Stems, their prior, and their range in the text."""
    for segment, offset in zip(text.segments, text.begins, strict=False):
        language, previous = profile(segment.language or GENERAL), None
        for token in language.tokens(segment.text):
            stem, part, prior = _analysed(language, token.term)
            if part == "n":
                yield (stem,), prior, offset + token.begin, offset + token.end
                if previous and previous[0] != stem and segment.text[previous[1].end : token.begin] == " ":
                    yield (previous[0], stem), prior, offset + previous[1].begin, offset + token.end
            previous = (stem, token) if part in ("n", "a") else None


@lru_cache(1 << 16)
def _analysed(language: Profile, term: str) -> tuple[str, str, float]:
    """Its stem, usual part of speech and prior. Outside English, each content word counts as a noun."""
    stem = language.stem(term)
    if term in language.stop_words or term[0].isdigit() or (term.isascii() and len(term) < _SHORTEST):
        return stem, "", 0.0
    uses = Counter[str]()
    for sense in wordnet().senses(term) if language.code == "en" else ():
        uses[sense.part] += 4 * sense.uses + 1 + (sense.part == "n")  # where nothing was counted, it is rather a noun
    if uses:
        return stem, uses.most_common(1)[0][0], (uses.total() / 4 + 1) / _WORDNET_WORDS
    # Short words are the common ones in every language, and among those that a dictionary lacks, the fillers.
    return stem, "n" if language.code != "en" or len(term) > 6 else "", 10 ** -min(1 + len(term) / 2, 5)
