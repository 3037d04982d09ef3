"""The channel that lets a word which sounds like a query term stand in for it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from raadi.retrieval.analysis import Analysis
from raadi.retrieval.bm25 import idf
from raadi.retrieval.calibration import probability
from raadi.retrieval.evidence import Evidence, Occurrences
from raadi.retrieval.phonetic_scoring import confidence_of, search_shards, sound_of
from raadi.retrieval.query import Terms
from raadi.retrieval.scope import Scope
from raadi.retrieval.spans import Spans
from raadi.retrieval.variants import is_word
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

_LEAST = 0.66  # similarity below which a word is no evidence
_SURE, _SLACK = 0.85, 0.3  # mean confidence below which that is lowered, and by what share of the shortfall
_STEEPNESS = 3.5  # with which the worth of a match falls
_MOST_TRUST = 5  # terms of a query up to which a faint match gains, since the other terms vouch for its passage
_CERTAIN = 0.6  # share of that worth which is lost where the recogniser had no doubt
_PRESENT = 0.14  # added for a term that the archive holds, since the recogniser evidently knows it
_MOST_TERMS = 4  # of a query, the rarest first: those are the ones that recognisers get wrong
_COMMON, _OFTEN = 0.02, 40  # share of passages above which a term is not listened for; passages, among other terms
_VARIANT = 0.5  # how much of its score a passage loses for holding only another form of a lone term
_EXACT = 1.5  # and how much it wins back as that form sounds more like the term


class Candidates(NamedTuple):
    """For one term, in one shard."""

    shard: Shard
    part: slice
    spans: Spans  # scored by similarity
    features: np.ndarray  # of each span, for its chance of being the term


class Sought(NamedTuple):
    terms: list[str]
    stem: int
    frequency: float  # passages that hold it


def phonetic(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    scores, found, length = np.zeros(snapshot.size, np.float32), [], analysis.length
    for terms in analysis.terms.values():
        is_alone = len(terms.content) == 1 and (not terms.asked_in or length == 1)
        for sought in sought_in(snapshot, terms):
            by_shard = list(candidates(snapshot, terms, sought, scope))
            by_span = [strengths(own.shard, own.spans) for own in by_shard]
            # Many good matches show that the term's sound is common, and worth as little as a common word.
            likely = np.clip(sum(own.sum() for own in by_span), sought.frequency, snapshot.passages)
            weight = float(idf(snapshot, likely))
            for (shard, part, spans, features), strength in zip(by_shard, by_span, strict=True):
                best = np.zeros(len(shard), np.float32)
                np.maximum.at(best, shard.passages_of(spans.firsts), 1 - (1 - strength) ** min(length, _MOST_TRUST))
                holders = shard.postings["stem"].holders(sought.stem)
                best[holders] = _EXACT * best[holders] - _VARIANT if is_alone else 0
                scores[part] += weight * best
                chances = probability("phonetic", features)
                found.append(Occurrences(shard, spans._replace(scores=chances), "sound", tuple(sought.terms)))
    return Evidence(scores, tuple(found), scores > 0)


def candidates(snapshot: Snapshot, terms: Terms, sought: Sought, scope: Scope) -> Iterator[Candidates]:
    shards = snapshot.in_language(terms.profile.code)
    # The worse the recogniser knew the language, the less alike a word may have come out.
    slack = _SLACK * max(_SURE - min((shard.confidence for shard, _ in shards), default=1), 0)
    least = _LEAST - slack + _PRESENT * (sought.frequency > 1)
    # A word of the query's own language is spelled by its rules: the c of Chicago is not Somali's.
    spelling = (
        terms.asked_in if terms.asked_in and all(is_word(terms.asked_in, term) for term in sought.terms) else None
    )
    by_shard = search_shards([shard for shard, _ in shards], sought.terms, least, 4 if slack else 5, spelling)
    best = max((spans.scores.max(initial=0) for spans in by_shard), default=0)
    length = np.log(max(len(sound_of(terms.profile, sought.terms)), 1))
    for (shard, part), spans in zip(shards, by_shard, strict=True):
        if len((spans := spans.where(scope.owns(shard, spans.firsts))).firsts):
            sure, ones = confidence_of(shard, spans.firsts, spans.lasts), np.ones(len(spans.firsts))
            columns = spans.scores + slack, sure, best - spans.scores, length * ones, (sought.frequency > 0) * ones
            yield Candidates(shard, part, spans, np.column_stack(columns))


def strengths(shard: Shard, spans: Spans) -> np.ndarray:
    """From 0 to 1. Another word that the recogniser was sure of is seldom the term, however alike."""
    sure = confidence_of(shard, spans.firsts, spans.lasts) ** 2 if shard.confidence < 1 else 0
    return (2 * spans.scores - 1).clip(min=0) ** _STEEPNESS * (1 - _CERTAIN * sure * (spans.scores < 1))


def sought_in(snapshot: Snapshot, terms: Terms) -> list[Sought]:
    frequencies = snapshot.frequencies("stem", np.array(terms.stems, np.uint64)).tolist()
    distinct = dict(zip(terms.content, zip(terms.stems, frequencies, strict=True), strict=True))
    most = max(_COMMON * snapshot.passages, 20)
    # A word that the archive holds often was mostly heard rightly, and among other words the rest matter little.
    most = most if len(terms.content) == 1 else min(most, _OFTEN)
    rare = [
        Sought([term], stem, frequency)
        for term, (stem, frequency) in distinct.items()
        if frequency <= most and term not in terms.profile.stop_words and not term.isupper()
    ]
    sought = sorted(rare, key=lambda term: term.frequency)[:_MOST_TERMS]
    if 1 < len(terms.all) <= 3 and rare and not terms.asked_in:  # one name may be typed as two words
        sought.append(Sought(terms.all, 0, max(term.frequency for term in rare)))
    return sought
