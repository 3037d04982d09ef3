"""A passage as a hit: its marks, the moment of its best match, and the sentence that answers."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from raadi.records import Gloss, Hit
from raadi.retrieval.answers import Answer, answers
from raadi.retrieval.matches import Match
from raadi.store.shard import Shard

_NEARBY = 8  # tokens within which matches support one another
_SAME_STRETCH = 15.0  # seconds between the moments of two hits that are one


def hit_at(shard: Shard, passage: int, matches: Sequence[Match], score: float, answer: Answer | None = None) -> Hit:
    document, spans, text = shard.documents.data[passage], shard.spans.data, shard.texts[passage]
    tokens, turns = range(*shard.token_bounds.data[passage : passage + 2]), shard.turns(passage)
    sentence, near, _ = answer or answers(shard, passage, matches)[0]
    opening = tokens[min(bisect_left(tokens, sentence.begin, key=lambda token: spans[token, 0]), len(tokens) - 1)]
    moment = _best_match(near or matches).first if matches else opening
    times = (*shard.intervals[passage].tolist(), shard.times.data[moment], shard.times.data[opening])
    start, end, at, play_at = (None if math.isnan(time) else round(time, 2) for time in times)
    return Hit(
        shard.id(document),
        shard.path(document),
        start,
        end,
        at,
        shard.pages.data[passage] or None,
        text,
        round(score, 4),
        _united([(spans[match.first, 0], spans[min(match.last, tokens[-1]), 1]) for match in matches]),
        tuple(sorted({match.by for match in matches}, reverse=True)),
        shard.language,
        shard.passage_name(passage),
        sentence.speaker,
        shard.labels[shard.tiers.data[passage]] or None,
        answer=sentence[:2],
        play_at=play_at,
        turns=turns if len(turns) > 1 else (),
    )


def is_same_stretch(one: Hit, other: Hit) -> bool:
    """What two speakers say on tiers of their own is two hits, however close."""
    are_apart = one.tier != other.tier and len({one.speaker, other.speaker} - {None}) > 1
    return abs((one.at or 0) - (other.at or 0)) <= _SAME_STRETCH and not are_apart


def merged(better: Hit, other: Hit) -> Hit:
    first, second = sorted((better, other), key=lambda hit: hit.start or 0)
    is_overlapping = (first.end or 0) > max(second.at or 0, (second.start or 0) + _SAME_STRETCH / 3)
    if is_overlapping or first.tier != second.tier:  # two transcripts of the same words
        return better
    shift = len(first.text) + 1
    turns = list(first.turns or [(0, first.speaker)])
    for offset, speaker in second.turns or [(0, second.speaker)]:
        turns += [(offset + shift, speaker)] if speaker != turns[-1][1] else []
    return replace(
        better,
        start=first.start,
        end=second.end,
        text=f"{first.text} {second.text}",
        marks=(*first.marks, *((begin + shift, end + shift) for begin, end in second.marks)),
        glosses=(*first.glosses, *(Gloss(begin + shift, end + shift, text) for begin, end, text in second.glosses)),
        by=tuple(sorted({*first.by, *second.by}, reverse=True)),
        answer=better.answer if better is first else (better.answer[0] + shift, better.answer[1] + shift),
        turns=tuple(turns) if len(turns) > 1 else (),
    )


def _best_match(matches: Sequence[Match]) -> Match:
    """The weightiest, with help from the different ones around it."""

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
