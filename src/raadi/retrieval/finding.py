"""Every place where a term is said or written."""

from collections.abc import Iterator
from heapq import merge

import numpy as np
from rapidfuzz.distance import Levenshtein

from raadi.language import profile
from raadi.records import Hit, Query
from raadi.retrieval.hits import Match, hit_at
from raadi.retrieval.places import Places, best_of_overlapping, exactly
from raadi.retrieval.sound import in_each, sounds_like
from raadi.store.postings import stem_keys
from raadi.store.shard import Shard
from raadi.store.snapshot import Snapshot

LEAST = 0.87  # score below which most places are chance likenesses
_INEXACT = 0.99  # the most that other letters can score, so that 1 means the term itself


def find(snapshot: Snapshot, query: Query, k: int | None, allowed: np.ndarray) -> list[Hit]:
    """The likeliest first, then in the order of the archive."""
    shards = [
        (shard, allowed[part])
        for shard, part in zip(snapshot.shards, snapshot.parts, strict=True)
        if allowed[part].any()
    ]
    terms = {language: profile(language).terms(query.text) for language in snapshot.languages}
    forms = [_forms(shard, terms[shard.language]) for shard, _ in shards]
    # In quotation marks, a term is found only as it is spelled. Nor can a likeness come before the term itself.
    exact = (
        _hits([(*pair, own.where(own.scores == 1)) for pair, own in zip(shards, forms, strict=True)], k)
        if k or query.phrases
        else []
    )
    if query.phrases or len(exact) == k:
        return exact
    found = []
    for (shard, own_allowed), own, alike in zip(
        shards,
        forms,
        in_each(
            snapshot,
            lambda shard: sounds_like(snapshot, shard, terms[shard.language], LEAST),
            [shard for shard, _ in shards],
        ),
        strict=True,
    ):
        alike = alike._replace(scores=alike.scores.clip(max=_INEXACT))
        places = best_of_overlapping(Places(*map(np.concatenate, zip(own, alike, strict=True))))
        found.append((shard, own_allowed, places.where(places.scores >= LEAST)))
    return _hits(found, k)


def _hits(places: list[tuple[Shard, np.ndarray, Places]], k: int | None) -> list[Hit]:
    hits, seen = [], set()
    for score, _, first, last, shard in merge(*(_in_order(*each) for each in places), key=lambda place: place[:3]):
        passage = int(shard.token_bounds.searchsorted(np.int32(first), "right")) - 1
        hit = hit_at(shard, passage, [Match(first, last, 1, "word" if score == -1 else "sound")], -score)
        # A recording may have the same subtitles in two formats.
        moment = (hit.id, hit.at) if hit.at is not None else (shard, first)
        if moment not in seen:
            seen.add(moment)
            hits.append(hit)
        if len(hits) == k:
            break
    return hits


def _in_order(shard: Shard, allowed: np.ndarray, places: Places) -> Iterator[tuple[float, int, int, int, Shard]]:
    passages, scores = shard.passages_of(places.firsts), -places.scores.astype(float).round(4)
    order = np.lexsort((places.firsts, scores))
    for at in order[allowed[passages[order]]]:
        yield (
            float(scores[at]),
            int(shard.positions[shard.documents[passages[at]]]),
            int(places.firsts[at]),
            int(places.lasts[at]),
            shard,
        )


def _forms(shard: Shard, terms: list[str]) -> Places:
    """The term and its inflections. A stem alone is too loose: it joins "university" to "universe"."""
    places = exactly(shard, stem_keys(shard.profile, terms))
    edits = np.zeros(len(places.firsts))
    for offset, term in enumerate(terms):
        written, which = np.unique(shard.terms[places.firsts + offset], return_inverse=True)
        edits += np.array([_ending(term, shard.vocabulary[other]) for other in written.tolist()])[which]
    return places._replace(scores=1 - edits)


def _ending(term: str, written: str) -> float:
    """What a different ending costs: little if it is added to the term, more if it changes the term."""
    if term == written:
        return 0.0
    return 0.1 if written.startswith(term) else 0.05 + Levenshtein.normalized_distance(term, written)
