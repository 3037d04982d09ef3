"""Encoder features for each clip and for augmented copies of it, computed once and cached on disk."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve, resample_poly

from raadi.machine import cores
from raadi.readers.audio import RATE
from raadi.records import OnProgress, Progress
from raadi.speech.encoder import CHUNK_SECONDS, HOP, Encoder
from raadi.speech.vad import normalise_gain
from raadi.store.arrays import bounds, map_arrays, write_arrays
from raadi.training.clips import Clip

_TARGET_HOURS, _MAX_COPIES = 5, 8  # copies are made until there are this many hours
_CHUNK = 64  # clips in each cache file, and so the most that an interruption loses


def encode(
    held_out: Sequence[Clip], train_clips: Sequence[Clip], weights: Path, work: Path, on_progress: OnProgress
) -> list[list[np.ndarray]]:
    """The held-out clips' features, then those of each copy of the training clips. The first copy is not augmented."""
    count = int(np.clip(round(_TARGET_HOURS * 3600 / sum(clip.seconds for clip in train_clips)), 2, _MAX_COPIES))
    chunks = [
        (copy, first, clips[first : first + _CHUNK])
        for copy, clips in enumerate([held_out, *[train_clips] * count])
        for first in range(0, len(clips), _CHUNK)
    ]
    encoder = Encoder(weights, cores(), 1)

    def stored(copy: int, first: int, clips: Sequence[Clip]) -> list[np.ndarray]:
        file, generator = work / f"{copy}-{first}.features", np.random.default_rng([copy, first])
        if not file.exists():
            waveforms = [augment(clip.samples, generator) if copy > 1 else clip.samples for clip in clips]
            vectors = _encode_concatenated(encoder, waveforms, generator)
            write_arrays(file, {"vectors": np.concatenate(vectors), "bounds": bounds(list(map(len, vectors)))})
        arrays = map_arrays(file)
        return np.split(arrays["vectors"], arrays["bounds"][1:-1])

    copies: list[list[np.ndarray]] = [[] for _ in range(count + 1)]
    workers = ThreadPoolExecutor(cores())
    try:
        results = workers.map(stored, *zip(*chunks, strict=True))
        for done, (chunk, vectors) in enumerate(zip(chunks, results, strict=True), 1):
            copies[chunk[0]] += vectors
            on_progress(Progress("Encoding", done, len(chunks)))
    finally:
        workers.shutdown(cancel_futures=True)
    return copies


def augment(samples: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Speed perturbation, reverberation, coloured noise and telephone bandwidth.

    The training data may have one speaker in one room, and the model must generalise to others.
    """
    samples = resample_poly(samples, generator.integers(17, 26), 20)  # mostly slower, which also lowers the pitch
    if generator.random() < 0.4:
        length = int(RATE * generator.uniform(0.1, 0.5))
        impulse_response = generator.standard_normal(length) * np.exp(-7 * np.arange(length) / length)
        impulse_response *= generator.uniform(0.2, 1) / np.sqrt(np.square(impulse_response).sum())
        samples = samples + fftconvolve(samples, impulse_response)[: len(samples)]
    if generator.random() < 0.6:
        spectrum = np.fft.rfft(generator.standard_normal(1 << 16))
        noise = np.resize(np.fft.irfft(spectrum / (20 + np.arange(len(spectrum))) ** generator.random()), len(samples))
        samples = samples + noise * samples.std() / noise.std() * 10 ** (-generator.uniform(5, 30) / 20)
    if generator.random() < 0.2:  # down to 8 kHz and back
        samples = resample_poly(resample_poly(samples, 1, 2), 2, 1)
    return normalise_gain(samples).astype(np.float32)


def _encode_concatenated(
    encoder: Encoder, waveforms: list[np.ndarray], generator: np.random.Generator
) -> list[np.ndarray]:
    """Encode clips joined end to end, so that the encoder sees inputs as long as those at recognition time."""
    waveforms = [np.pad(samples, (0, -len(samples) % HOP)) for samples in waveforms]
    groups: list[list[int]] = [[]]
    for number in generator.permutation(len(waveforms)).tolist():
        if groups[-1] and sum(len(waveforms[index]) for index in [*groups[-1], number]) > CHUNK_SECONDS * RATE:
            groups.append([])
        groups[-1].append(number)
    vectors: dict[int, np.ndarray] = {}
    for group in groups:
        frames = np.concatenate([waveforms[index] for index in group]).reshape(-1, HOP)
        pieces = np.array_split(frames, -(-frames.size // (CHUNK_SECONDS * RATE * 3 // 2)))
        encoded = np.concatenate([encoder.exact(piece.ravel()) for piece in pieces]).astype(np.float16)
        vectors |= zip(
            group, np.split(encoded, np.cumsum([len(waveforms[index]) // HOP for index in group])), strict=False
        )
    return [vectors[number] for number in range(len(waveforms))]
