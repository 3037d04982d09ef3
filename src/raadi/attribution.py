"""Give each word its speaker, from a recording's turns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

import numpy as np

from raadi.anchoring import Overlaid, Span, part_of
from raadi.records import Segment, Turn, Word
from raadi.timeline import by_speaker

# In words: a change of speaker must explain this many better, or fewer at a break.
_SWITCH, _SWITCH_AT_BREAK, _PAUSE = 1.2, 0.4, 0.3
_BREAKS = tuple(".?!,。？！，؟।።")
_BRIEF, _BRIEF_BONUS = 1.5, 0.5  # a turn of these seconds that has words of its own outweighs a long one around it
_REACH = 10.0  # seconds from a turn, within which words that lie in none are given to it

Speakers = list[str | None]  # of each of a segment's words


class Attributor:
    def __init__(self, turns: Sequence[Turn], tier: str | None = None) -> None:
        """For a layer of this tier. A channel's words can only be of the turns on that channel."""
        turns = [turn for turn in turns if turn.tier == tier] or turns
        self._timelines = by_speaker(turns)
        self._brief = by_speaker(turn for turn in turns if turn.end - turn.start < _BRIEF)
        self._names, self._turns = list(self._timelines), turns
        self._starts, self._ends = np.array([turn[:2] for turn in turns]).reshape(-1, 2).T

    def speakers(self, segments: Sequence[Segment]) -> Iterator[Speakers]:
        """A cue has no word times, so it has one speaker."""
        words = [segment.timed_words for segment in segments]
        starts, ends = np.array([word[1:3] for timed in words for word in timed]).reshape(-1, 2).T
        starts, ends = starts - 0.01, ends + 0.01
        shares = np.zeros((len(starts), len(self._names)))
        for column, (name, timeline) in zip(shares.T, self._timelines.items(), strict=True):
            column += timeline.overlap(starts, ends)
            column += _BRIEF_BONUS * self._brief[name].overlap(starts, ends) if name in self._brief else 0
        shares /= (ends - starts)[:, None]
        for segment, timed, first in zip(segments, words, accumulate(map(len, words), initial=0), strict=False):
            own = shares[first : first + len(timed)]
            candidates = np.flatnonzero(own.sum(axis=0) > 1e-6)
            if not len(candidates):
                yield [self._nearest(segment)] * len(timed)
            elif len(candidates) == 1 or not segment.words:
                yield [self._names[own.sum(axis=0).argmax()]] * len(timed)
            else:
                yield [self._names[candidates[state]] for state in _viterbi(own[:, candidates], timed)]

    def _nearest(self, segment: Segment) -> str | None:
        distances = np.maximum(self._starts - (segment.end or 0), (segment.start or 0) - self._ends)
        return self._turns[distances.argmin()].speaker if len(distances) and distances.min() <= _REACH else None


def _viterbi(shares: np.ndarray, words: Sequence[Word]) -> list[int]:
    scores, sources = shares[0], []
    for previous, word, share in zip(words, words[1:], shares[1:], strict=False):
        is_break = previous.text.rstrip("\"”'’").endswith(_BREAKS) or word.start - previous.end > _PAUSE
        switched = scores.max() - (_SWITCH_AT_BREAK if is_break else _SWITCH)
        sources.append(np.where(scores >= switched, np.arange(len(scores)), scores.argmax()))
        scores = np.maximum(scores, switched) + share
    path = [int(scores.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return path[::-1]


def split(segment: Segment, speakers: Speakers, first: int = 0) -> Iterator[tuple[Segment, Span]]:
    """A part for each run of one speaker's words, and its span. `first` is the number of the segment's first word."""
    words, at = segment.timed_words, 0
    for speaker, run in groupby(speakers):
        end = at + len(list(run))
        yield replace(part_of(segment, words, at, end), speaker=speaker), Span(segment.id or 0, first + at, first + end)
        at = end


def overlay_speakers(
    segments: Sequence[Segment], runs: Sequence[Sequence[tuple[str | None, int]]], shown: Sequence[Overlaid]
) -> Iterator[tuple[Segment, tuple[Span, ...] | None, str | None]]:
    """Cut what is shown of a block by its segments' runs of (speaker, words). Also gives each part's own speaker."""
    if segments[0].start is None:
        yield from ((replace(s, speaker=own[0][0]), None, s.speaker) for s, own in zip(segments, runs, strict=True))
        return
    speakers = {
        segment.id: [speaker for speaker, words in own for _ in range(words)]
        for segment, own in zip(segments, runs, strict=True)
    }
    latest = runs[0][0][0]
    for segment, spans in shown:
        spans = (Span(segment.id or 0, 0, len(speakers[segment.id])),) if spans is None else spans
        own = [speaker for span in spans for speaker in speakers[span.segment][span.first : span.end]]
        if segment.correction:  # it is edited and undone as a whole
            latest = max(dict.fromkeys(own), key=own.count, default=latest)
            yield replace(segment, speaker=latest), spans, segment.speaker
        else:
            yield from ((part, (span,), segment.speaker) for part, span in split(segment, own, spans[0].first))
            latest = own[-1]


def channel_turns(segments: Iterable[Segment]) -> list[Turn]:
    """Channels that were transcribed apart are speakers, with no model."""
    return [
        Turn(segment.start or 0, segment.end or 0, segment.tier.capitalize(), segment.tier)
        for segment in segments
        if segment.tier and segment.tier.removeprefix("channel ").isdigit() and not segment.tier.isdigit()
    ]


def attributed(segments: Sequence[Segment], turns: Sequence[Turn]) -> Iterator[Segment]:
    for tier in dict.fromkeys(segment.tier for segment in segments):
        layer = [segment for segment in segments if segment.tier == tier]
        for segment, speakers in zip(layer, Attributor(turns, tier).speakers(layer), strict=True):
            yield from (part for part, _ in split(segment, speakers))
