"""The channel that matches a query's translations: a probabilistic structured query (Darwish and Oard, 2003).

A passage's count of a query word is the sum of the probabilities with which its own words translate it. The score is
query likelihood, which ranked better than BM25 on those counts, and is on the same scale.
"""

from collections.abc import Iterator
from heapq import nlargest

import numpy as np

from raadi.retrieval.analysis import Analysis
from raadi.retrieval.crossing import Translation
from raadi.retrieval.evidence import Evidence, Occurrences
from raadi.retrieval.phonetic_match import Sought, candidates, strengths
from raadi.retrieval.scope import Scope
from raadi.store.arrays import ranges
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

_PASSAGE_ODDS = 2.0  # of a word coming from its passage, against the language at large
_STEEPNESS = 2  # a faint likeness to a word that is itself a guess is mostly chance
_LIKELY = 0.02  # the count from which a passage is a hit
_MOST_HEARD, _LEAST_HEARD, _SHORTEST = 3, 0.2, 5  # translations that are sought by sound; their probability and letters


def translation(snapshot: Snapshot, analysis: Analysis, scope: Scope) -> Evidence:
    scores, matched, found = np.zeros(snapshot.size, np.float32), np.zeros(snapshot.size, bool), list[Occurrences]()
    listened_for = _listened_for(snapshot, analysis)
    for place, own in enumerate(analysis.translations):
        counts = np.zeros(snapshot.size, np.float32)
        for shard, part in snapshot.in_language(own.language):
            _count(shard, own, scope, counts[part])
        for part, passages, chances, occurrences in (
            _heard(snapshot, analysis, own, scope) if place in listened_for else ()
        ):
            np.maximum.at(counts[part], passages, chances)
            found.append(occurrences)
        holders = np.flatnonzero((counts > 0) & snapshot.live)
        counts = counts[holders]
        expected = (counts.sum() + 1) / snapshot.passages
        scores[holders] += np.log1p(_PASSAGE_ODDS * counts / snapshot.relative_lengths[holders] / expected)
        matched[holders[counts >= _LIKELY]] = True
    return Evidence(scores, tuple(found), matched)


def _count(shard: Shard, own: Translation, scope: Scope, counts: np.ndarray) -> None:
    postings = shard.postings["stem"]
    rows = postings.rows(own.stems)
    begins, ends = postings.bounds[rows[rows >= 0]], postings.bounds[rows[rows >= 0] + 1]
    places = ranges(begins, ends)
    passages, weights = postings.entries[places], own.probabilities[rows >= 0].repeat(ends - begins).astype("f")
    if not scope.turns:
        np.add.at(counts, passages, weights * postings.counts[places])
        return
    tokens = shard.tokens_of(np.unique(passages))
    by_row = np.zeros(len(postings.keys) + 1, np.float32)
    by_row[rows] = own.probabilities
    np.add.at(counts, shard.passages_of(tokens), by_row[shard.stems_of(tokens)] * scope.owns(shard, tokens))


def _listened_for(snapshot: Snapshot, analysis: Analysis) -> set[int]:
    """The places of the longest of the likely translations, in the languages that have a recogniser's text."""
    heard = {shard.language for shard in snapshot.shards if shard.has_heard}
    lengths = {
        place: len(own.likeliest[0])
        for place, own in enumerate(analysis.translations)
        if own.language in heard and own.likeliest and own.likeliest[1] >= _LEAST_HEARD
    }
    return {place for place in nlargest(_MOST_HEARD, lengths, lengths.__getitem__) if lengths[place] >= _SHORTEST}


def _heard(
    snapshot: Snapshot, analysis: Analysis, own: Translation, scope: Scope
) -> Iterator[tuple[slice, np.ndarray, np.ndarray, Occurrences]]:
    assert own.likeliest
    word, probability = own.likeliest
    for shard, part, spans, _ in candidates(snapshot, analysis.terms[own.language], Sought([word], 0, 0), scope):
        chances = (probability * strengths(shard, spans) ** _STEEPNESS).astype(np.float32)
        spans = spans._replace(scores=chances).where(shard.is_heard[shard.passages_of(spans.firsts)])
        yield part, shard.passages_of(spans.firsts), spans.scores, Occurrences(shard, spans, "sound", (own.term,))
