"""Record one question from the microphone."""

from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from raadi.errors import RaadiError
from raadi.readers.audio import RATE
from raadi.speech.vad import FRAME, analyse

_START_TIMEOUT, _END_PAUSE, _MAX_SECONDS = 8.0, 1.0, 25.0  # seconds: before speech, after it, and in all
_FRAMES_AT_ONCE, _CONTEXT_FRAMES = 8, 125


def record(on_ready: Callable[[], None]) -> np.ndarray:
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise RaadiError(
            f"the microphone needs raadi's 'mic' extra and, on Linux, PortAudio (libportaudio2): {error}"
        ) from error
    try:
        with sounddevice.InputStream(RATE, channels=1, dtype="float32") as stream:
            on_ready()
            blocks = (stream.read(_FRAMES_AT_ONCE * FRAME)[0].ravel() for _ in count())
            return until_pause(blocks)
    except sounddevice.PortAudioError as error:
        raise RaadiError(f"no microphone could be opened: {error}") from error


def until_pause(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Endpointing by VAD: the samples up to the first pause after speech, or up to a time limit."""
    recorded, deadline = np.empty(0, np.float32), _START_TIMEOUT
    for block in blocks:
        recorded = np.concatenate([recorded, block])
        now, frames = len(recorded) / RATE, min(len(recorded) // FRAME, _CONTEXT_FRAMES)
        if frames and analyse(recorded[-frames * FRAME :].reshape(frames, FRAME))[0][-_FRAMES_AT_ONCE:].mean() > 0.5:
            deadline = min(now + _END_PAUSE, _MAX_SECONDS)
        if now >= deadline:
            break
    return recorded
