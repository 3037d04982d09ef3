"""Check that all speech got words. What got none is decoded again by itself, and what still has none is a gap."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raadi.records import Segment, Word
from raadi.speech.recogniser import Recogniser
from raadi.speech.turns import confidence
from raadi.speech.vad import FRAME_SECONDS
from raadi.speech.windows import Window

_REACH = 0.3  # seconds around a word that it accounts for
_MIN_SKIPPED, _MIN_GAP = 0.8, 2.0  # seconds of speech with no words: to decode again, and to report
_MIN_CONFIDENCE = 0.4
_ROUNDS = 2

Gap = tuple[float, float]


class Recognised(NamedTuple):
    segments: list[Segment]
    gaps: list[Gap]
    models: tuple[str, ...] = ()  # that wrote it, if they were chosen by language

    @classmethod
    def joined(cls, parts: Sequence[Recognised]) -> Recognised:
        segments = sorted((segment for part in parts for segment in part.segments), key=lambda s: s.start or 0)
        models = tuple(dict.fromkeys(model for part in parts for model in part.models))
        return cls(segments, sorted(gap for part in parts for gap in part.gaps), models)


def recognise_all(recogniser: Recogniser, windows: Sequence[Window], languages: Sequence[str]) -> Recognised:
    return fill_gaps(recogniser, windows, languages, recogniser.recognise(windows, languages))


def fill_gaps(
    recogniser: Recogniser, windows: Sequence[Window], languages: Sequence[str], segments: list[Segment]
) -> Recognised:
    tried = list(windows)
    # A short stretch by itself is too little to tell a language by.
    languages = languages or sorted({segment.language for segment in segments if segment.language})
    for _ in range(_ROUNDS):
        skipped = [part for window in windows for part in _wordless(window, segments, _MIN_SKIPPED)]
        tried += (parts := [part for stretch in skipped for part in _untried(stretch, tried)])
        for part in parts:
            retried = recogniser.recognise([part], languages)
            words = [word for segment in retried for word in segment.words]
            # A recogniser makes something of a cough or a laugh, if it hears nothing else.
            if confidence(words) >= _MIN_CONFIDENCE:
                segments = segments + retried
    gaps = [part.span for window in windows for part in _wordless(window, segments, _MIN_GAP)]
    return Recognised(_in_order(segments), gaps)


def _wordless(window: Window, segments: Sequence[Segment], least: float) -> list[Window]:
    times = (window.frame_indices + 0.5) * FRAME_SECONDS
    is_free = np.ones(len(window) + 2, bool)
    is_free[[0, -1]] = False
    for word in (word for segment in segments if segment.tier == window.tier for word in segment.words):
        first, end = times.searchsorted([word.start - _REACH, word.end + _REACH])
        is_free[first + 1 : end + 1] = False
    runs = np.flatnonzero(np.diff(is_free)).reshape(-1, 2).tolist()
    margin = int(_REACH / 2 / FRAME_SECONDS)
    return [
        window[max(first - margin, 0) : end + margin]
        for first, end in runs
        if (window.speech_probs[first:end] > 0.5).sum() * FRAME_SECONDS >= least
    ]


def _untried(stretch: Window, tried: Sequence[Window]) -> list[Window]:
    """The stretch or, if just that has been decoded already, its halves."""
    if not any((window.span, window.channel) == (stretch.span, stretch.channel) for window in tried):
        return [stretch]
    if stretch.seconds < 2 * _MIN_GAP:
        return []
    cut = stretch.pause(0.3, 0.7)
    return [stretch[:cut], stretch[cut:]]


def _in_order(segments: list[Segment]) -> list[Segment]:
    """Words that were found later may belong inside a sentence, so sentences are formed again."""
    runs: list[tuple[Segment, list[Word]]] = []
    words = ((word, segment) for segment in segments for word in segment.words)
    for word, segment in sorted(words, key=lambda pair: (pair[1].tier or "", _sort_time(*pair))):
        if not runs or runs[-1][0] is not segment:
            runs.append((segment, []))
        runs[-1][1].append(word)
    return [replace(Segment.of(run, segment.language), tier=segment.tier) for segment, run in runs]


def _sort_time(word: Word, segment: Segment) -> float:
    """Its start, but never before that of an earlier word of its segment."""
    return max(earlier.start for earlier in segment.words[: segment.words.index(word) + 1])
