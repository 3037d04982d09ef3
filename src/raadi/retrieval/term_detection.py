"""Every place where a term is said or written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import merge

import numpy as np
from rapidfuzz.distance import Levenshtein

from raadi.language import profile
from raadi.language.particles import is_with_particles
from raadi.records import Hit, Query
from raadi.retrieval.forms import in_other_forms
from raadi.retrieval.hits import hit_at
from raadi.retrieval.matches import Match
from raadi.retrieval.phonetic_scoring import search_shards
from raadi.retrieval.quotations import as_marked
from raadi.retrieval.scope import Scope
from raadi.retrieval.spans import Spans, best_of_overlapping, exactly, united
from raadi.retrieval.variants import is_variant
from raadi.store.postings import stem_keys
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

LEAST = 0.87  # score below which most places are chance likenesses
_INEXACT = 0.99  # the most that other letters can score, so that 1 means the term itself


def find(snapshot: Snapshot, query: Query, k: int | None, scope: Scope, least: float = LEAST) -> list[Hit]:
    """The likeliest first, then in the order of the archive."""
    parts = {
        shard: part for shard, part in zip(snapshot.shards, snapshot.parts, strict=True) if scope.passages[part].any()
    }
    terms = {language: profile(language).terms(query.text) for language in snapshot.languages}
    forms = {shard: _forms(shard, terms[shard.language]) for shard in parts}
    if query.phrases:
        forms = {shard: as_marked(shard, own, query.text) for shard, own in forms.items()}

    def hits(by_shard: dict[Shard, Spans]) -> list[Hit]:
        return _hits([_in_order(shard, spans, scope, parts[shard]) for shard, spans in by_shard.items()], k)

    # In quotation marks, a term is found only as it is spelled. Nor can a likeness come before the term itself.
    exact = hits({shard: own.where(own.scores == 1) for shard, own in forms.items()}) if k or query.phrases else []
    if query.phrases or len(exact) == k:
        return exact
    for language, own_terms in terms.items():
        if len(own_terms) == 1 and own_terms[0].isupper():  # US sounds like "us" only in its spelling
            forms |= {
                shard: own.where(own.scores >= least) for shard, own in forms.items() if shard.language == language
            }
            continue
        for shard, alike in _alike([shard for shard in parts if shard.language == language], own_terms, least):
            spans = best_of_overlapping(united(forms[shard], alike))
            forms[shard] = spans.where(spans.scores >= least)
    return hits(forms)


def _alike(shards: Sequence[Shard], terms: list[str], least: float) -> Iterator[tuple[Shard, Spans]]:
    """One spelling gets one verdict, however sure the recogniser was of it each time."""
    # A spelling that reaches `least` where the recogniser doubted it scores lower elsewhere.
    by_shard, best = search_shards(shards, terms, least - (1 - LEAST)), dict[str, float]()
    spellings = [
        shard.joined(*spans[:2]) if len(spans.firsts) else [] for shard, spans in zip(shards, by_shard, strict=True)
    ]
    for spans, written in zip(by_shard, spellings, strict=True):
        for spelling, score in zip(written, spans.scores.tolist(), strict=True):
            best[spelling] = max(best.get(spelling, 0), min(score, _INEXACT))
    for shard, spans, written in zip(shards, by_shard, spellings, strict=True):
        is_likely = np.array([best[spelling] >= least for spelling in written], bool)
        spans = spans._replace(scores=spans.scores.clip(least, _INEXACT)).where(is_likely)
        kept = shard.is_heard[shard.passages_of(spans.firsts)]
        typed = spans.where(~kept).listed()
        kept[~kept] = [is_variant(shard.profile, terms, shard.words(first, last)) for first, last, _ in typed]
        yield shard, spans.where(kept)


def _hits(by_shard: list[Iterator[tuple[float, int, int, int, Shard]]], k: int | None) -> list[Hit]:
    hits, seen = [], set()
    for score, _, first, last, shard in merge(*by_shard, key=lambda place: place[:3]):
        passage = int(shard.token_bounds.searchsorted(np.int32(first), "right")) - 1
        hit = hit_at(shard, passage, [Match(first, last, "word" if score == -1 else "sound")], -score)
        # A recording may have the same subtitles in two formats.
        moment = (hit.id, hit.at) if hit.at is not None else (shard, first)
        if moment not in seen:
            seen.add(moment)
            hits.append(hit if score == -1 else replace(hit, confidence=-score))
        if len(hits) == k:
            break
    return hits


def _in_order(shard: Shard, spans: Spans, scope: Scope, part: slice) -> Iterator[tuple[float, int, int, int, Shard]]:
    passages, scores = shard.passages_of(spans.firsts), -spans.scores.astype(float).round(4)
    order, is_allowed = (
        np.lexsort((spans.firsts, scores)),
        scope.passages[part][passages] & scope.owns(shard, spans.firsts),
    )
    for at in order[is_allowed[order]]:
        document = shard.documents[passages[at]]
        position = int(shard.positions[document])
        yield float(scores[at]), position, int(spans.firsts[at]), int(spans.lasts[at]), shard


def _forms(shard: Shard, terms: list[str]) -> Spans:
    """The term and its inflections. A stem alone is too loose: it joins "university" to "universe"."""
    spans = exactly(shard, stem_keys(shard.profile, terms))
    edits = np.zeros(len(spans.firsts))
    for offset, term in enumerate(terms) if len(edits) else ():
        written, which = np.unique(shard.terms[spans.firsts + offset], return_inverse=True)
        edits += np.array([_ending(term, shard.vocabulary[other]) for other in written.tolist()])[which]
    return united(spans._replace(scores=1 - edits), in_other_forms(shard, terms))


def _ending(term: str, written: str) -> float:
    """What a different ending costs: little if it is added to the term, more if it changes the term."""
    if term == written:
        return 0.0
    return (
        0.1
        if written.startswith(term) or is_with_particles(term, written)
        else 0.05 + Levenshtein.normalized_distance(term, written)
    )
