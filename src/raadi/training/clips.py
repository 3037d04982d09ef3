"""Validate training data, and cut it into clips with the same VAD and gain as at recognition time."""

import hashlib
import math
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from raadi.errors import UnreadableError, UsageError, describe
from raadi.language import Profile
from raadi.machine import cores
from raadi.models.card import Card
from raadi.readers.audio import RATE, Audio, stretches
from raadi.records import OnProgress, Progress
from raadi.speech.ctc import chunks
from raadi.speech.windows import windows
from raadi.training.sources import Row, Skip, recordings_in, rows

_FILES_AT_ONCE = 8  # recordings
MAX_SECONDS = 60  # of a clip; a longer recording is aligned with its text
MAX_UNTRANSCRIBED_HOURS, _LEAST_SHARE = 10, 300  # and the seconds that are taken of a recording, if it has them
_LONGEST = 1000 * 3600  # seconds
_MAX_RATE, _MIN_RATE = 35, 2  # letters a second: outside this range the text cannot match the audio
_EASY_RATE, _LEAST_HOP = 13, 112  # letters a second that need no slowing; samples

_Speech = bytes | list[bytes] | str  # a clip as 16-bit PCM; a long recording's; or why there is none


@dataclass(frozen=True)
class Clip:
    text: str
    digest: str  # of its samples
    store: Path  # a file of 16-bit samples, since hours of them should not be kept in memory
    offset: int
    length: int
    speaker: str | None = None

    @property
    def seconds(self) -> float:
        return self.length / RATE

    @property
    def samples(self) -> np.ndarray:
        return np.fromfile(self.store, np.int16, self.length, offset=self.offset) / np.float32(1 << 15)


class Tape(NamedTuple):
    """A long recording, cut at its pauses into clips that have no text yet."""

    where: str
    clips: list[Clip]
    text: str  # of the whole, if there is any


def gather(
    sources: Sequence[Path], language: Profile, store: BinaryIO, skip: Skip, on_progress: OnProgress
) -> tuple[list[Clip], list[Tape]]:
    by_file: dict[Path, list[Row]] = {}
    for source in sources:
        for row in rows(source, language, skip):
            by_file.setdefault(row.file, []).append(row._replace(text=" ".join(language.spoken_words(row.text))))
    clips, tapes = [], []
    for row, result in _in_turn(list(by_file.values()), _checked, on_progress):
        if isinstance(result, str):
            skip(f"{row.where}: {result}")
        elif isinstance(result, bytes):
            clips.append(_stored(result, store, row.text, row.speaker))
        else:
            tapes.append(Tape(row.where, [_stored(sound, store, "", row.speaker) for sound in result], row.text))
    store.flush()
    return clips, tapes


def untranscribed_clips(roots: Sequence[Path], store: BinaryIO, skip: Skip, on_progress: OnProgress) -> list[Clip]:
    """At most MAX_UNTRANSCRIBED_HOURS, from as many recordings as may be, since they have more voices."""
    files, clips = recordings_in(roots, skip), list[Clip]()
    if not files:
        raise UsageError(f"there is no recording in {', '.join(map(str, roots))}")
    random.Random(0).shuffle(files)
    left = MAX_UNTRANSCRIBED_HOURS * 3600.0

    def cut(number: int) -> Iterator[tuple[Row, _Speech]]:
        share = max(MAX_UNTRANSCRIBED_HOURS * 3600 / len(files), _LEAST_SHARE)
        row = Row(str(files[number]), files[number], "", end=share)
        try:
            yield row, _pieces(row) or "no speech is heard in it"
        except (UnreadableError, OSError) as error:
            yield row, describe(error)

    for row, result in _in_turn(range(len(files)), cut, on_progress):
        if isinstance(result, list):
            clips += (_stored(sound, store) for sound in result)
            if (left := left - sum(map(len, result)) / 2 / RATE) <= 0:
                break
        else:
            skip(f"{row.where}: {result!s}")
    store.flush()
    return clips


def hop_for(clips: Sequence[Clip], tapes: Sequence[Tape]) -> int:
    """Parakeet's encoder has too few frames for fast speech, so that is slowed, by taking its mel frames closer."""
    letters = sum(len(own.text) for own in clips) + sum(len(tape.text) for tape in tapes)
    seconds = sum(clip.seconds for clip in (*clips, *(clip for tape in tapes for clip in tape.clips)))
    return int(np.clip(16 * round(10 * _EASY_RATE * seconds / max(letters, 1)), _LEAST_HOP, Card.hop))


def _in_turn[File](
    files: Sequence[File], read: Callable[[File], Iterator[tuple[Row, _Speech]]], on_progress: OnProgress
) -> Iterator[tuple[Row, _Speech]]:
    # Most of this work holds the GIL, so more threads would only contend for it.
    with ThreadPoolExecutor(min(cores(), 2)) as workers:
        for first in range(0, len(files), _FILES_AT_ONCE):
            for results in workers.map(lambda file: list(read(file)), files[first : first + _FILES_AT_ONCE]):
                yield from results
            on_progress(Progress("Checking", first, len(files)))


def _stored(sound: bytes, store: BinaryIO, text: str = "", speaker: str | None = None) -> Clip:
    offset = store.tell()
    store.write(sound)
    return Clip(text, hashlib.sha1(sound).hexdigest(), Path(store.name), offset, len(sound) // 2, speaker)


def _checked(file_rows: Sequence[Row]) -> Iterator[tuple[Row, _Speech]]:
    waiting = sorted(file_rows, key=lambda row: row.start, reverse=True)
    try:
        for samples in stretches(Audio(file_rows[0].file), [_span(row, MAX_SECONDS + 1) for row in waiting[::-1]]):
            speech = _speech(waiting[-1], samples)
            yield waiting.pop(), speech
    except (UnreadableError, OSError) as error:
        yield from ((row, f"{row.file.name}: {describe(error)}") for row in reversed(waiting))


def _span(row: Row, most: float) -> tuple[int, int]:
    """A row's start and end in samples, at most so many seconds apart."""
    return round(row.start * RATE), round(min(row.start + most, math.inf if row.end is None else row.end) * RATE)


def _speech(row: Row, samples: np.ndarray) -> _Speech:
    if not row.text:
        return "it has no words"
    if len(samples) > MAX_SECONDS * RATE:
        return _pieces(row) or "no speech is heard in it"
    speech = [window.samples for window in windows([samples])] if len(samples) else []
    if not speech:
        return "no speech is heard in it"
    return misfit(row.text, sum(map(len, speech)) / RATE) or _pcm(np.concatenate(speech))


def misfit(text: str, seconds: float) -> str | None:
    """Why a text cannot be learned from so much speech."""
    if any(map(str.isdigit, text)):
        return "it has a number in digits, which this language has no rules for; write it in words"
    if not _MIN_RATE * (seconds - 2) <= len(text) <= _MAX_RATE * seconds:
        return f"{len(text)} letters cannot be the text of {seconds:.1f} seconds of speech"
    return None


def _pieces(row: Row) -> list[bytes]:
    """A minute is read at a time, and the speech is cut as a CTC recogniser cuts it."""
    first, end = _span(row, _LONGEST)
    minutes = ((begin, min(begin + 60 * RATE, end)) for begin in range(first, end, 60 * RATE))
    sound = takewhile(len, stretches(Audio(row.file), minutes))
    return [_pcm(chunk.samples) for window in windows(sound) for chunk in chunks(window)]


def _pcm(samples: np.ndarray) -> bytes:
    return (samples.clip(-1, 0.9999) * (1 << 15)).astype(np.int16).tobytes()
