"""Voice activity detection (VAD) and changes of speaker, in frames of 32 ms, by pyannote's segmentation model."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from raadi.models.sessions import session
from raadi.readers.audio import RATE

FRAME = 512  # samples
FRAME_SECONDS = FRAME / RATE
SPEECH_THRESHOLD = 0.35
CHUNK, _HOP = 312, 234  # frames: the model was trained on ten seconds, and is least sure at their ends
# The model's classes: nobody, each of three speakers alone, and each pair.
POWERSET = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
_SHORTEST = 2 * RATE  # samples that the model is given
_STEP, _CENTRE = 270, 495  # samples between the model's own frames, and to the middle of the first
_TURN = 30  # of the model's frames, half a second, that a speaker must talk alone for a change to count
_MAX_GAIN = 300.0  # 50 dB: enough for the quietest tape, and digital silence stays silent
_MIN_PEAK, _PEAK_RADIUS = 0.05, 15  # sound is amplified where its peak within so many frames is below this level
_SILENT = 1e-5  # a frame's peak: less than one step of 16 bits


class Activity(NamedTuple):
    frames: np.ndarray  # samples, one frame a row
    speech_probs: np.ndarray
    changes: np.ndarray  # whether another speaker begins at each frame


def normalise_gain(samples: np.ndarray) -> np.ndarray:
    """Scale audio to a standard level. The peak is a high quantile, so clicks do not affect it."""
    peak = float(np.quantile(np.abs(samples.ravel()[::4]), 0.999))
    return samples * np.float32(0.4 / max(peak, 0.4 / _MAX_GAIN))


def levelled(frames: np.ndarray) -> np.ndarray:
    """Samples with automatic gain control, so that a distant speaker is not lost beside a near one."""
    frames = normalise_gain(frames)
    peaks = np.pad(np.abs(frames).max(axis=1), _PEAK_RADIUS, "edge")
    nearby = np.lib.stride_tricks.sliding_window_view(peaks, 2 * _PEAK_RADIUS + 1).max(axis=1)
    return (frames * np.clip(_MIN_PEAK / (nearby[:, None] + 1e-9), 1, 30)).ravel()


def segment(blocks: Iterable[np.ndarray]) -> Iterator[Activity]:
    """Where chunks overlap, each counts most for the frames near its middle."""
    weights = np.hanning(CHUNK + 2)[1:-1]
    earlier = np.zeros((3, CHUNK - _HOP))  # weighted speech, weight and changes, from the chunk before
    for frames, is_last in chunks(blocks, CHUNK, _HOP):
        speech_probs, changes = analyse(frames)
        sums = np.array([speech_probs * weights[: len(frames)], weights[: len(frames)], changes])
        sums[:, : earlier.shape[1]] += earlier[:, : len(frames)]
        done, earlier = len(frames) if is_last else _HOP, sums[:, _HOP:]
        yield Activity(frames[:done], (sums[0] / sums[1])[:done], sums[2, :done] > 0)


def analyse(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame of up to ten seconds: the probability of speech, and whether the speaker changes."""
    is_audible, changes = _is_audible(frames), np.zeros(len(frames), bool)
    if not is_audible.any():
        return np.zeros(len(frames)), changes
    places, probs = _classify(frames)
    turns, at = [], 0
    for label, run in groupby(probs.argmax(axis=1).tolist()):
        length = len(list(run))
        if 1 <= label <= 3 and length >= _TURN:
            turns.append((label, at, at + length - 1))
        at += length
    for (speaker, _, end), (next_speaker, start, _) in pairwise(turns):
        if speaker != next_speaker:
            changes[min(int((places[end] + places[start]) / 2), len(frames) - 1)] = True
    return np.interp(np.arange(len(frames)) + 0.5, places, 1 - probs[:, 0]) * is_audible, changes


def class_probs(frames: np.ndarray) -> np.ndarray:
    """For each frame of up to ten seconds, the probability of each row of POWERSET."""
    by_frame, is_audible = np.tile(~POWERSET.any(axis=1), (len(frames), 1)).astype(float), _is_audible(frames)
    if is_audible.any():
        places, probs = _classify(frames)
        middles = np.flatnonzero(is_audible) + 0.5
        by_frame[is_audible] = np.transpose([np.interp(middles, places, column) for column in probs.T])
    return by_frame


def resume_point(frame: int, channel: int | None) -> float:
    """Seconds. A tiny offset for the channel makes it unique in a recording."""
    return round(frame * FRAME_SECONDS + (channel or 0) / 1e4, 4)


def _is_audible(frames: np.ndarray) -> np.ndarray:
    return np.abs(frames).max(axis=1) > _SILENT


def _classify(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the model's own frames lie among ours, and their classes' probabilities."""
    samples = np.pad(levelled(frames), (0, max(_SHORTEST - frames.size, 0))).astype(np.float32)
    log_probs = _model().run(None, {"input_values": samples[None, None]})[0][0]
    return (np.arange(len(log_probs)) * _STEP + _CENTRE) / FRAME, np.exp(log_probs)


@cache
def _model() -> Any:
    return session(Path(__file__).with_name("segmentation") / "model.onnx", threads=1)


def chunks(blocks: Iterable[np.ndarray], size: int, hop: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Overlapping runs of frames, each with whether it is the last."""
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > size * FRAME:
            yield held[: size * FRAME].reshape(size, FRAME), False
            held = held[hop * FRAME :]
    if len(held):
        yield np.pad(held, (0, -len(held) % FRAME)).reshape(-1, FRAME), True
