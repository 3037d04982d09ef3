"""Names: runs of words that have capitals where no sentence begins, with their spellings grouped by sound."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from raadi.language import Profile, profile
from raadi.retrieval.variants import is_variant
from raadi.sentences import is_abbreviation
from raadi.store.postings import stem_keys
from raadi.store.snapshot import Snapshot

_WORD = r"\p{Lu}[\p{L}\p{M}]*(?:['’-][\p{L}\p{M}]+)*"
_RUN = regex.compile(rf"(?<![\w'’-]){_WORD}(?: {_WORD})*(?!\w)")
_POSSESSIVE = regex.compile(r"['’]s$")
_CLITIC = regex.compile(r"['’]\p{Ll}.*")
_PUNCTUATION = ".,;:!?\"“”'’()[]-…"
_MOST_WORDS = 4
_SHORTEST_KEY, _LETTERS_TO_AN_EDIT = 4, 6  # sounds of a name that may have other spellings, and for each that differs


class Text(NamedTuple):
    text: str
    language: str
    source: int


@dataclass
class Found:
    """One name."""

    language: str
    first: tuple[int, int]  # the source of its first place, and the offset in that text
    spellings: Counter[str] = field(default_factory=Counter)
    sources: set[int] = field(default_factory=set)

    @property
    def label(self) -> str:
        return self.spellings.most_common(1)[0][0]

    @property
    def count(self) -> int:
        return self.spellings.total()

    def distinction(self, snapshot: Snapshot) -> float:
        """TF-IDF, by its rarest word."""
        language = profile(self.language)
        passages = snapshot.frequencies("stem", np.array(stem_keys(language, language.terms(self.label)), np.uint64))
        return math.sqrt(self.count) * math.log(2 + snapshot.passages / max(min(passages, default=1), 1))


def names_in(texts: Sequence[Text]) -> list[Found]:
    """The commonest first."""
    runs = [(text, *run) for text in texts for run in _runs(text.text)]
    within = Counter(word for _, words, _, is_initial in runs for word in words[is_initial:])
    lower = Counter[str]()
    for word, count in Counter(word for text in texts for word in text.text.split() if word.islower()).items():
        lower[word.strip(_PUNCTUATION)] += count

    def is_name(word: str) -> bool:
        return within[word] > lower[word.lower()]

    names: dict[str, Found] = {}
    for text, words, offset, is_initial in runs:
        language = profile(text.language)
        while words and (_is_function_word(language, words[0]) or (is_initial and not is_name(words[0]))):
            words, offset, is_initial = words[1:], offset + len(words[0]) + 1, False
        words = words[: next((n for n, word in enumerate(words) if _is_function_word(language, word)), len(words))]
        if 1 < len(words) <= _MOST_WORDS or (len(words) == 1 and len(words[0]) > 1 and is_name(words[0])):
            name = names.setdefault(spelling := " ".join(words), Found(text.language, (text.source, offset)))
            name.spellings[spelling] += 1
            name.sources.add(text.source)
    return _grouped(sorted(names.values(), key=lambda name: -name.count))


def _runs(text: str) -> Iterator[tuple[list[str], int, bool]]:
    """Each with its offset, and whether it may begin a sentence."""
    if text.isupper():
        return
    for run in _RUN.finditer(text):
        previous = text[max(run.start() - 8, 0) : run.start()].rpartition(" ")
        word = "" if previous[2] else previous[0].rpartition(" ")[2]
        is_within = word[-1:].isalnum() or word.endswith((",", ";")) or (len(word) > 2 and is_abbreviation(word))
        yield _POSSESSIVE.sub("", run[0]).split(), run.start(), not is_within


def _is_function_word(language: Profile, word: str) -> bool:
    return is_abbreviation(f"{word}.") or language.stop_words.issuperset(language.terms(_CLITIC.sub("", word)))


def _grouped(names: Iterable[Found]) -> list[Found]:
    """Each joins the commonest that sounds the same, or nearly, and that a person may have meant by it."""
    groups, by_opening = list[Found](), dict[bytes, tuple[list[bytes], list[Found]]]()
    for name in names:
        language = profile(name.language)
        terms = language.terms(name.label)
        key = b"".join(map(language.phonetic_key, terms))
        keys, heads = by_opening.setdefault(key[:1], ([], []))
        edits = len(key) // _LETTERS_TO_AN_EDIT
        near = process.extract(key, keys, scorer=Levenshtein.distance, score_cutoff=edits, limit=5)
        alike = (heads[place] for *_, place in near if len(key) >= _SHORTEST_KEY)
        if head := next((own for own in alike if is_variant(language, language.terms(own.label), terms)), None):
            head.spellings += name.spellings
            head.sources |= name.sources
            head.first = min(head.first, name.first)
        else:
            groups.append(name)
            keys.append(key)
            heads.append(name)
    return groups
