"""A recording's length and short excerpts of its sound, without decoding all of it."""

import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from raadi.readers.audio import RATE, Audio, opened, part_count, stretches
from raadi.readers.channels import mixed
from raadi.readers.damage import UNSTAMPED, promised_seconds, seems_damaged, stated_seconds

_UNINDEXED = {"mp3", "aac", "ac3", "amr"}  # formats whose length FFmpeg estimates from the bitrate
_PREROLL = 0.5  # seconds decoded before an excerpt, since a codec needs earlier frames to settle
_SEEK_FROM = 40.0  # seconds; excerpts that all end sooner are decoded in one go


def duration_of(path: Path) -> float:
    """Seconds of sound: as the header states them, or else counted from the packets."""
    if part_count(path) > 1:
        return Audio(path).duration
    with opened(path) as (container, (track, *_)):
        stated = promised_seconds(path, container, track)
        if container.format.name not in _UNINDEXED:
            stated = stated or stated_seconds(container)
        if stated:
            return stated
        try:
            counted = float(sum(packet.duration or 0 for packet in container.demux(track)) * (track.time_base or 0))
        except av.FFmpegError:
            counted = 0.0
    return counted or decoded_duration(path)


def decoded_duration(path: Path) -> float:
    return sum(block.shape[1] for block in Audio(path).blocks()) / RATE


def lost_in(path: Path) -> list[tuple[float, float]]:
    """The gaps of an MP3 or the like. They would go unnoticed otherwise, since a player just skips them."""
    with opened(path) as (container, (track, *_)):
        if container.format.name not in UNSTAMPED:
            return []
        if not seems_damaged(container, track, promised_seconds(path, container, track), path.stat().st_size):
            return []
    deque((audio := Audio(path)).blocks(), maxlen=0)
    return audio.gaps


def excerpts(path: Path, starts: Sequence[float], seconds: float) -> np.ndarray:
    """Mono samples, one excerpt a row. `starts` must rise. Sound that is missing is silence."""
    rows = np.zeros((len(starts), round(seconds * RATE)), np.float32)
    if not starts:
        return rows
    try:
        with opened(path) as (container, tracks):
            if len(tracks) == 1 and part_count(path) == 1:
                end = starts[-1] + seconds
                whole = _decode_near(container, tracks[0], 0, end) if end <= _SEEK_FROM else None
                for row, start in zip(rows, starts, strict=True):
                    _paste(row, start, *(whole or _decode_near(container, tracks[0], start, start + seconds)))
                return rows
    except av.FFmpegError:
        rows[:] = 0  # the file is damaged, or its format cannot seek
    time = 0.0
    for block in Audio(path):
        for row, start in zip(rows, starts, strict=True):
            _paste(row, start, block, time)
        time += len(block) / RATE
        if time >= starts[-1] + seconds:
            break
    return rows


def exactly(path: Path, start: float, end: float, rate: int, is_damaged: bool) -> np.ndarray:
    """The mono samples between two times, on the clock that transcripts have."""
    first, last = round(start * rate), round(end * rate)
    with suppress(av.FFmpegError), opened(path) as (container, tracks):
        if len(tracks) == 1 and part_count(path) == 1 and not is_damaged:
            # A seek in a format with no timestamps is a guess. Skipping packets undecoded is exact.
            near = _decode_near(container, tracks[0], start, end, rate, seek=container.format.name not in UNSTAMPED)
            _paste(samples := np.zeros(last - first, np.float32), start, *near, rate)
            return samples
    return next(stretches(Audio(path, rate), [(first, last)]))


def _decode_near(
    container: av.container.InputContainer,
    track: av.AudioStream,
    start: float,
    end: float,
    rate: int = RATE,
    seek: bool = True,
) -> tuple[np.ndarray, float]:
    """Samples that cover a span, and the time of the first."""
    origin = (container.start_time or 0) / av.time_base
    if start and seek:
        container.seek(int((origin + max(start - _PREROLL, 0)) / (track.time_base or 1)), stream=track)
    earliest = -math.inf if seek else (origin + start - 2 * _PREROLL) / (track.time_base or 1)
    packets, frames = (p for p in container.demux(track) if p.pts is None or p.pts >= earliest), []
    for frame in (frame for packet in packets for frame in packet.decode()):
        time = (frame.time or 0) - origin
        if time >= end:
            break
        if time + frame.samples / frame.sample_rate > start - _PREROLL:
            frames.append(frame)
    if not frames:
        return np.empty(0, np.float32), start
    first_time = (frames[0].time or 0) - origin
    shape = frames[0].sample_rate, frames[0].layout.name
    resampler, resampled = av.AudioResampler("flt", rate=rate, frame_size=rate), []
    for frame in frames:
        if (frame.sample_rate, frame.layout.name) == shape:
            frame.pts = None
            resampled += resampler.resample(frame)
    resampled += resampler.resample(None)
    if not resampled:
        return np.empty(0, np.float32), start
    channels = np.vstack([frame.to_ndarray().reshape(frame.samples, -1) for frame in resampled]).T
    channels = np.nan_to_num(channels, posinf=0, neginf=0)
    return next(mixed([channels - channels.mean(axis=1, keepdims=True)])), first_time


def _paste(row: np.ndarray, row_time: float, samples: np.ndarray, time: float, rate: int = RATE) -> None:
    offset = round((time - row_time) * rate)
    first, last = max(offset, 0), min(offset + len(samples), len(row))
    if first < last:
        row[first:last] = samples[first - offset : last - offset]
