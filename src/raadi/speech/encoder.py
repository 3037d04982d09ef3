"""Whisper's encoder: samples to one feature vector for every 20 ms."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from raadi.models import runtime
from raadi.readers.audio import RATE
from raadi.speech.features import whisper_features

STEP = 0.02  # seconds between outputs
HOP = round(STEP * RATE)
CHUNK_SECONDS = 10  # encoded at a time for a CTC head: long enough for context, short enough for cheap attention


class Encoder:
    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        def probe(model: ctranslate2.models.Whisper) -> object:
            return model.encode(view(np.zeros((1, model.n_mels, 100))))

        self.model = runtime.load(ctranslate2.models.Whisper, folder, workers, threads, probe)

    def padded(self, clips: Sequence[np.ndarray], length: int) -> np.ndarray:
        """Encode the clips, each padded with silence to `length` samples."""
        features = np.array(
            [whisper_features(np.pad(clip, (0, length - len(clip))), self.model.n_mels) for clip in clips]
        )
        # On a CPU, batching is no faster and takes far more memory.
        batches = [features] if self.model.device == "cuda" else features[:, None]
        return np.concatenate([runtime.to_numpy(self.model.encode(view(batch))) for batch in batches])

    def exact(self, samples: np.ndarray) -> np.ndarray:
        """Encode a clip of up to 29.5 seconds, and drop the frames of its padding."""
        steps = -(-len(samples) // HOP)
        return self.padded([samples], min(steps + 25, 1500) * HOP)[0, :steps]


def view(array: np.ndarray) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array, np.float32))
