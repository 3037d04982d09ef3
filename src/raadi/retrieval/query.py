"""Parse a query, and analyse it in each language of the archive."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raadi.concepts.derived_indexes import MULTILINGUAL
from raadi.errors import UsageError
from raadi.language import GENERAL, Profile, Token, profile
from raadi.language.profile import described
from raadi.readers.text import tidy
from raadi.records import RELATIONS, Query
from raadi.store.postings import stem_keys
from raadi.store.snapshot import Snapshot

MOST_CHARACTERS, MOST_PHRASES = 10_000, 30
QUOTES = tuple('"“”„«')
_QUOTED = re.compile(r'["“”„«]([^"“”„«»]*)["“”»]')
_MINUS = re.compile(rf"(?<!\S)-(?P<minus>[^\W\d]\S*(?<![.,;?!])|{_QUOTED.pattern})|{_QUOTED.pattern}")

Weights = dict[int, float]  # by key


def parse(text: str, relation: str | None = None, without: Iterable[str] = ()) -> Query:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"a query may have at most {MOST_CHARACTERS:,} characters; this has {len(text):,}")
    typed = tidy(text)
    pieces = list(_MINUS.finditer(typed))
    excluded = tuple(dict.fromkeys(piece["minus"] for piece in pieces if piece["minus"]))
    text = _MINUS.sub(lambda piece: " " if piece["minus"] else piece[0], typed) if excluded else typed
    loose, phrases = (_QUOTED.sub(" ", text), tuple(dict.fromkeys(_QUOTED.findall(text)))) if pieces else (text, ())
    if len(phrases) + len(excluded) > MOST_PHRASES:
        raise UsageError(f"a query may have at most {MOST_PHRASES} different quotations and words with a minus")
    without = frozenset(map(str.lower, without))
    return Query(typed, text, loose, phrases, relation and relation_named(relation), without, excluded)


def unquoted(text: str) -> str:
    """With spaces in place of its quotations."""
    return _QUOTED.sub(lambda quotation: " " * len(quotation[0]), text)


def relation_named(name: str) -> str:
    if name not in RELATIONS:
        raise UsageError(f"there is no relation '{name}'; choose from {', '.join(RELATIONS)}")
    return RELATIONS[name]


def language_of(text: str, snapshot: Snapshot) -> Profile:
    """The language whose grammar reads a query: by its stop words, else its words, else the archive's commonest."""
    others = MULTILINGUAL.intersection(described()) if MULTILINGUAL & snapshot.languages.keys() else ()
    codes = dict.fromkeys(["en" if code == GENERAL else code for code in [*snapshot.languages, "en", *sorted(others)]])

    def fit(language: Profile) -> tuple[int, int]:
        terms = language.terms(text)
        held = snapshot.frequencies("stem", np.array(stem_keys(language, terms), np.uint64))
        return sum(term in language.stop_words for term in terms), int(np.count_nonzero(held))

    return max(map(profile, codes), key=fit) if len(codes) > 1 else profile("en")


def stems_by_language(snapshot: Snapshot, text: str) -> dict[str, list[int]]:
    return {code: terms.stems for code, terms in terms_by_language(text, snapshot).items()}


@dataclass(frozen=True)
class Terms:
    """A query as one language reads it."""

    profile: Profile
    all: list[str]
    content: list[str]  # without stop words, unless there is nothing else
    asked_in: Profile | None = None  # the query's language, if it is known to be another

    @cached_property
    def stems(self) -> list[int]:
        return stem_keys(self.profile, self.content)

    @property
    def stem_weights(self) -> Weights:
        weights: Weights = {}
        for stem in self.stems:
            weights[stem] = weights.get(stem, 0) + 1
        return weights


def terms_by_language(text: str, snapshot: Snapshot) -> dict[str, Terms]:
    return terms_in(text, snapshot.languages)


def terms_in(text: str, languages: Iterable[str]) -> dict[str, Terms]:
    tokens = {code: profile(code).tokens(text) for code in languages}
    stops = {code: _stop_words(own, profile(code)) for code, own in tokens.items()}
    # The query is in the language with most stop words in it. They mean nothing in the others either.
    shared = max(stops.values(), key=len, default=set[int]())
    analysed = {}
    for code, own in tokens.items():
        terms = [token.term for token in own]
        content = [token.term for token in own if token.begin not in shared and token.begin not in stops[code]]
        analysed[code] = Terms(profile(code), terms, content or terms)
    return analysed


def content_tokens(text: str, language: Profile) -> list[Token]:
    return [token for token in language.tokens(text) if token.term not in language.stop_words]


def _stop_words(tokens: list[Token], language: Profile) -> set[int]:
    """Where they begin."""
    return {token.begin for token in tokens if token.term in language.stop_words}
