"""Log-mel features, as Whisper, NeMo's and Kaldi's models take them."""

from functools import cache

import numpy as np
from scipy.fft import rfft
from scipy.sparse import csr_array

from raadi.readers.audio import RATE

HOP, _WINDOW = 160, 400  # samples


def whisper_features(samples: np.ndarray, bins: int) -> np.ndarray:
    """(bins, frames)"""
    power = _mel_power(np.pad(samples, _WINDOW // 2, "reflect"), np.hanning(_WINDOW + 1)[:-1], bins)
    levels = np.log10(power[:, : len(samples) // HOP].clip(min=1e-10))
    return (levels.clip(min=levels.max() - 8) + 4) / 4


def nemo_features(samples: np.ndarray, bins: int, hop: int = HOP) -> np.ndarray:
    """(frames, bins), each bin with zero mean and unit variance."""
    emphasised, size = np.concatenate([samples[:1], samples[1:] - np.float32(0.97) * samples[:-1]]), 512
    power = _mel_power(np.pad(emphasised, size // 2), np.pad(np.hanning(_WINDOW), (size - _WINDOW) // 2), bins, hop)
    levels = np.log(power[:, : len(samples) // hop].T + np.float32(2**-24))
    return (levels - levels.mean(axis=0)) / (levels.std(axis=0, ddof=1) + np.float32(1e-5))


def kaldi_features(samples: np.ndarray, bins: int) -> np.ndarray:
    """(bins, frames)"""
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(np.float32, copy=False), _WINDOW)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= np.float32(0.97) * frames[:, :-1]
    spectrum = rfft(frames * (np.hanning(_WINDOW) ** 0.85).astype(np.float32), 512)
    return np.log((_kaldi_filters(bins) @ (spectrum.real**2 + spectrum.imag**2).T).clip(min=np.finfo("f").eps))


def _mel_power(padded: np.ndarray, window: np.ndarray, bins: int, hop: int = HOP) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(padded.astype(np.float32, copy=False), len(window))[::hop]
    spectrum = rfft(frames * window.astype(np.float32))
    return _filters(len(window), bins) @ (spectrum.real**2 + spectrum.imag**2).T


@cache
def _filters(size: int, bins: int) -> csr_array:
    """Slaney's mel scale: linear up to 1 kHz, and logarithmic above. Sparse, since BLAS would wake spinning threads."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bins + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))[:, None]
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    rising, falling = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2]), (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    return csr_array((np.minimum(rising, falling).clip(min=0) * 2 / (edges[2:] - edges[:-2])).astype(np.float32))


@cache
def _kaldi_filters(bins: int) -> csr_array:
    """Triangles on HTK's mel scale, from 20 Hz up."""
    mels = np.log1p(np.fft.rfftfreq(512, 1 / RATE) / 700)
    centres, step = np.linspace(np.log1p(20 / 700), mels[-1], bins + 2, retstep=True)
    return csr_array((1 - np.abs(mels - centres[1:-1, None]) / step).clip(min=0).astype(np.float32))
