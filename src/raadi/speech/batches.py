"""Read a recording into batches of speech, each of which is one task for a worker."""

from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from raadi.errors import UnreadableError, describe
from raadi.readers.audio import Audio
from raadi.speech.windows import Window, windows_of
from raadi.times import listed

_LEAST_BATCH = 15  # seconds


class End(NamedTuple):
    until: float  # seconds
    note: str | None = None  # what could not be decoded
    envelope: bytes = b""
    error: str | None = None


def read(path: Path, heard_until: float, seconds: float) -> Generator[list[Window] | End, None, None]:
    """Batches of about so many seconds, from `heard_until` on; and then, whatever happens, an end."""
    try:
        audio = Audio(path)
        yield from _batches((window for window in windows_of(audio) if window.end > heard_until), seconds)
        yield End(audio.seconds_read, listed("no sound could be decoded at", audio.gaps), audio.envelope)
    except (UnreadableError, OSError) as error:
        yield End(heard_until, error=describe(error))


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
