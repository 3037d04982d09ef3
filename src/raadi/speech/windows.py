"""Pack the speech that VAD finds into a recogniser's windows, without pauses, and map times back to the recording."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from heapq import merge
from itertools import islice

import numpy as np

from raadi.readers.audio import BLOCK_SECONDS, Audio
from raadi.readers.channels import apart
from raadi.speech.vad import FRAME_SECONDS, SPEECH_THRESHOLD, detect, normalise_gain

_MAX_FRAMES = int(29.5 / FRAME_SECONDS)  # Whisper takes 30 s, and ends cleanly only after a little silence
_ONSET = 0.5  # hysteresis: speech starts above this probability, and continues above SPEECH_THRESHOLD
_LEAD, _TAIL = 6, 8  # frames kept around speech, for soft consonants and a hint of the pause
_MIN_SPEECH_FRAMES = 4  # a window with less speech is a click
_MIN_PEAK, _PEAK_RADIUS = 0.05, 15  # speech is amplified where its peak within so many frames is below this level
_CHANNEL_SAMPLE = 300  # seconds at the start of a recording from which to decide whether to separate channels
_LONG_PAUSE = int(10 / FRAME_SECONDS)  # frames: no window spans such a pause, so a word's time cannot be minutes off


@dataclass(frozen=True, eq=False)
class Window:
    frames: np.ndarray  # samples, one frame a row
    frame_indices: np.ndarray  # each frame's index in the recording
    speech_probs: np.ndarray  # from VAD, for each frame
    channel: int | None = None  # set if the recording's channels are transcribed separately

    def __len__(self) -> int:
        return len(self.frame_indices)

    def __getitem__(self, part: slice) -> "Window":
        return Window(self.frames[part], self.frame_indices[part], self.speech_probs[part], self.channel)

    @property
    def samples(self) -> np.ndarray:
        """The samples with automatic gain control, so that a distant speaker is not lost beside a near one."""
        frames = normalise_gain(self.frames)
        peaks = np.pad(np.abs(frames).max(axis=1), _PEAK_RADIUS, "edge")
        nearby = np.lib.stride_tricks.sliding_window_view(peaks, 2 * _PEAK_RADIUS + 1).max(axis=1)
        return (frames * np.clip(_MIN_PEAK / (nearby[:, None] + 1e-9), 1, 30)).ravel()

    @property
    def seconds(self) -> float:
        return len(self) * FRAME_SECONDS

    @property
    def end(self) -> float:
        """The end in seconds, used as the resume point.

        A tiny offset for the channel makes it unique in a recording.
        """
        return round(float(self.frame_indices[-1] + 1) * FRAME_SECONDS + (self.channel or 0) / 1e4, 4)

    def pause(self, first: float, last: float) -> int:
        """The frame of the longest or clearest pause between two fractions of the window's length."""
        quiet = np.convolve(1 - self.speech_probs, np.hanning(9) / 4, "same")
        quiet[1:] += np.log(np.diff(self.frame_indices))
        low, high = int(first * len(self)), int(last * len(self))
        return low + int(quiet[low:high].argmax())

    def speech_between(self, start: float, end: float) -> float:
        """Seconds of speech between two times in the window."""
        speech_probs = self.speech_probs[int(start / FRAME_SECONDS) : int(end / FRAME_SECONDS)]
        return float((speech_probs > SPEECH_THRESHOLD).sum()) * FRAME_SECONDS

    def locate(self, start: float, end: float) -> tuple[float, float]:
        """Map a word's times from the window to the recording, without any pause that the recogniser included."""
        first = min(int(start / FRAME_SECONDS), len(self) - 1)
        last = max(first + 1, round(end / FRAME_SECONDS))
        spoken = self.frame_indices[first:last][self.speech_probs[first:last] > SPEECH_THRESHOLD]
        if not len(spoken):
            spoken = self.frame_indices[first:last][-1:]
        run = max(np.split(spoken, np.flatnonzero(np.diff(spoken) > _LEAD) + 1), key=len)
        return round(float(run[0]) * FRAME_SECONDS, 2), round(float(run[-1] + 1) * FRAME_SECONDS, 2)


_Frame = tuple[np.ndarray, int, float]  # samples, index in the recording, probability of speech


def windows(blocks: Iterable[np.ndarray]) -> Iterator[Window]:
    """Deterministic: the same audio always gives the same windows, so that transcription can resume."""
    return (
        window
        for window in _pack(_speech(blocks))
        if (window.speech_probs > SPEECH_THRESHOLD).sum() >= _MIN_SPEECH_FRAMES
    )


def windows_of(audio: Audio) -> Iterator[Window]:
    """A recording's windows. Channels with different speakers get separate ones, since the speakers may overlap."""
    channels = apart(islice(audio.blocks(), _CHANNEL_SAMPLE // BLOCK_SECONDS)) if audio.channels > 1 else []

    def of_channel(number: int) -> Iterator[Window]:
        return (replace(window, channel=number) for window in windows(audio.channel(number)))

    return merge(*map(of_channel, channels), key=lambda window: window.end) if channels else windows(audio)


def _speech(blocks: Iterable[np.ndarray]) -> Iterator[_Frame]:
    """The frames that VAD marks as speech, with a margin on each side."""
    lead: deque[_Frame] = deque(maxlen=_LEAD)
    tail = number = 0
    for frames, probabilities in detect(blocks):
        for samples, probability in zip(frames, probabilities.tolist(), strict=True):
            tail = _TAIL + 1 if probability > (SPEECH_THRESHOLD if tail else _ONSET) else max(tail - 1, 0)
            lead.append((samples, number, probability))
            number += 1
            if tail:
                yield from lead
                lead.clear()


def _pack(speech: Iterable[_Frame]) -> Iterator[Window]:
    buffer: list[_Frame] = []
    for frame in speech:
        if buffer and frame[1] - buffer[-1][1] > _LONG_PAUSE:
            yield _window(buffer)
            buffer = []
        elif len(buffer) == _MAX_FRAMES:
            full = _window(buffer)
            cut = full.pause(0.85, 0.995)
            yield full[:cut]
            buffer = buffer[cut:]
        buffer.append(frame)
    if buffer:
        yield _window(buffer)


def _window(frames: list[_Frame]) -> Window:
    return Window(*map(np.array, zip(*frames, strict=True)))  # type: ignore[arg-type]
