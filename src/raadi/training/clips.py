"""Validate training data, and cut it into clips with the same VAD and gain as at recognition time."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raadi.errors import UnreadableError, describe
from raadi.language import Profile
from raadi.machine import cores
from raadi.readers.audio import RATE, Audio, stretches
from raadi.records import OnProgress, Progress
from raadi.speech.windows import windows
from raadi.training.sources import Row, Skip, rows

_FILES_AT_ONCE = 8  # recordings
MAX_SECONDS = 60  # seconds
_MAX_RATE, _MIN_RATE = 35, 2  # letters a second: outside this range the text cannot match the audio


@dataclass(frozen=True)
class Clip:
    text: str
    digest: str  # of its samples
    store: Path  # a file of 16-bit samples, since hours of them should not be kept in memory
    offset: int
    length: int

    @property
    def seconds(self) -> float:
        return self.length / RATE

    @property
    def samples(self) -> np.ndarray:
        return np.fromfile(self.store, np.int16, self.length, offset=self.offset) / np.float32(1 << 15)


def gather(sources: Sequence[Path], language: Profile, store: Path, skip: Skip, on_progress: OnProgress) -> list[Clip]:
    by_file: dict[Path, list[Row]] = {}
    for source in sources:
        for row in rows(source, language, skip):
            by_file.setdefault(row.file, []).append(row._replace(text=" ".join(language.spoken_words(row.text))))
    clips = []
    # Most of this work holds the GIL, so more threads would only contend for it.
    with store.open("wb") as stream, ThreadPoolExecutor(min(cores(), 2)) as workers:
        files = list(by_file.values())
        for first in range(0, len(files), _FILES_AT_ONCE):
            for checked in workers.map(
                lambda file_rows: list(_checked(file_rows)), files[first : first + _FILES_AT_ONCE]
            ):
                for row, result in checked:
                    if isinstance(result, str):
                        skip(f"{row.where}: {result}")
                    else:
                        digest = hashlib.sha1(result).hexdigest()
                        clips.append(Clip(row.text, digest, store, stream.tell(), len(result) // 2))
                        stream.write(result)
            on_progress(Progress("Checking", first, len(files)))
    return clips


def _checked(file_rows: Sequence[Row]) -> Iterator[tuple[Row, bytes | str]]:
    """Each row of one recording, with its speech as 16-bit PCM or the reason why it is unusable."""
    waiting = sorted(file_rows, key=lambda row: row.start, reverse=True)
    try:
        for samples in stretches(Audio(file_rows[0].file), map(_span, waiting[::-1])):
            row = waiting.pop()
            yield row, _speech(row, samples)
    except (UnreadableError, OSError) as error:
        yield from ((row, f"{row.file.name}: {describe(error)}") for row in reversed(waiting))


def _span(row: Row) -> tuple[int, int]:
    """A row's start and end in samples. A row that is too long is cut just past the limit, so that it is refused."""
    return round(row.start * RATE), round(
        min(row.start + MAX_SECONDS + 1, math.inf if row.end is None else row.end) * RATE
    )


def _speech(row: Row, samples: np.ndarray) -> bytes | str:
    if not row.text:
        return "it has no words"
    if any(map(str.isdigit, row.text)):
        return "it has a number in digits, which this language has no rules for; write it in words"
    if len(samples) > MAX_SECONDS * RATE:
        return f"it lasts more than {MAX_SECONDS} seconds; cut it into sentences"
    speech = [window.samples for window in windows([samples])] if len(samples) else []
    if not speech:
        return "no speech is heard in it"
    seconds = sum(map(len, speech)) / RATE
    if not _MIN_RATE * (seconds - 2) <= len(row.text) <= _MAX_RATE * seconds:
        return f"{len(row.text)} letters cannot be the text of {seconds:.1f} seconds of speech"
    return (np.concatenate(speech).clip(-1, 0.9999) * (1 << 15)).astype(np.int16).tobytes()
