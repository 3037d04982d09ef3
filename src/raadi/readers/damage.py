"""How much sound a damaged or truncated file has lost, where its timestamps do not tell."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import av

UNSTAMPED = {"mp3", "aac", "ac3"}  # streams of bare frames, whose times come from counting them
LARGEST_FRAME = 2600  # bytes
_MOST_FAILURES = 2000  # in a row
_TAGS = re.compile(rb"ID3[\x02-\x04]\x00|APETAGEX|LYRICSBEGIN")  # what lies between files that were joined


def timed_frames(
    container: av.container.InputContainer, track: av.AudioStream, file: IO[bytes] | None
) -> Iterator[tuple[av.AudioFrame, float | None]]:
    """What can be decoded, each frame with its time. Where there are no timestamps, lost bytes are lost time."""
    counts, now = container.format.name in UNSTAMPED, (container.start_time or 0) / av.time_base
    good_bytes, good_seconds, expected = 0, 0.0, 0
    for packet in _packets(container, track):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames = []
        if not counts:
            yield from ((frame, frame.time) for frame in frames)
            continue
        begin = (
            _find(file, bytes(packet), expected) if file and frames and container.format.name == "aac" else packet.pos
        )
        seconds, end = sum(frame.samples / frame.sample_rate for frame in frames), (begin or 0) + packet.size
        # FFmpeg skips junk, or hands it over with the next frame. A tag between joined files is not lost sound.
        if not frames and not _TAGS.search(bytes(packet)):
            continue
        if good_seconds and end - expected > LARGEST_FRAME and not _TAGS.search(bytes(packet)):
            now += max((end - expected) * good_seconds / good_bytes - seconds, 0)
        elif frames and packet.size <= LARGEST_FRAME:
            good_bytes, good_seconds = good_bytes + packet.size, good_seconds + seconds
        yield from ((frame, now) for frame in frames)
        now, expected = now + seconds, end


def _find(file: IO[bytes], frame: bytes, expected: int) -> int:
    """Where a frame lies. For AAC, the position that FFmpeg gives leaves out what it skipped."""
    for reach in (len(frame), 1 << 16, 1 << 24):
        file.seek(expected)
        if (at := file.read(reach).find(frame)) >= 0:
            return expected + at
    return expected


def _packets(container: av.container.InputContainer, track: av.AudioStream) -> Iterator[av.Packet[av.AudioStream]]:
    """After an error FFmpeg can often go on, a little further along each time it is asked."""
    failures = 0
    while failures < _MOST_FAILURES:
        try:
            for packet in container.demux(track):
                failures = 0
                yield packet
            return
        except av.FFmpegError:
            failures += 1


def promised_seconds(path: Path, container: av.container.InputContainer, track: av.AudioStream) -> float:
    """The length that a header states, or zero if FFmpeg only guesses one from the file's size."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
        if container.format.name == "wav":
            size = re.search(rb"data(....)", head, re.DOTALL)
            stated = int.from_bytes(size[1], "little") if size and head.startswith(b"RIFF") else 0
            # A recorder that streams its output leaves a maximal size in the header.
            bit_rate = track.codec_context.bit_rate
            return 8 * stated / bit_rate if bit_rate and path.stat().st_size < stated < 0x7FFF0000 else 0.0
        if container.format.name in UNSTAMPED:
            tag = 10 + sum(byte << 7 * (3 - n) for n, byte in enumerate(head[6:10])) if head.startswith(b"ID3") else 0
            file.seek(tag)
            if not re.search(b"Xing|Info|VBRI", file.read(200)):
                return 0.0
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    return 0.0 if container.streams.video else stated_seconds(container)


def stated_seconds(container: av.container.InputContainer) -> float:
    """Matroska states its end, and its sound may begin late."""
    start = max(container.start_time or 0, 0) if container.format.name.startswith("matroska") else 0
    return max((container.duration or 0) - start, 0) / av.time_base


def seems_damaged(container: av.container.InputContainer, track: av.AudioStream, promised: float, size: int) -> bool:
    """For a stream of bare frames, without decoding it: whether it has junk between them, or too few."""
    seconds, read, first = 0.0, 0, None
    for packet in _packets(container, track):
        if packet.size > LARGEST_FRAME:
            return True
        first = packet.pos if first is None else first
        read, seconds = read + packet.size, seconds + float((packet.duration or 0) * (track.time_base or 0))
    return size - (first or 0) - read > LARGEST_FRAME or promised - seconds > 0.5
