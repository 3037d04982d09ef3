"""Acoustic fingerprints: what tells one recording from another, whatever its container, codec, tags or level."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from raadi.readers.audio import RATE
from raadi.readers.excerpts import excerpts

LENGTH_TOLERANCE = 0.3  # seconds: lossy codecs pad the ends

_MOST_EXCERPTS = 16
_LONGEST = 2.0  # seconds in an excerpt
_FRAMES = 3  # half-overlapping, in each excerpt. Frames this long do not notice a codec's delay.
_BAND_EDGES = np.geomspace(200, 3000, 17)  # hertz: what a telephone line and every codec keep
_DYNAMIC_RANGE = 45  # decibels below the loudest band that count; codecs replace what is fainter
_SILENCE = -95  # decibels below full scale, in the loudest band: the level of dither
_MOST_RESIDUAL = 0.35  # of the variation in time, that two encodings of one sound may differ by
_MOST_DECIBELS = 4.0  # by which they may differ in one excerpt, or in their mean spectra


@dataclass(frozen=True)
class Fingerprint:
    """Band energies of excerpts spread evenly over a recording."""

    data: bytes  # a byte for each excerpt, frame and band, in quarter decibels above the floor

    @classmethod
    def of(cls, path: Path, duration: float) -> Self | None:
        """None if the excerpts are silent: silence identifies nothing."""
        # A power of two, so that a slightly other length gives the same places. 1.07 keeps round lengths off its steps.
        step = 2.0 ** math.ceil(math.log2(max(duration, 2) / _MOST_EXCERPTS / 1.07))
        seconds = min(4 * step, _LONGEST)  # in a short recording they overlap
        starts = [number * step + max(step - seconds, 0) / 2 for number in range(_MOST_EXCERPTS + 1)]
        samples = excerpts(path, [start for start in starts if start < duration], seconds)
        samples = np.pad(samples, ((0, len(starts) - len(samples)), (0, 0)))
        size = samples.shape[1] // 2
        frames = np.stack([samples[:, n * size // 2 :][:, :size] for n in range(_FRAMES)], axis=1)
        power = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32)) / size) ** 2
        bands = np.add.reduceat(power, np.round(_BAND_EDGES * size / RATE).astype(int), axis=2)[..., :-1]
        decibels = 10 * np.log10(bands + 1e-20)
        if decibels.max() < _SILENCE:
            return None
        levels = (decibels - decibels.max() + _DYNAMIC_RANGE).clip(min=0)
        return cls(np.round(4 * levels).astype(np.uint8).tobytes())

    def matches(self, other: Fingerprint) -> bool:
        # Most pairs end at this test, which takes a thousandth of the time of the next.
        (signs, clear), (other_signs, other_clear) = self._changes, other._changes
        compared = clear & other_clear
        if 5 * ((signs ^ other_signs) & compared).bit_count() > compared.bit_count():
            return False
        live = self._levels.any(axis=(1, 2)) | other._levels.any(axis=(1, 2))
        levels, other_levels = self._levels[live], other._levels[live]
        difference = levels - other_levels
        colouring = difference.mean(axis=(0, 1))
        residual = difference - colouring
        variation = (levels - levels.mean(axis=(0, 1))).std()
        return bool(
            residual.std() <= _MOST_RESIDUAL * variation + 0.05
            and np.sqrt((residual**2).mean(axis=(1, 2))).max() <= _MOST_DECIBELS
            and colouring.std() <= _MOST_DECIBELS
        )

    @cached_property
    def _levels(self) -> np.ndarray:
        return np.frombuffer(self.data, np.uint8).reshape(-1, _FRAMES, len(_BAND_EDGES) - 1) / np.float32(4)

    @cached_property
    def _changes(self) -> tuple[int, int]:
        """Two bit masks: whether each band rises within its excerpt, and whether it changes clearly."""
        change = np.diff(self._levels, axis=1)
        return int.from_bytes(np.packbits(change > 0)), int.from_bytes(np.packbits(np.abs(change) >= 0.5))


def envelopes_match(first: bytes, second: bytes) -> bool:
    """Of `Audio.envelope`. False if a third of a second was silenced or replaced anywhere."""
    length = min(len(first), len(second))
    if length < 3:
        return True
    levels = np.array([np.frombuffer(data, np.uint8)[:length] for data in (first, second)], np.float32)
    levels = (levels - np.quantile(levels, 0.9, axis=1, keepdims=True)).clip(min=-25)
    # Each level is compared with the range of the other's neighbouring levels, since a codec may shift the sound.
    around = np.lib.stride_tricks.sliding_window_view(levels[::-1], 3, axis=1)
    differs = (levels[:, 1:-1] < around.min(axis=2) - 8) | (levels[:, 1:-1] > around.max(axis=2) + 8)
    return not (differs[:, :-1] & differs[:, 1:]).any()
