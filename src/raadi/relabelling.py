"""Lay users' changes of speakers over a recording's turns.

A new model numbers its speakers differently, so a change is anchored to the times at which its speaker talked.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from raadi.attribution import Speakers
from raadi.labels import is_anonymous
from raadi.records import Segment, Turn
from raadi.timeline import Timeline, by_speaker

_SLACK = 0.3  # seconds by which two models' turns may differ
_SLIVER = 1.0  # seconds of a cue that do not get a speaker of their own, since its words' times are estimates


class Relabel(NamedTuple):
    name: str  # that is given
    speaker: str | None  # to this one's speech, or to anybody's
    stretch: tuple[float, float] | None = None  # None for the whole recording
    anchor: Sequence[tuple[float, float]] = ()  # when the speaker talked, within the stretch


class _Rule(NamedTuple):
    name: str
    speaker: str | None
    times: Timeline | None


class Relabelling:
    def __init__(self, turns: Sequence[Turn], relabels: Iterable[Relabel]) -> None:
        self.turns, self._rules = list(turns), list[_Rule]()
        for relabel in relabels:
            self._rules.append(rule := _rule(relabel, self.turns))
            self.turns = _applied(rule, self.turns)

    @property
    def changes_anything(self) -> bool:
        return bool(self._rules)

    def name(self, speaker: str | None, time: float | None = None) -> str | None:
        for rule in self._rules:
            if rule.speaker in (None, speaker) and (rule.times is None or (time is not None and time in rule.times)):
                speaker = rule.name
        return speaker

    def speakers(self, segment: Segment, speakers: Speakers) -> Speakers:
        if not self._rules:
            return speakers
        if segment.start is None:
            return [self.name(segment.speaker)] * len(speakers)
        words = segment.timed_words
        names = [self.name(speaker, (w.start + w.end) / 2) for speaker, w in zip(speakers, words, strict=True)]
        if not segment.words and len(set(names)) > 1:
            seconds = dict.fromkeys(names, 0.0)
            for name, word in zip(names, words, strict=True):
                seconds[name] += word.end - word.start
            names = [name if seconds[name] >= _SLIVER else max(seconds, key=seconds.__getitem__) for name in names]
        return names


def turns_within(turns: Iterable[Turn], stretch: tuple[float, float] | None) -> list[Turn]:
    start, end = stretch or (0, float("inf"))
    clipped = (turn._replace(start=max(turn.start, start), end=min(turn.end, end)) for turn in turns)
    return [turn for turn in clipped if turn.start < turn.end]


def _rule(relabel: Relabel, turns: Sequence[Turn]) -> _Rule:
    """What it means for these turns, which may not be those that it was made on."""
    name, speaker, stretch, _ = relabel
    times, anchor = Timeline([stretch]) if stretch else None, Timeline(relabel.anchor)
    timelines = by_speaker(turns_within(turns, stretch))
    if speaker is None or not anchor.seconds or (speaker in timelines and not is_anonymous(speaker)):
        return _Rule(name, speaker, times)
    shared = {label: timeline.shared(anchor) for label, timeline in timelines.items()}
    successor = max(shared, key=lambda label: (round(shared[label], 2), -timelines[label].seconds), default=None)
    if successor and shared[successor] >= max(timelines[successor].seconds, anchor.seconds / 2) / 2:
        return _Rule(name, successor, times)
    # Nobody is that speaker now, so the name keeps its times.
    widened = Timeline((max(start - _SLACK, 0), end + _SLACK) for start, end in anchor.spans)
    return _Rule(name, successor if successor and shared[successor] >= anchor.seconds / 2 else None, widened)


def _applied(rule: _Rule, turns: Sequence[Turn]) -> list[Turn]:
    changed = [Turn(*span, rule.name) for span in rule.times.spans] if rule.speaker is None and rule.times else []
    for turn in turns:
        if rule.speaker not in (None, turn.speaker):
            changed.append(turn)
            continue
        for start, end, is_inside in rule.times.cut(turn.start, turn.end) if rule.times else [(*turn[:2], True)]:
            if not is_inside or rule.speaker:
                changed.append(Turn(start, end, rule.name if is_inside else turn.speaker, turn.tier))
    return sorted(changed, key=lambda turn: turn.start)


def identified(found: Sequence[Turn], given: Sequence[Turn]) -> list[Turn]:
    """A transcript's turns, and the found ones where it has none. Found speakers take its labels for them."""
    labelled, covered, names = by_speaker(given), Timeline(turn[:2] for turn in given), dict[str, str]()
    for speaker, timeline in by_speaker(found).items():
        shared = {label: timeline.shared(own) for label, own in labelled.items()}
        best = max(shared, key=shared.__getitem__)
        is_same = shared[best] > max(timeline.shared(covered) / 2, min(timeline.seconds / 2, 3))
        name, number = best if is_same else speaker, 0
        while not is_same and (name in labelled or name in names.values()):
            name = f"Speaker {(number := number + 1)}"
        names[speaker] = name
    rest = (
        Turn(start, end, names[turn.speaker], turn.tier)
        for turn in found
        for start, end, is_covered in covered.cut(turn.start, turn.end)
        if not is_covered and (end - start >= _SLIVER or (start, end) == turn[:2])
    )
    return sorted([*given, *rest], key=lambda turn: turn.start)
