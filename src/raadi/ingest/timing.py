"""Bring a transcript's times onto its tape's clock."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from raadi.anchoring import letters
from raadi.records import Segment, Word

_SLACK = 4.0  # seconds
_OVERRUN = 0.05  # of the length, by which cues may run past its end: subtitles for another frame rate do
_HOUR, _LEADER = 3600, 300  # seconds; a programme begins within the leader of a whole hour
_STRAYS = 0.02  # share of the segments that may have mistyped times
_RUN, _LEAST_RUNS = 3, 3  # words in a run, and runs that must be found to trust a lag


def overruns(segments: Sequence[Segment], duration: float) -> bool:
    return any(_is_late(segment, duration) for segment in segments)


def onto_tape(segments: Sequence[Segment], duration: float) -> tuple[Sequence[Segment], bool]:
    """Segments that run past the tape's end, mended if they can be; and whether their times are a wall clock's."""
    first = min(segment.start for segment in segments if segment.start is not None)
    if first < _HOUR:
        return _without_strays(segments, duration), False
    # Broadcast timecode begins at a whole hour. A wall clock tells only how far the turns are apart.
    for lead in [first % _HOUR] * (first % _HOUR < _LEADER and first // _HOUR in (1, 10)) + [0.0]:
        if not overruns(moved := _without_strays(shifted(segments, lead - first), duration), duration):
            return moved, not lead and bool(first % _HOUR)
    return segments, False


def shifted(segments: Sequence[Segment], seconds: float) -> list[Segment]:
    def moved(time: float) -> float:
        return max(round(time + seconds, 3), 0.0)

    def timed(segment: Segment, start: float) -> Segment:
        words = tuple(word._replace(start=moved(word.start), end=moved(word.end)) for word in segment.words)
        return replace(segment, start=moved(start), end=moved(segment.end or start), words=words)

    return [segment if segment.start is None or not seconds else timed(segment, segment.start) for segment in segments]


def lag(segments: Sequence[Segment], heard: Sequence[Word]) -> float | None:
    """Seconds by which words were heard later than the segments have them."""
    written = _runs([word for segment in segments if segment.start is not None for word in segment.timed_words])
    lags = [time - written[run] for run, time in _runs(heard).items() if run in written]
    return median(lags) if len(lags) >= _LEAST_RUNS else None


def _runs(words: Sequence[Word]) -> dict[str, float]:
    """Those that occur once, with their times."""
    spelled = [letters(word.text) for word in words]
    runs = [" ".join(spelled[at : at + _RUN]) for at in range(len(words) - _RUN + 1)]
    counts = Counter(runs)
    return {run: word.start for run, word in zip(runs, words, strict=False) if counts[run] == 1}


def _is_late(segment: Segment, duration: float) -> bool:
    return (segment.start or 0) > duration * (1 + _OVERRUN) + _SLACK


def _without_strays(segments: Sequence[Segment], duration: float) -> Sequence[Segment]:
    """A few segments far past the end have a mistyped time, and are put after the last that fits."""
    strays = [segment for segment in segments if _is_late(segment, duration)]
    ends = [segment.end or 0 for segment in segments if segment.start is not None and not _is_late(segment, duration)]
    first = min((segment.start or 0 for segment in strays), default=0)
    if len(ends) < 2 * len(strays) or len(strays) > max(_STRAYS * len(ends), 2) or first < duration + _LEADER:
        return segments
    latest = min(max(ends), duration)
    return [shifted([s], latest - (s.start or 0))[0] if _is_late(s, duration) else s for s in segments]
