"""Pack the speech that VAD finds into a recogniser's windows, without pauses, and map times back to the recording."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from raadi.diarization.pieces import tier_of
from raadi.speech.vad import FRAME_SECONDS, SPEECH_THRESHOLD, levelled, resume_point, segment

_MAX_FRAMES = int(29.5 / FRAME_SECONDS)  # Whisper takes 30 s, and ends cleanly only after a little silence
_ONSET = 0.5  # hysteresis: speech starts above this probability, and continues above SPEECH_THRESHOLD
_LEAD, _TAIL = 8, 10  # frames kept around speech, for soft consonants and a hint of the pause
_MIN_TURN = int(1.5 / FRAME_SECONDS)  # frames; a shorter turn goes with the one before
_TURN_PAUSE = int(0.5 / FRAME_SECONDS)  # frames left out, besides those kept around speech
_MIN_SPEECH_FRAMES = 4  # a window with less speech is a click
_LONG_PAUSE = int(10 / FRAME_SECONDS)  # frames: no window spans such a pause, so a word's time cannot be minutes off


@dataclass(frozen=True, eq=False)
class Window:
    frames: np.ndarray  # samples, one frame a row
    frame_indices: np.ndarray  # each frame's index in the recording
    speech_probs: np.ndarray  # from VAD, for each frame
    turns: np.ndarray  # whether another speaker begins at each frame
    channel: int | None = None  # set if the recording's channels are transcribed separately

    def __len__(self) -> int:
        return len(self.frame_indices)

    def __getitem__(self, part: slice) -> Window:
        return Window(
            self.frames[part], self.frame_indices[part], self.speech_probs[part], self.turns[part], self.channel
        )

    @property
    def samples(self) -> np.ndarray:
        return levelled(self.frames)

    @property
    def seconds(self) -> float:
        return len(self) * FRAME_SECONDS

    @property
    def end(self) -> float:
        return resume_point(int(self.frame_indices[-1]) + 1, self.channel)

    @property
    def span(self) -> tuple[float, float]:
        """Its start and end in the recording."""
        first, last = self.frame_indices[[0, -1]].tolist()
        return round(first * FRAME_SECONDS, 2), round((last + 1) * FRAME_SECONDS, 2)

    @property
    def tier(self) -> str | None:
        return None if self.channel is None else tier_of(self.channel)

    def pause(self, first: float, last: float) -> int:
        """The frame of the longest or clearest pause between two fractions of the window's length."""
        quiet = np.convolve(1 - self.speech_probs, np.hanning(9) / 4, "same")
        quiet[1:] += np.log(np.diff(self.frame_indices))
        quiet += 2 * self.turns  # best of all is where the speaker changes
        low, high = int(first * len(self)), int(last * len(self))
        return low + int(quiet[low:high].argmax())

    def turn_bounds(self) -> list[int]:
        """The frames at which its turns begin, and its length. Another speaker may have another language.

        A long pause counts too, since VAD cannot compare the voices on its two sides.
        """
        bounds, after_pause = [0], np.diff(self.frame_indices, prepend=self.frame_indices[0]) > _TURN_PAUSE
        for frame in np.flatnonzero(self.turns | after_pause).tolist():
            if min(frame - bounds[-1], len(self) - frame) >= _MIN_TURN:
                bounds.append(frame)
        return [*bounds, len(self)]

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
            spoken = self.frame_indices[[self._onset_after(min(last, len(self)) - 1)]]
        run = max(np.split(spoken, np.flatnonzero(np.diff(spoken) > _LEAD) + 1), key=len)
        return round(float(run[0]) * FRAME_SECONDS, 2), round(float(run[-1] + 1) * FRAME_SECONDS, 2)

    def _onset_after(self, frame: int) -> int:
        """A word at the very end of the silence before a removed pause is the first after that pause, heard early."""
        is_speech, reach = self.speech_probs > SPEECH_THRESHOLD, _TAIL // 2
        is_before_cut = (np.diff(self.frame_indices[frame : frame + reach + 1]) > 1).any()
        if is_before_cut and not is_speech[max(frame - reach, 0) : frame + 1].any():
            return frame + int(is_speech[frame:].argmax())
        return frame


class _Frame(NamedTuple):
    samples: np.ndarray
    number: int  # in the recording
    speech_prob: float
    is_new_speaker: bool


def windows(blocks: Iterable[np.ndarray], channel: int | None = None) -> Iterator[Window]:
    """Deterministic: the same audio always gives the same windows, so that transcription can resume."""
    return (
        replace(window, channel=channel)
        for window in _pack(_speech(blocks))
        if (window.speech_probs > SPEECH_THRESHOLD).sum() >= _MIN_SPEECH_FRAMES
    )


def _speech(blocks: Iterable[np.ndarray]) -> Iterator[_Frame]:
    """The frames that VAD marks as speech, with a margin on each side."""
    lead: deque[_Frame] = deque(maxlen=_LEAD)
    tail, number, has_changed = 0, 0, False
    for frames, speech_probs, changes in segment(blocks):
        for samples, probability, change in zip(frames, speech_probs.tolist(), changes.tolist(), strict=True):
            tail = _TAIL + 1 if probability > (SPEECH_THRESHOLD if tail else _ONSET) else max(tail - 1, 0)
            lead.append(_Frame(samples, number, probability, False))
            number, has_changed = number + 1, has_changed or change
            if tail:
                yield lead.popleft()._replace(is_new_speaker=has_changed)
                yield from lead
                lead.clear()
                has_changed = False


def _pack(speech: Iterable[_Frame]) -> Iterator[Window]:
    """Windows are packed full, since recognisers make fewer errors with more context."""
    buffer: list[_Frame] = []
    for frame in speech:
        if buffer and frame.number - buffer[-1].number > _LONG_PAUSE:
            yield _window(buffer)
            buffer = []
        elif len(buffer) == _MAX_FRAMES:
            full = _window(buffer)
            cut = full.pause(0.7, 0.995)
            yield full[:cut]
            buffer = buffer[cut:]
        buffer.append(frame)
    if buffer:
        yield _window(buffer)


def _window(frames: list[_Frame]) -> Window:
    samples, numbers, speech_probs, turns = map(np.array, zip(*frames, strict=True))
    return Window(samples, numbers, speech_probs, turns)
