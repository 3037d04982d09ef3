"""Cut a recording into excerpts of a minute, and each excerpt into pieces of one voice."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from raadi.diarization.embedder import BINS, embed
from raadi.diarization.pieces import MIXED, PIECE
from raadi.speech import vad
from raadi.speech.features import HOP, kaldi_features
from raadi.speech.vad import CHUNK, FRAME, FRAME_SECONDS, POWERSET

_HOP = CHUNK // 2  # frames between chunks: each frame is heard twice
_EXCERPT = 12 * _HOP  # frames between excerpts
_MARGIN = _HOP // 2  # frames at each side of an excerpt that are only context
_ORDERS = np.array(list(permutations(range(3))))
_MAX_PIECE, _MIN_PIECE, _BREATH = 94, 4, 8  # frames: 3 s, 0.13 s, and a pause of 0.25 s that does not end a piece
_MIN_EMBEDDED = 0.3  # seconds


@dataclass(frozen=True, eq=False)
class Excerpt:
    frames: np.ndarray  # samples, one frame a row
    number: int
    is_last: bool
    channel: int | None

    @property
    def own_frames(self) -> range:
        return range(_MARGIN if self.number else 0, len(self.frames) - (0 if self.is_last else _MARGIN))

    @property
    def end(self) -> float:
        return vad.resume_point(self.number * _EXCERPT + self.own_frames.stop, self.channel)


def excerpts(blocks: Iterable[np.ndarray], channel: int | None = None) -> Iterator[Excerpt]:
    for number, (frames, is_last) in enumerate(vad.chunks(blocks, _EXCERPT + _HOP, _EXCERPT)):
        yield Excerpt(frames, number, is_last, channel)


def pieces_of(excerpt: Excerpt, embedder: Path) -> np.ndarray:
    is_active = _activity(excerpt.frames)
    runs = sorted(_runs(is_active, excerpt.own_frames))
    pieces = np.zeros(len(runs), PIECE)
    if not runs:
        return pieces
    pieces["start"], pieces["end"] = (np.array(runs).T[:2] + excerpt.number * _EXCERPT) * FRAME_SECONDS
    pieces["channel"] = MIXED if excerpt.channel is None else excerpt.channel
    pieces["excerpt"], pieces["local_speaker"] = excerpt.number, [speaker for *_, speaker in runs]
    features = kaldi_features(vad.normalise_gain(excerpt.frames).ravel(), BINS)
    frame_of = np.arange(features.shape[1]) * HOP // FRAME
    is_alone = is_active.sum(axis=1)[frame_of] < 2
    for piece, (first, end, _) in zip(pieces, runs, strict=True):
        own = features[:, is_alone & (first <= frame_of) & (frame_of < end)]
        if (seconds := own.shape[1] * HOP / FRAME * FRAME_SECONDS) >= _MIN_EMBEDDED:
            embedding = embed(embedder, own)
            piece["seconds"], piece["embedding"] = seconds, np.round(embedding * 127 / np.abs(embedding).max())
    return pieces


def _activity(frames: np.ndarray) -> np.ndarray:
    """Whether each of three local speakers talks in each frame. A chunk's speakers are matched to those before it."""
    votes, counts = np.zeros((len(frames), 3)), np.zeros((len(frames), 3))
    for first in range(0, max(len(frames) - _HOP, 1), _HOP):
        chunk = slice(first, first + CHUNK)
        probs = vad.class_probs(frames[chunk])
        probs = probs * np.hanning(CHUNK + 2)[1 : len(probs) + 1, None]  # it is least sure at a chunk's ends
        speaker_probs = probs @ POWERSET
        agreement = votes[chunk].T @ speaker_probs
        votes[chunk] += speaker_probs[:, _ORDERS[agreement[range(3), _ORDERS].sum(axis=1).argmax()]]
        counts[chunk] += probs @ (POWERSET.sum(axis=1, keepdims=True) == range(3))
    median_count = (counts.cumsum(axis=1) < counts.sum(axis=1, keepdims=True) / 2).sum(axis=1)
    return np.argsort(np.argsort(-votes, axis=1), axis=1) < median_count[:, None]


def _runs(is_active: np.ndarray, own: range) -> Iterator[tuple[int, int, int]]:
    """The first frame, end and local speaker of each piece."""
    for speaker, talks in enumerate(is_active.T.copy()):
        for first, end in _true_runs(~talks):
            if first and end < len(talks) and end - first < _BREATH and not is_active[first:end].any():
                talks[first:end] = True
        for first, end in _true_runs(talks[own.start : own.stop]):
            if end - first >= _MIN_PIECE:
                cuts = np.linspace(first, end, math.ceil((end - first) / _MAX_PIECE) + 1).round().astype(int)
                yield from ((low, high, speaker) for low, high in pairwise((cuts + own.start).tolist()))


def _true_runs(flags: np.ndarray) -> list[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
