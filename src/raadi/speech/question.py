"""Recognise a spoken query."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from raadi.errors import UnreadableError, about
from raadi.readers.audio import RATE, Audio
from raadi.records import Transcript
from raadi.speech.recogniser import Recogniser, knows
from raadi.speech.windows import windows

MAX_SECONDS = 60
_MAX_OTHER_LANGUAGES = 2  # tried when the first hypothesis does not fit the archive

type Voice = str | os.PathLike[str] | bytes | IO[bytes] | np.ndarray


def samples_of(voice: Voice) -> np.ndarray:
    with about(voice if isinstance(voice, str | os.PathLike) else "the spoken question"):
        return np.concatenate([np.empty(0, np.float32), *_limited(_blocks(voice))])


def hypotheses(sound: np.ndarray, recognisers: Iterable[Recogniser], languages: Sequence[str]) -> Iterator[Transcript]:
    """Transcripts of the query, computed lazily so that the caller can stop at a good one.

    Each recogniser tries the most probable of `languages`, and then others.
    """
    if not (speech := list(windows([sound])) if len(sound) else []):
        return
    for recogniser in recognisers:
        known = [language for language in languages if knows(recogniser, language)]
        first = Transcript(tuple(recogniser.recognise(speech, known, timed=False)))
        yield first
        for language in [language for language in known if language != first.language][:_MAX_OTHER_LANGUAGES]:
            if recogniser.is_told_language:
                yield Transcript(tuple(recogniser.recognise(speech, [language], timed=False)))
            else:
                yield Transcript(tuple(replace(segment, language=language) for segment in first.segments))


def _blocks(voice: Voice) -> Iterable[np.ndarray]:
    if isinstance(voice, np.ndarray):
        return [voice.astype(np.float32).ravel()]
    if isinstance(voice, str | os.PathLike):
        return Audio(Path(voice))
    return Audio(io.BytesIO(voice) if isinstance(voice, bytes) else voice)


def _limited(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    samples = 0
    for block in blocks:
        samples += len(block)
        if samples > MAX_SECONDS * RATE:
            raise UnreadableError(f"a spoken question may last at most {MAX_SECONDS} seconds")
        yield block
