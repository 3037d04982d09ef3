"""Downmix channels to mono, or keep them separate if each has its own speaker."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

_STEPS = 50  # sub-blocks in a block's loudness envelope
_MIN_VARIATION = 2.0  # standard deviation of the envelope in dB: speech is above it; hiss, hum and timecode are below
_POWER_FLOOR = 1e-9  # power
_SAME, _DIFFERENT = 0.7, 0.4  # thresholds on the correlation of two channels' envelopes


def mixed(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The mean of the channels that carry speech. During a pause, the last choice of channels is kept."""
    chosen = np.ones(0, bool)
    for block in blocks:
        if len(block) <= 1:
            yield block[0]
            continue
        active = _loudness(block).std(axis=1) > _MIN_VARIATION
        if active.any():
            chosen = active
        elif len(chosen) != len(block):
            chosen = np.ones(len(block), bool)
        yield _in_phase(block[chosen]).mean(axis=0)


def without_repeats(block: np.ndarray, tracks: int) -> np.ndarray:
    """Silence those of the last rows that say the same as an earlier one. Mixed with it, they would be an echo."""
    loudness = _loudness(block)
    active = np.flatnonzero(loudness.std(axis=1) > _MIN_VARIATION).tolist()
    for earlier, later in combinations(active, 2):
        if later >= len(block) - tracks and np.corrcoef(loudness[[earlier, later]])[0, 1] > _SAME:
            block[later] = 0
    return block


def _in_phase(channels: np.ndarray) -> np.ndarray:
    """Invert any channel whose polarity is opposite to the loudest one's, since the two would cancel."""
    power = np.square(channels).sum(axis=1)
    shared = (channels * channels[power.argmax()]).sum(axis=1)
    return np.where((shared < -0.3 * np.sqrt(power * power.max()))[:, None], -channels, channels)


def apart(blocks: Iterable[np.ndarray]) -> list[int]:
    """The channels to transcribe separately, if some carry different speech at the same time; otherwise none."""
    same, different, active = dict[tuple[int, ...], int](), dict[tuple[int, ...], int](), dict[int, int]()
    for block in blocks:
        loudness = _loudness(block)
        active_now = np.flatnonzero(loudness.std(axis=1) > _MIN_VARIATION).tolist()
        for channel in active_now:
            active[channel] = active.get(channel, 0) + 1
        for pair in combinations(active_now, 2):
            correlation = np.corrcoef(loudness[list(pair)])[0, 1]
            same[pair] = same.get(pair, 0) + (correlation > _SAME)
            different[pair] = different.get(pair, 0) + (correlation < _DIFFERENT)
    kept: list[int] = []
    for channel in sorted(active):
        if all(different.get((earlier, channel), 0) >= 3 * same.get((earlier, channel), 0) for earlier in kept):
            kept.append(channel)
    return kept if any(different.get(pair, 0) > 1 for pair in combinations(kept, 2)) else []


def _loudness(channels: np.ndarray) -> np.ndarray:
    """Each channel's envelope in dB, with a floor 40 dB below its peak."""
    steps = min(_STEPS, channels.shape[1])
    power = np.square(channels[:, : channels.shape[1] // steps * steps]).reshape(len(channels), steps, -1).mean(axis=2)
    return 10 * np.log10(power + power.max(axis=1, keepdims=True) / 1e4 + _POWER_FLOOR)
