"""Read a recording into batches of speech, each of which is one task for a worker."""

from collections.abc import Callable, Generator, Iterable, Iterator
from heapq import merge
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raadi.diarization.segmentation import Excerpt, excerpts
from raadi.errors import UnreadableError, describe
from raadi.readers.audio import BLOCK_SECONDS, Audio
from raadi.readers.channels import apart
from raadi.speech.windows import Window, windows
from raadi.times import DAMAGED, listed

_LEAST_BATCH = 15  # seconds
_CHANNEL_SAMPLE = 300  # seconds at the start of a recording from which to decide whether to separate channels

Speech = list[Window] | Excerpt  # a batch to recognise, or to find speakers in


class End(NamedTuple):
    until: float  # seconds
    note: str | None = None  # what could not be decoded
    envelope: bytes = b""
    error: str | None = None


def read(path: Path, heard_until: float, seconds: float, for_speakers: bool) -> Generator[Speech | End]:
    """Batches from `heard_until` on, of about so many seconds of speech; and then, whatever happens, an end."""
    try:
        audio = Audio(path)
        if for_speakers:
            yield from _by_channel(audio, excerpts, heard_until)
        else:
            yield from _batches(_by_channel(audio, windows, heard_until), seconds)
        yield End(audio.seconds_read, listed(DAMAGED, audio.gaps), audio.envelope)
    except (UnreadableError, OSError) as error:
        yield End(heard_until, error=describe(error))


def end_of(speech: Speech) -> float:
    return speech.end if isinstance(speech, Excerpt) else speech[-1].end


def _by_channel[Stretch: (Window, Excerpt)](
    audio: Audio, cut: Callable[[Iterable[np.ndarray], int | None], Iterator[Stretch]], heard_until: float
) -> Iterator[Stretch]:
    """Channels with different speakers are cut separately, since the speakers may overlap."""
    channels = apart(islice(audio.blocks(), _CHANNEL_SAMPLE // BLOCK_SECONDS)) if audio.channels > 1 else []
    streams = [cut(audio.channel(number), number) for number in channels] or [cut(audio, None)]
    return (stretch for stretch in merge(*streams, key=lambda stretch: stretch.end) if stretch.end > heard_until)


def _batches(stream: Iterable[Window], size: float) -> Iterator[list[Window]]:
    """Little speech is never left alone at the end: it needs the rest for language ID."""
    full, batch = list[Window](), list[Window]()
    for window in stream:
        batch.append(window)
        seconds = sum(window.seconds for window in batch)
        if full and seconds >= _LEAST_BATCH:
            yield full
            full = []
        if seconds >= size:
            full, batch = batch, []
    if full or batch:
        yield full + batch
