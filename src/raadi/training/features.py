"""Encoder features for each clip and for augmented copies of it, computed once and cached on disk."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve, resample_poly

from raadi.machine import cores
from raadi.readers.audio import RATE
from raadi.records import OnProgress, Progress
from raadi.speech.encoder import CHUNK_SECONDS, Frozen
from raadi.speech.vad import normalise_gain
from raadi.store.arrays import bounds, map_arrays, write_arrays
from raadi.training.clips import Clip

_TARGET_HOURS, _MAX_COPIES = 5, 8  # copies are made until there are this many hours
_CHUNK = 64  # clips in each cache file, and so the most that an interruption loses


def copies_for(seconds: float) -> int:
    return int(np.clip(round(_TARGET_HOURS * 3600 / max(seconds, 1)), 2, _MAX_COPIES))


def encode(
    clips: Sequence[Clip], copies: int, encoder: Frozen, folder: Path, on_progress: OnProgress
) -> list[list[np.ndarray]]:
    """For each clip, the vectors of so many copies of it. The first is not augmented."""
    chunks = [(copy, first) for copy in range(copies) for first in range(0, len(clips), _CHUNK)]

    def stored(place: tuple[int, int]) -> list[np.ndarray]:
        copy, chunk = place[0], clips[place[1] : place[1] + _CHUNK]
        digest = hashlib.sha1(repr([clip.digest for clip in chunk]).encode()).hexdigest()
        file, generator = folder / f"{digest}-{copy}.features", np.random.default_rng([copy, int(digest, 16)])
        if not file.exists():
            waveforms = [augment(clip.samples, generator) if copy else clip.samples for clip in chunk]
            vectors = _encode_concatenated(encoder, waveforms, generator)
            write_arrays(file, {"vectors": np.concatenate(vectors), "bounds": bounds(list(map(len, vectors)))})
        arrays = map_arrays(file)
        return np.split(arrays["vectors"], arrays["bounds"][1:-1])

    by_clip: list[list[np.ndarray]] = [[] for _ in clips]
    workers = ThreadPoolExecutor(cores())
    try:
        for done, ((_, first), vectors) in enumerate(zip(chunks, workers.map(stored, chunks), strict=True), 1):
            for number, own in enumerate(vectors, first):
                by_clip[number].append(own)
            on_progress(Progress("Encoding", done, len(chunks)))
    finally:
        workers.shutdown(cancel_futures=True)
    return by_clip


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
    encoder: Frozen, waveforms: list[np.ndarray], generator: np.random.Generator
) -> list[np.ndarray]:
    """Encode clips joined end to end, so that the encoder sees inputs as long as those at recognition time."""
    waveforms = [np.pad(samples, (0, -len(samples) % encoder.hop)) for samples in waveforms]
    groups: list[list[int]] = [[]]
    for number in generator.permutation(len(waveforms)).tolist():
        if groups[-1] and sum(len(waveforms[index]) for index in [*groups[-1], number]) > CHUNK_SECONDS * RATE:
            groups.append([])
        groups[-1].append(number)
    vectors: dict[int, np.ndarray] = {}
    for group in groups:
        frames = np.concatenate([waveforms[index] for index in group]).reshape(-1, encoder.hop)
        pieces = np.array_split(frames, -(-frames.size // (CHUNK_SECONDS * RATE * 3 // 2)))
        encoded = np.concatenate([encoder.exact(piece.ravel()) for piece in pieces]).astype(np.float16)
        vectors |= zip(
            group, np.split(encoded, np.cumsum([len(waveforms[index]) // encoder.hop for index in group])), strict=False
        )
    return [vectors[number] for number in range(len(waveforms))]
