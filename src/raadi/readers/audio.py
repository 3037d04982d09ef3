"""Audio and video files to samples at one rate, packet by packet."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from raadi.errors import UnreadableError
from raadi.readers.channels import mixed, without_repeats
from raadi.readers.damage import LARGEST_FRAME, UNSTAMPED, promised_seconds, stated_seconds, timed_frames
from raadi.readers.parts import View, parts_of

RATE = 16_000
BLOCK_SECONDS = 2  # that share one decision on how to mix the channels
_JITTER = 0.2  # seconds by which timestamps may stray before we call it a gap
_LONGEST_GAP = 3600  # a longer jump is a clock that was reset, not sound that was lost
_MOST_TRACKS = 16
_PROBED = 40  # packets

Source = Path | IO[bytes]


@contextmanager
def opened(source: Source, part: int = 0) -> Iterator[tuple[av.container.InputContainer, list[av.AudioStream]]]:
    with ExitStack() as stack:
        file: Any = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        if isinstance(source, Path) and (parts := parts_of(source)):
            file = View(file, parts[part])
        file.seek(0)
        if not file.read(1):
            raise UnreadableError("the file is empty")
        file.seek(0)
        try:
            # A playlist under a media file's name must not make us open other files or the network.
            options = {"protocol_whitelist": "none"}
            container = av.open(file, "r", container_options=options)
        except (av.FFmpegError, OSError) as error:
            raise UnreadableError("it is not audio or video, or its header is damaged") from error
        stack.enter_context(container)
        tracks = [track for track in container.streams.audio if track.codec_context is not None]
        if not tracks:
            raise UnreadableError("it has no sound track")
        yield container, tracks


def part_count(source: Source) -> int:
    return max(len(parts_of(source)), 1) if isinstance(source, Path) else 1


def is_decodable(path: Path) -> bool:
    """For a file of unknown kind. FFmpeg takes some noise for MP3, so its first packets must all decode."""
    try:
        with opened(path) as (container, (track, *_)):
            packets = list(islice(container.demux(track), _PROBED))
            is_guess = container.format.name in UNSTAMPED
            sound = sum(packet.size for packet in packets if packet.decode())
            return sound > 0 and (not is_guess or (len(packets) > 10 and max(p.size for p in packets) <= LARGEST_FRAME))
    except UnreadableError, av.FFmpegError:
        return False


class Audio:
    """A recording's sound. Sample n is always at n / rate in the file: lost sound becomes silence."""

    def __init__(self, source: Source, rate: int = RATE) -> None:
        self.source, self.rate = source, rate
        self.gaps: list[tuple[float, float]] = []
        self.seconds_read, self.envelope = 0.0, b""  # like the gaps, known once all of it has been read
        with opened(source) as (container, tracks):
            self.duration = stated_seconds(container)  # as the header claims it
            self._promised = promised_seconds(source, container, tracks[0]) if isinstance(source, Path) else 0
            self._tracks = min(len(tracks), _MOST_TRACKS) if isinstance(source, Path) else 1
            # Cameras give each microphone a mono track. A further stereo track may be another version of the first.
            self._has_versions = any(track.codec_context.channels > 1 for track in tracks)
            self._first_channels = tracks[0].codec_context.channels
            self.channels = self._first_channels + self._tracks - 1
        for part in range(1, part_count(source)):
            with suppress(UnreadableError), opened(source, part) as (container, _):
                self.duration += stated_seconds(container)

    def __iter__(self) -> Iterator[np.ndarray]:
        """All channels as one."""
        return mixed(self.blocks())

    def channel(self, number: int) -> Iterator[np.ndarray]:
        return (block[min(number, len(block) - 1)] for block in self.blocks())

    def blocks(self) -> Iterator[np.ndarray]:
        """A row for each channel of the first track, and one for each further track."""
        gaps, seconds, levels = list[tuple[float, float]](), 0.0, list[bytes]()
        further = ((row[None] for row in mixed(self._even(self._track(n, [])))) for n in range(1, self._tracks))
        tracks = zip_longest(self._even(self._track(0, gaps)), *further)
        # PyAV swallows a Ctrl-C that lands inside it. Signals go to the main thread, so decode on another.
        with ThreadPoolExecutor(1, "decoder") as decoder:
            while parts := decoder.submit(next, tracks, None).result():
                length = max(part.shape[1] for part in parts if part is not None)
                block = np.vstack(
                    [
                        np.zeros((1, length), np.float32)
                        if part is None
                        else np.pad(part, ((0, 0), (0, length - part.shape[1])))
                        for part in parts
                    ]
                )
                if self._has_versions and len(parts) > 1:
                    block = without_repeats(block, len(parts) - 1)
                seconds += length / self.rate
                block -= block.mean(axis=1, keepdims=True)
                levels.append(_levels(block, self.rate))
                yield block
        if not seconds:
            raise UnreadableError("it holds no sound that can be decoded")
        if self._promised - seconds > max(0.5, seconds / 1000):
            gaps.append((seconds, self._promised))
        self.gaps, self.seconds_read, self.envelope = gaps, seconds, b"".join(levels)

    def _even(self, parts: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Blocks of one length, so that tracks stay in step across gaps."""
        size, held = BLOCK_SECONDS * self.rate, np.empty((1, 0), np.float32)
        for part in parts:
            if held.shape[1]:
                rows = max(len(held), len(part))
                part = np.hstack([np.resize(piece, (rows, piece.shape[1])) for piece in (held, part)])
            whole = part.shape[1] // size * size
            yield from (part[:, at : at + size] for at in range(0, whole, size))
            held = part[:, whole:]
        if held.shape[1]:
            yield held

    def _track(self, number: int, gaps: list[tuple[float, float]]) -> Iterator[np.ndarray]:
        resampler, shape, now, origin, size = None, None, 0.0, 0.0, BLOCK_SECONDS * self.rate
        for frame, time, is_first in self._frames(number):
            origin = now if is_first else origin
            late = 0.0 if time is None else time + origin - now
            if abs(late) > _LONGEST_GAP:
                origin, late = origin - late, 0.0
            # Joined files change their rate or channels midway.
            frame_shape = (frame.sample_rate, frame.layout.name, frame.format.name)
            if resampler is None or frame_shape != shape or late > _JITTER:
                if resampler:
                    yield from map(_rows, resampler.resample(None))
                resampler, shape = av.AudioResampler("flt", rate=self.rate, frame_size=size), frame_shape
            if late > _JITTER:
                if not is_first:  # a sound track may simply start after its picture
                    gaps.append((now, now + late))
                lost = round(late * self.rate)
                yield from (np.zeros((1, min(size, lost - done)), np.float32) for done in range(0, lost, size))
                now += late
            now += frame.samples / frame.sample_rate
            frame.pts = None
            yield from map(_rows, resampler.resample(frame))
        if resampler:
            yield from map(_rows, resampler.resample(None))

    def _frames(self, number: int) -> Iterator[tuple[av.AudioFrame, float | None, bool]]:
        """Each with its time in its part of the file, and whether it is that part's first."""
        for part in range(part_count(self.source)):
            again = self.source.open("rb") if isinstance(self.source, Path) else nullcontext()
            # A recorder that was stopped may leave a last part with only its header.
            with (
                suppress(*[UnreadableError] * bool(part)),
                again as file,
                opened(self.source, part) as (container, tracks),
            ):
                start = (container.start_time or 0) / av.time_base
                for at, (frame, time) in enumerate(timed_frames(container, tracks[min(number, len(tracks) - 1)], file)):
                    yield frame, None if time is None else time - start, not at


def stretches(blocks: Iterable[np.ndarray], spans: Iterable[tuple[int, int]]) -> Iterator[np.ndarray]:
    """The samples of each span, in one pass. The spans must begin in order."""
    stream, held, begin = iter(blocks), np.empty(0, np.float32), 0
    for first, last in spans:
        while begin + len(held) < last and (block := next(stream, None)) is not None:
            passed = min(first - begin, len(held))
            held, begin = np.concatenate([held[passed:], block]), begin + passed
        yield held[first - begin : max(last - begin, 0)]


def _levels(block: np.ndarray, rate: int) -> bytes:
    """The level of the lower frequencies, which every codec keeps: a byte of decibels for each tenth of a second."""
    frames = block[:, : block.shape[1] // (rate // 10) * (rate // 10)]
    low_passed = frames[:, 0::4] + frames[:, 1::4] + frames[:, 2::4] + frames[:, 3::4]
    power = np.square(low_passed).reshape(len(block), -1, rate // 40).mean(axis=(0, 2))
    return (10 * np.log10(power + 1e-12) + 120).clip(0, 255).astype(np.uint8).tobytes()


def _rows(frame: av.AudioFrame) -> np.ndarray:
    return np.nan_to_num(frame.to_ndarray().reshape(-1, frame.layout.nb_channels).T, posinf=0, neginf=0)
