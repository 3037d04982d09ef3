"""Encoders, from samples to feature vectors: Whisper's gives one for every 20 ms, and Parakeet's for about 80."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from raadi.models import runtime
from raadi.models.known import PARAKEET_CUTS
from raadi.models.sessions import gpu_session, session
from raadi.readers.audio import RATE
from raadi.speech.features import nemo_features, whisper_features
from raadi.speech.transducer import probe

STEP = 0.02  # seconds between outputs
HOP = round(STEP * RATE)
CHUNK_SECONDS = 10  # encoded at a time for a CTC head: long enough for context, short enough for cheap attention


class Encoder:
    hop, stack = HOP, 2  # samples between vectors, and the vectors that a CTC head takes at a step

    def __init__(self, folder: Path, workers: int, threads: int) -> None:
        def encode_silence(model: ctranslate2.models.Whisper) -> object:
            return model.encode(view(np.zeros((1, model.n_mels, 100))))

        self.model = runtime.load(ctranslate2.models.Whisper, folder, workers, threads, encode_silence)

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


class ParakeetLayers:
    stack = 1

    def __init__(self, folder: Path, threads: int, mel_hop: int) -> None:
        self.hop, self._mel_hop = 8 * mel_hop, mel_hop
        integers, floats = (folder / name for name in PARAKEET_CUTS.values())
        self._session = gpu_session(floats, probe) or session(integers, threads)
        self._bins = self._session.get_inputs()[0].shape[1]

    def exact(self, samples: np.ndarray) -> np.ndarray:
        padded = np.pad(samples, (0, -len(samples) % self.hop))
        return self._session.run(None, {"features": nemo_features(padded, self._bins, self._mel_hop)})[0]


Frozen = Encoder | ParakeetLayers


def frozen(folder: Path, workers: int, threads: int, mel_hop: int) -> Frozen:
    """The encoder under a CTC head."""
    return (
        Encoder(folder, workers, threads)
        if (folder / "model.bin").is_file()
        else ParakeetLayers(folder, threads, mel_hop)
    )


def view(array: np.ndarray) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array, np.float32))
