"""Carry a query into the archive's other languages: each of its words becomes the stems that may translate it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from raadi.concepts.grammar import blank
from raadi.concepts.wordnet import wordnet
from raadi.language import Profile, Token, profile
from raadi.language.spelling import WORD
from raadi.records import Concept
from raadi.retrieval.calibration import LOOKUP
from raadi.retrieval.expansion import Seed, linked
from raadi.retrieval.query import Terms, content_tokens
from raadi.retrieval.variants import is_word
from raadi.store.postings import stem_key, stem_keys
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot
from raadi.translation.available import tables
from raadi.translation.features import Features, features_in, strongest, summed
from raadi.translation.table import Direction, Odds, Side

_MOST_WORDS, _MOST_STEMS = 24, 64  # of a query, that are translated; and for each of them
_LEAST = 0.002  # probability of a translation
LIKELY = 0.1  # and of one that is listed, or marked in a hit
_MOST_VOTE = 3.0  # log odds that one word gives for a language. A query with this much in all is plainly in it.
_STOP_SHARE = 0.003  # of text that a stop word makes up at least; a word list has no counts of them
_WELL_KNOWN = 20  # occurrences in a table from which a word needs no synonyms
_KNOWN = 3  # and from which its own spelling is no match in the other language, unless the table says so
_MOST_SYNONYMS, _MOST_LINKED = 8, 30
_SAME_SPELLING = 0.1  # the probability with which it must say so
_LEAD = 2  # known words by which a query is in one language and not another, where there is no table
_EQUIVALENT = 0.25  # the probability that a translation needs, to be ruled out or asked for in place of another


class _Vocabulary(NamedTuple):
    """A shard's."""

    features: Features
    by_owner: np.ndarray  # for each owner of features, its occurrences
    rows: np.ndarray  # and its stem
    by_stem: np.ndarray  # occurrences, with a zero at the end for a stem that it lacks


_vocabularies = WeakKeyDictionary[Shard, _Vocabulary]()


class Crossing(NamedTuple):
    table: Direction
    is_sure: bool  # otherwise the query may as well be in the target language, as "war" may be in Somali


class Translation(NamedTuple):
    """Of one of the query's words, into one language."""

    word: str  # as it was typed
    term: str  # as the target language folds it
    language: str
    stems: np.ndarray  # that the archive holds, the likeliest first
    probabilities: np.ndarray
    likeliest: tuple[str, float] | None  # the table's own word, whether or not the archive holds it


def crossings(snapshot: Snapshot, text: str) -> dict[str, Crossing]:
    """For each of the archive's languages that the query seems not to be in, the table that leads to it."""
    best: dict[str, tuple[float, Direction]] = {}
    is_native = cache(lambda code: _is_plainly_in(profile(code), text))
    for (_, target), table in tables(snapshot).items():
        if target in snapshot.languages and not is_native(target):
            best[target] = max(best.get(target, (0, table)), (_vote(snapshot, table, text), table), key=lambda x: x[0])
    return {target: Crossing(table, vote >= _MOST_VOTE) for target, (vote, table) in best.items() if vote > 0}


def translations(
    snapshot: Snapshot, table: Direction, text: str, senses: Mapping[int, int | None], without: frozenset[str]
) -> Iterator[Translation]:
    """`senses` are WordNet's, by where each word begins."""
    target, tokens = table.target.profile, content_tokens(text, table.source.profile)
    unwanted = [stem_key(target.stem(term)) for label in without for term in target.terms(label)]
    for term, begin, end in islice({token.term: token for token in tokens}.values(), _MOST_WORDS):
        if not term[0].isdigit():
            seed = Seed(text[begin:end], senses.get(begin))
            stems, probabilities = _held(snapshot, target, table.odds(term, _synonyms(snapshot, table, term, seed)))
            kept = ~np.isin(stems, np.array(unwanted, np.uint64)) if unwanted else slice(None)
            folded, likeliest = next(iter(target.terms(seed.text)), term), next(iter(table.likeliest(term)), None)
            yield Translation(seed.text, folded, target.code, stems[kept], probabilities[kept], likeliest)


def untranslated(table: Direction, text: str, translated: Iterable[Translation]) -> Terms:
    """The words that may be written the same in the other language: names, numbers and loans. "Dad" is not one."""
    source, target = table.source, table.target.profile
    same = {
        own.word
        for own in translated
        if own.probabilities[own.stems == stem_key(target.stem(own.term))].sum() >= _SAME_SPELLING
    }

    content = content_tokens(text, source.profile)

    def is_kept(token: Token) -> bool:
        written = text[token.begin : token.end]
        # The first word's capital, and those of a headline, say less.
        is_plain_capital = bool(token.begin) and not text.istitle()
        is_name = written[0].isupper() and (is_plain_capital or len(content) <= LOOKUP)
        return is_name or written in same or token.term[0].isdigit() or source.count(token.term) < _KNOWN

    kept = {token[1:] for token in content if is_kept(token)}
    rest = blank(text, [token[1:] for token in source.profile.tokens(text) if token[1:] not in kept])
    numbers = {token[1:]: token.term for token in source.profile.tokens(rest) if token.term[0].isdigit()}
    terms = [*target.terms(blank(rest, list(numbers))), *numbers.values()]
    terms = [term for term in terms if term not in target.stop_words]
    return Terms(target, terms, terms, source.profile)


def equivalents(snapshot: Snapshot, language: str, concepts: Iterable[Concept]) -> list[Concept]:
    """The same concepts by their likely names in the archive's other languages."""
    concepts = [concept for concept in concepts if concept.label.isalpha()]
    return [
        concept._replace(label=word, degree=round(concept.degree * probability, 2), source="lexicon")
        for (source, target), table in tables(snapshot).items()
        if source == language and target in snapshot.languages
        for concept in concepts
        for term in table.source.profile.terms(concept.label)
        for word, probability in table.likeliest(term, 3)
        if probability >= _EQUIVALENT and word not in table.target.profile.stop_words
    ]


def translations_of(snapshot: Snapshot, term: str) -> Iterator[Concept]:
    """Those that the archive holds."""
    for table, _ in crossings(snapshot, term).values():
        yield from as_concepts(snapshot, translations(snapshot, table, term, {}, frozenset()))


def as_concepts(snapshot: Snapshot, translated: Iterable[Translation]) -> Iterator[Concept]:
    for own in translated:
        likely = own.probabilities >= LIKELY
        for label, probability in zip(snapshot.words(own.stems[likely]), own.probabilities[likely], strict=True):
            yield Concept(label, "P", round(float(probability), 2), "lexicon", own.word)


def is_rather_in(snapshot: Snapshot, text: str, language: Profile, other: Profile) -> bool:
    """For two languages with no table: whether a text has clearly more known words of the first."""

    def known(own: Profile) -> int:
        held = (
            is_word(own, term) or snapshot.frequency(stem_key(own.stem(term)), own.code) for term in own.terms(text)
        )
        return sum(map(bool, held))

    return known(language) >= known(other) + _LEAD


def _is_plainly_in(language: Profile, text: str) -> bool:
    """So that most queries of an English archive load no table."""
    terms = language.terms(text)
    known = sum(term.isupper() or (len(term) > 2 and is_word(language, term)) for term in terms)
    return language.code == "en" and 2 * known > len(terms)


def _vote(snapshot: Snapshot, table: Direction, text: str) -> float:
    """The log odds that a text is in the table's source language and not in its target."""
    words, language = WORD.findall(text)[: 2 * _MOST_WORDS], table.target.profile
    if not any(sources := [_share(table.source, word) for word in words]):
        return 0.0
    total, floor = 0.0, math.exp(-_MOST_VOTE) / 2 / max(table.source.total, table.target.total)
    for word, source in zip(words, sources, strict=True):
        is_held = all(snapshot.frequency(key, language.code) for key in stem_keys(language, language.terms(word)))
        target = max(_share(table.target, word), is_held / table.target.total)
        total += min(max(math.log((source + floor) / (target + floor)), -_MOST_VOTE), _MOST_VOTE)
    return total


def _share(side: Side, word: str) -> float:
    """Of the language's text that this word makes up."""
    term = next(iter(side.profile.terms(word)), word)
    return (side.count(term) + is_word(side.profile, term)) / side.total + _STOP_SHARE * (
        term in side.profile.stop_words
    )


def _synonyms(snapshot: Snapshot, table: Direction, term: str, seed: Seed) -> dict[int, float]:
    """Rows of the table, with their degrees, for a word that it seldom or never saw."""
    source, found = table.source, dict[int, float]()
    if source.count(term) >= _WELL_KNOWN:
        return found
    senses = wordnet().senses(term) if source.profile.code == "en" else ()
    if seed.sense is None and senses:
        seed = seed._replace(sense=max(senses, key=lambda sense: sense.uses).concept)
    related = (c for c in linked(snapshot, seed) if c.relation != "N" and c.source != "archive" and c.label.isalpha())
    lemmas = ((sense.lemma, 1.0) for sense in senses if sense.concept == seed.sense)
    for label, degree in (*lemmas, *((c.label.lower(), c.degree) for c in islice(related, _MOST_LINKED))):
        if len(found) < _MOST_SYNONYMS and (row := source.row(label)) is not None:
            found.setdefault(row, degree**2)
    return found


def _held(snapshot: Snapshot, language: Profile, odds: Odds) -> tuple[np.ndarray, np.ndarray]:
    """The archive's stems that have these features. A stem's probability is the mean over its occurrences."""
    # With a stemmer, one stem stands for all the forms that share the source word's probability.
    values = odds.backward if language.has_roots else np.maximum(odds.backward, odds.forward)
    shards, stems, expected = [shard for shard, _ in snapshot.in_language(language.code)], [], []
    for shard in shards:
        features, by_owner, rows, _ = _vocabulary(shard)
        owners, own = features.shares(odds.keys, values)
        owners, own = owners[own >= _LEAST], own[own >= _LEAST]
        stems.append(shard.postings["stem"].keys[rows[owners]])
        expected.append(own * by_owner[owners])
    keys, totals = summed(np.concatenate(stems), np.concatenate(expected))
    probabilities = totals / sum(_vocabulary(shard).by_stem[shard.postings["stem"].rows(keys)] for shard in shards)
    best = strongest(probabilities, _MOST_STEMS)
    return keys[best], probabilities[best].clip(max=1)


def _vocabulary(shard: Shard) -> _Vocabulary:
    if shard not in _vocabularies:
        by_term, size = np.bincount(shard.terms), len(shard.is_stop)
        by_stem = np.bincount(shard.stems, by_term, size + 1)
        by_owner, rows = (by_term, shard.stems) if shard.profile.has_roots else (by_stem, np.arange(size))
        _vocabularies[shard] = _Vocabulary(features_in(shard), by_owner, rows, by_stem)
    return _vocabularies[shard]
