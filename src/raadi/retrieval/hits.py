"""From ranked passages to hits: what matched, at which moment, one hit a stretch of tape."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raadi.records import Hit
from raadi.retrieval.bm25 import idf
from raadi.retrieval.places import Places
from raadi.retrieval.query import Weights
from raadi.retrieval.ranking import Ranking
from raadi.retrieval.roots import pairs_of
from raadi.store.shard import Shard

_NEARBY = 8  # tokens within which matches support one another
_SAME_STRETCH = 15.0  # seconds between the moments of two hits that are one


class Match(NamedTuple):
    first: int  # token
    last: int
    weight: float
    by: str


def hits(ranking: Ranking, k: int) -> dict[int, Hit]:
    """The best first, each under its passage."""
    found: dict[int, Hit] = {}
    by_recording: dict[str, list[int]] = {}
    weights = _term_weights(ranking)
    runs = [(by, owner, places) for by, owner, places in ranking.places if len(places.firsts)]
    ranking = replace(ranking, places=runs)
    concepts = {each.stems[0]: each.weight for each in ranking.concepts if len(each.stems) == 1}
    for passage in ranking.passages(k):
        shard, own = ranking.snapshot.locate(passage)
        matches = list(_matches(ranking, weights.get(shard.language, {}), concepts, shard, own))
        is_alike = not matches or (ranking.alike is not None and bool(ranking.alike[passage]))
        hit = hit_at(shard, own, matches, float(ranking.scores[passage]), is_alike)
        others = by_recording.setdefault(hit.id, []) if hit.at is not None else []
        twin = next((n for n in others if _is_same_stretch(found[n], hit)), None)
        if twin is not None:
            found[twin] = _merged(found[twin], hit)
            continue
        others.append(passage)
        found[passage] = hit
        if len(found) == k:
            break
    return found


def hit_at(shard: Shard, passage: int, matches: Sequence[Match], score: float, is_alike: bool = False) -> Hit:
    document, spans = shard.documents.data[passage], shard.spans.data
    last_token = shard.token_bounds.data[passage + 1] - 1
    start, end = shard.intervals[passage].tolist()
    timed = not math.isnan(start)
    moment = _best(shard, matches).first if matches else shard.token_bounds.data[passage]
    return Hit(
        shard.id(document),
        shard.path(document),
        round(start, 2) if timed else None,
        round(end, 2) if timed else None,
        round(shard.times.data[moment], 2) if timed else None,
        shard.pages.data[passage] or None,
        shard.texts[passage],
        round(score, 4),
        _united([(spans[match.first, 0], spans[min(match.last, last_token), 1]) for match in matches]),
        tuple(sorted({match.by for match in matches} | ({"meaning"} if is_alike else set()), reverse=True)),
        shard.language,
        shard.passage_name(passage),
        shard.labels[shard.speakers.data[passage]] or None,
        shard.labels[shard.tiers.data[passage]] or None,
    )


def _term_weights(ranking: Ranking) -> dict[str, dict[int, float]]:
    weights = {}
    for language, terms in ranking.terms.items():
        frequencies = ranking.snapshot.frequencies("stem", np.array(terms.stems, np.uint64))
        weights[language] = dict(zip(terms.stems, idf(ranking.snapshot, frequencies).tolist(), strict=True))
    return weights


def _matches(ranking: Ranking, weights: Weights, concepts: Weights, shard: Shard, passage: int) -> Iterator[Match]:
    begin, end = shard.token_bounds.data[passage : passage + 2]

    def within(owner: Shard, places: Places) -> list[tuple[int, int, float]]:
        if owner is not shard or not len(places.firsts):
            return []
        return places.where((begin <= places.firsts) & (places.firsts < end)).listed()

    keys = shard.postings["stem"].keys[shard.stems_of(slice(begin, end))].tolist()
    words = {token: weights[key] for token, key in enumerate(keys, begin) if key in weights}
    for owner, places in ranking.phrases:
        yield from (Match(first, last, 2 * sum(weights.values()), "word") for first, last, _ in within(owner, places))
    for by, owner, places in ranking.places:
        for first, last, weight in within(owner, places):
            if first not in words and last not in words:
                yield Match(first, last, weight, by)
            elif first == last:
                words[first] += weight / 10  # so that the term itself comes before its other forms
    yield from (Match(token, token, weight, "word") for token, weight in words.items())
    if split := ranking.split.get(shard.language):
        yield from (match for match in _by_roots(shard, begin, end, split) if match.first not in words)
    if concepts:
        yield from (Match(at, at, concepts[key], "meaning") for at, key in enumerate(keys, begin) if key in concepts)


def _by_roots(shard: Shard, begin: int, end: int, split: list[str]) -> Iterator[Match]:
    """The words that have most of a term's roots or, failing those, the one that has the most."""
    sought = [set(pairs_of(shard.profile, term)) for term in split]
    heard = (pairs_of(shard.profile, word) for word in shard.words(begin, end - 1))
    shares = [max(len(own.intersection(pairs)) / len(own) for own in sought) for pairs in heard]
    least = min(max(shares), 0.5) or 1
    return (Match(token, token, share, "sound") for token, share in enumerate(shares, begin) if share >= least)


def _best(shard: Shard, matches: Sequence[Match]) -> Match:
    """The weightiest match, with help from the different ones around it."""
    if len(matches) == 1 or math.isnan(shard.times.data[matches[0].first]):
        return matches[0]

    def support(match: Match) -> tuple[float, int]:
        near = {other.weight for other in matches if abs(other.first - match.first) <= _NEARBY}
        return 2 * match.weight + sum(near), -match.first

    return max(matches, key=support)


def _united(marks: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    united: list[tuple[int, int]] = []
    for begin, end in sorted(marks):
        if united and begin <= united[-1][1]:
            united[-1] = (united[-1][0], max(end, united[-1][1]))
        else:
            united.append((begin, end))
    return tuple(united)


def _is_same_stretch(one: Hit, other: Hit) -> bool:
    """What two speakers say is two hits, however close."""
    return abs((one.at or 0) - (other.at or 0)) <= _SAME_STRETCH and len({one.speaker, other.speaker} - {None}) < 2


def _merged(better: Hit, other: Hit) -> Hit:
    first, second = sorted((better, other), key=lambda hit: hit.start or 0)
    if (first.end or 0) > max(second.at or 0, (second.start or 0) + _SAME_STRETCH / 3):
        return better  # two transcripts of the same words
    if (first.speaker, first.tier) != (second.speaker, second.tier):
        return better
    shift = len(first.text) + 1
    return replace(
        better,
        start=first.start,
        end=second.end,
        text=f"{first.text} {second.text}",
        marks=(*first.marks, *((begin + shift, end + shift) for begin, end in second.marks)),
        by=tuple(sorted({*first.by, *second.by}, reverse=True)),
    )
