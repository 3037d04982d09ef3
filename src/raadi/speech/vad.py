"""Voice activity detection (VAD) with Silero: the probability of speech in each 32 ms frame."""

from collections.abc import Iterable, Iterator

import numpy as np
from faster_whisper.vad import get_vad_model

from raadi.readers.audio import RATE

FRAME = 512  # samples: fixed by Silero
FRAME_SECONDS = FRAME / RATE
SPEECH_THRESHOLD = 0.35  # Silero's default for staying in speech
_CONTEXT = 64  # samples of the previous frame, which Silero takes as context
_MAX_GAIN = 300.0  # 50 dB: enough for the quietest tape, and digital silence stays silent


def normalise_gain(samples: np.ndarray) -> np.ndarray:
    """Scale audio to a standard level. The peak is a high quantile, so clicks do not affect it."""
    peak = float(np.quantile(np.abs(samples.ravel()[::4]), 0.999))
    return samples * np.float32(0.4 / max(peak, 0.4 / _MAX_GAIN))


def detect(blocks: Iterable[np.ndarray], frames_at_once: int = 256) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield frames, one a row, with the probability of speech in each."""
    session = get_vad_model().session
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    context = np.zeros((1, _CONTEXT), np.float32)
    for frames in _reframe(blocks, frames_at_once):
        normalised = normalise_gain(frames)
        before, context = np.vstack([context, normalised[:-1, -_CONTEXT:]]), normalised[-1:, -_CONTEXT:]
        inputs = {"input": np.hstack([before, normalised]), "h": hidden, "c": cell}
        probabilities, hidden, cell = session.run(None, inputs)
        yield frames, probabilities.ravel()


def _reframe(blocks: Iterable[np.ndarray], count: int) -> Iterator[np.ndarray]:
    buffer = np.empty(0, np.float32)
    for block in blocks:
        buffer = np.concatenate([buffer, block])
        while len(buffer) >= count * FRAME:
            yield buffer[: count * FRAME].reshape(count, FRAME)
            buffer = buffer[count * FRAME :]
    if len(buffer):
        yield np.pad(buffer, (0, -len(buffer) % FRAME)).reshape(-1, FRAME)
