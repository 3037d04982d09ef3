"""A voiceprint is the weighted sum of a speaker's embeddings, followed by the sum of the weights."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from raadi.diarization.pieces import reliability, tier_of, unit, weighted_embeddings
from raadi.records import Turn
from raadi.timeline import by_speaker

TELEPHONE = Path(__file__).with_name("telephone.npy")  # the directions in which a line moves an embedding
_OWN = 0.7  # the share of a piece that must lie in its speaker's turns, and in nobody else's
_MIN_WEIGHT = 1.0  # about five seconds of speech
_NOISE = 0.6  # the weight at which half of a voiceprint is noise
_EVEN, _STEEPNESS = 0.65, 20.0  # the logistic curve from a similarity to a confidence


def voiceprints(pieces: np.ndarray, turns: Sequence[Turn]) -> dict[str, np.ndarray]:
    """Of the speakers who talk alone for long enough."""
    sums: dict[str, np.ndarray] = {}
    for channel in np.unique(pieces["channel"]).tolist():
        own = pieces[pieces["channel"] == channel]
        timelines = by_speaker(turn for turn in turns if turn.tier is None or tier_of(channel) in (None, turn.tier))
        is_own = [t.overlap(own["start"], own["end"]) > _OWN * (own["end"] - own["start"]) for t in timelines.values()]
        rows = np.column_stack([weighted_embeddings(own), reliability(own["seconds"])])
        is_unshared = np.sum(is_own, axis=0) == 1
        for name, flags in zip(timelines, is_own, strict=True):
            sums[name] = sums.get(name, 0) + rows[flags & is_unshared].sum(axis=0)
    return {name: voiceprint for name, voiceprint in sums.items() if voiceprint[-1] >= _MIN_WEIGHT}


def similarities(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The cosine of each pair after nuisance attribute projection, corrected for the noise of little speech."""

    def corrected(prints: np.ndarray) -> np.ndarray:
        voices = prints[:, :-1] - prints[:, :-1] @ _nuisance().T @ _nuisance()
        return unit(voices) * np.sqrt(1 + _NOISE / (prints[:, -1:] + _NOISE))

    return corrected(ones) @ corrected(others).T


def confidences(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, that the two are one voice."""
    return 1 / (1 + np.exp(_STEEPNESS * (_EVEN - similarities(ones, others))))


@cache
def _nuisance() -> np.ndarray:
    return np.load(TELEPHONE)
