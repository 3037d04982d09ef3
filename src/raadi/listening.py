"""A recording's sound and picture: a clip, its waveform, a frame."""

import io
from collections import deque
from pathlib import Path

from raadi.errors import NotFoundError, UsageError
from raadi.exports.hits import write_wave
from raadi.quoting import Stretch, excerpt
from raadi.readers.audio import Audio
from raadi.readers.discovery import is_file
from raadi.readers.excerpts import exactly
from raadi.store.cache import cached
from raadi.store.catalogue import Catalogue
from raadi.store.files import Entry
from raadi.times import clock

CLIP_RATE, LONGEST_CLIP = 48_000, 30 * 60


def within_reach(catalogue: Catalogue, path: Path) -> Entry:
    """A recording's file or, if that is on a drive that is unplugged, a copy of it."""
    entry = catalogue.files.get(path)
    if not entry or entry.kind != "recording":
        raise NotFoundError(f"{path.name} is no recording of this archive")
    for copy in (entry, *catalogue.files.of_recording(entry.recording or 0)):
        if copy.kind == "recording" and is_file(copy.path):
            return copy
    raise NotFoundError(f"{path.name} is out of reach: is its drive plugged in?")


def clip(catalogue: Catalogue, path: Path, stretch: Stretch) -> bytes:
    entry, start, end = within_reach(catalogue, path), stretch.get("start"), stretch.get("end")
    if stretch.get("words") or start is None or end is None:
        start, end = excerpt(catalogue, path, stretch).times
    if start is None or end is None:
        raise UsageError("those words have no times")
    end = min(end, entry.duration or end)
    if not 0 <= start < end:
        raise UsageError(
            f"a clip must end after it begins, and begin within the recording's {clock(entry.duration or 0)}"
        )
    if end - start > LONGEST_CLIP:
        raise UsageError(f"a clip may last at most {LONGEST_CLIP // 60} minutes")
    sound = exactly(Path(entry.path), start, end, CLIP_RATE, is_damaged=bool(entry.note))
    write_wave(file := io.BytesIO(), [sound], CLIP_RATE)
    return file.getvalue()


def waveform(catalogue: Catalogue, path: Path) -> bytes:
    entry = catalogue.files.get(path)
    if envelope := entry and entry.recording and catalogue.recordings.envelope(entry.recording):
        return envelope
    source = Path(within_reach(catalogue, path).path)
    if not catalogue.is_writable:
        return _envelope(source)
    return cached(
        catalogue.home.cache, source, "levels", lambda _, file: file.write_bytes(_envelope(source))
    ).read_bytes()


def _envelope(path: Path) -> bytes:
    deque((audio := Audio(path)).blocks(), maxlen=0)
    return audio.envelope
