"""Whether a timed text transcribes a recording: it must fit the tape's length, and cover and match its speech."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from anyascii import anyascii

from raadi.ingest.timing import lag
from raadi.readers.excerpts import excerpts
from raadi.records import Segment, Transcript

if TYPE_CHECKING:
    from raadi.speech.recogniser import Recogniser

_SLACK = 4.0  # seconds by which cues may be early or late
_MOST_UNCOVERED, _UNCOVERED_SHARE = (3.0, 60.0), 0.1  # speech without cues: a share of that with cues, within bounds
_SLOWEST = 5  # letters for each second of speech. People speak 10 to 15; notes and summaries have far fewer.
_VAD_EXCERPTS, _VAD_SECONDS = 12, 3.0

_PROBES, _PROBE_SECONDS = (0.5, 0.2, 0.8), 10.0  # where the recogniser listens, as shares of the text
_LAG_SECONDS = 25.0
_REACH = 20.0  # seconds around a probe in which its words may be written
_GRAM = 7  # letters
_AGREES, _DISAGREES = 0.2, 0.1  # shares of the heard grams that are written
_SURE, _ENOUGH_HEARD = 0.65, 40  # mean word probability, and letters, from which a probe counts against a text
# A text in one of these would have been heard if it were said, however unsure the recogniser is of what it heard.
_WELL_RECOGNISED = {"de", "en", "es", "fr", "it", "nl", "pt", "ru"}

Span = tuple[float, float]
Load = Callable[[], "Recogniser"]


class Verdict(NamedTuple):
    agrees: bool | None  # None if the recogniser is unsure, as it is of a language that it does not know
    language: str | None = None  # that it heard


def covers_speech(segments: Sequence[Segment], tape: Path, duration: float) -> bool:
    covered = _united([((s.start or 0) - _SLACK, (s.end or 0) + _SLACK) for s in segments], duration)
    edges = [0.0, *(time for span in covered for time in span), duration]
    gaps = [gap for gap in zip(edges[::2], edges[1::2], strict=True) if gap[1] - gap[0] >= _VAD_SECONDS]
    allowed = float(np.clip(_UNCOVERED_SHARE * _length(covered), *_MOST_UNCOVERED))
    if _length(gaps) > allowed and _speech_seconds(tape, gaps) > allowed:
        return False
    spoken_at_most = sum(len(_letters(segment.text)) for segment in segments) / _SLOWEST + _MOST_UNCOVERED[0]
    return _length(covered) <= spoken_at_most or _speech_seconds(tape, covered) <= spoken_at_most


def listen(segments: Sequence[Segment], tape: Path, duration: float, language: str | None, load: Load) -> Verdict:
    """Recognise a few seconds of the tape, and look for them in the text. `load` is called only if there is speech."""
    from raadi.speech.recogniser import knows
    from raadi.speech.windows import windows

    words = sorted((word for segment in segments for word in segment.timed_words), key=lambda word: word.start)
    written_in, latest = Transcript(tuple(segments)).language, max(duration - _PROBE_SECONDS, 0)
    against: list[Transcript] = []
    for start in dict.fromkeys(min(max(words[int(share * len(words))].start - 2, 0), latest) for share in _PROBES):
        if not (speech := list(windows(excerpts(tape, [start], _PROBE_SECONDS)))):
            continue
        recogniser = load()
        if language and not knows(recogniser, language):
            break
        near = (
            s for s in segments if (s.end or 0) > start - _REACH and (s.start or 0) < start + _PROBE_SECONDS + _REACH
        )
        written = _grams(" ".join(segment.text for segment in sorted(near, key=lambda segment: segment.tier or "")))
        heard = Transcript(tuple(recogniser.recognise(speech, [language] if language else [], timed=False)))
        grams, is_familiar = _grams(heard.text), written_in in _WELL_RECOGNISED and knows(recogniser, written_in)
        is_sure = bool(heard.words) and fmean(word.probability for word in heard.words) >= _SURE
        if _agree(grams, written):
            return Verdict(True, heard.language)
        if written_in and is_familiar and not is_sure and heard.language != written_in:  # an accent can mislead it
            retry = Transcript(tuple(recogniser.recognise(speech, [written_in], timed=False)))
            if _agree(_grams(retry.text), written):
                return Verdict(True, written_in)
        if (is_sure or is_familiar) and len(grams) >= _ENOUGH_HEARD and len(grams & written) < _DISAGREES * len(grams):
            against.append(heard)
    return Verdict(False, against[0].language) if against else Verdict(None)


def lag_of(segments: Sequence[Segment], tape: Path, duration: float, language: str | None, load: Load) -> float:
    """Seconds to add to times whose beginning is unknown, from where a few stretches of the tape are written."""
    from raadi.speech.windows import windows

    for share in _PROBES:
        start = max(share * duration - _LAG_SECONDS / 2, 0)
        if speech := list(windows(excerpts(tape, [start], _LAG_SECONDS))):
            heard = Transcript(tuple(load().recognise(speech, [language] if language else []))).words
            if (found := lag(segments, heard)) is not None:
                return start + found
    return 0.0


def _agree(heard: set[str], written: set[str]) -> bool:
    return len(heard & written) >= max(_AGREES * len(heard), _GRAM)


def _speech_seconds(tape: Path, spans: Sequence[Span]) -> float:
    """Estimated by voice activity detection on excerpts spread evenly over the spans."""
    from raadi.speech.vad import SPEECH_THRESHOLD, segment

    offsets = list(accumulate((end - start for start, end in spans), initial=0.0))
    count = max(min(_VAD_EXCERPTS, round(offsets[-1] / _VAD_SECONDS)), 1)
    starts = []
    for middle in (np.arange(count) + 0.5) * offsets[-1] / count:
        start, end = spans[number := bisect_right(offsets, middle) - 1]
        starts.append(max(min(start + middle - offsets[number] - _VAD_SECONDS / 2, end - _VAD_SECONDS), start))
    rows = [row for row in excerpts(tape, starts, _VAD_SECONDS) if row.any()]
    shares = [(activity.speech_probs > SPEECH_THRESHOLD).mean() for row in rows for activity in segment([row])]
    return float(sum(shares)) / count * offsets[-1]


def _united(spans: list[Span], duration: float) -> list[Span]:
    united: list[Span] = []
    for start, end in sorted((max(start, 0), min(end, duration)) for start, end in spans):
        if united and start <= united[-1][1]:
            united[-1] = united[-1][0], max(end, united[-1][1])
        elif start < end:
            united.append((start, end))
    return united


def _length(spans: Sequence[Span]) -> float:
    return sum(end - start for start, end in spans)


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", anyascii(text).lower())


def _grams(text: str) -> set[str]:
    letters = _letters(text)
    return {letters[at : at + _GRAM] for at in range(len(letters) - _GRAM + 1)}
