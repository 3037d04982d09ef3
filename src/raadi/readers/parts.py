"""The parts of a sound file that FFmpeg must be given one by one, or with a mended header, to read it to its end."""

import io
import mmap
import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

_OGG_START = b"OggS\0\x02" + bytes(8)  # the first page of a stream
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_SOUND_CHUNKS: dict[bytes, tuple[bytes, Literal["little", "big"]]] = {
    b"RIFF": (b"data", "little"),
    b"FORM": (b"SSND", "big"),
}
_SLACK = 4096  # bytes after the sound, that may be a tag
_UNKNOWN_SIZE = 0xFFFFFFFF


class Part(NamedTuple):
    begin: int
    end: int
    patches: tuple[tuple[int, bytes], ...] = ()  # bytes to be read in place of those at some offsets


class View(io.RawIOBase):
    """A part, as if it were a file."""

    def __init__(self, file: IO[bytes], part: Part) -> None:
        self._file, self._part, self._at = file, part, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._part.end - self._part.begin)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        begin = self._file.seek(self._part.begin + self._at)
        content = bytearray(self._file.read(max(min(len(buffer), self._part.end - begin), 0)))
        for offset, patch in self._part.patches:
            for at, byte in enumerate(patch, offset - begin):
                if 0 <= at < len(content):
                    content[at] = byte
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)


def parts_of(path: Path) -> tuple[Part, ...]:
    """None for a usual file."""
    status = path.stat()
    return _parts(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(64)
def _parts(path: Path, size: int, *_: int) -> tuple[Part, ...]:
    with path.open("rb") as file:
        magic = file.read(4)
        if magic == b"OggS":
            return _links(file, size)
        return _restated(file, size, *_SOUND_CHUNKS[magic]) if magic in _SOUND_CHUNKS else ()


def _links(file: IO[bytes], size: int) -> tuple[Part, ...]:
    """Of a chained Ogg file, as recorders of broadcasts write. FFmpeg stops at a link with another rate or codec."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        starts, at, end = [0], 0, 0
        while (at := content.find(_OGG_START, end)) >= 0 and at + 27 < size:
            if at > end:  # the first pages of one link's streams follow each other
                starts.append(at)
            end = at + 27 + content[at + 26] + sum(content[at + 27 : at + 27 + content[at + 26]])
    return tuple(Part(*span) for span in pairwise([*starts, size])) if len(starts) > 1 else ()


def _restated(file: IO[bytes], size: int, sound: bytes, order: Literal["little", "big"]) -> tuple[Part, ...]:
    """A WAV or AIFF file whose recorder stopped before it could write the final size."""
    at, frames_at = 12, None
    while file.seek(at) + 8 < size and _CHUNK_NAME.fullmatch(name := file.read(4)):
        stated = int.from_bytes(file.read(4), order)
        end = at + 8 + stated + stated % 2
        frames_at = at + 10 if name == b"COMM" else frames_at
        if name == sound:
            file.seek(end - stated % 2)
            after = file.read(9)
            is_chunk = any(
                _CHUNK_NAME.match(after, pad) and end + int.from_bytes(after[pad + 4 : pad + 8], order) <= size
                for pad in {0, stated % 2}
            )
            if end + _SLACK > size or is_chunk or after.lstrip(b"\0").startswith((b"ID3", b"APETAGEX")):
                return ()
            patches = [(at + 4, min(size - at - 8, _UNKNOWN_SIZE).to_bytes(4, order))]
            patches += [(4, min(size - 8, _UNKNOWN_SIZE).to_bytes(4, order))]
            return (Part(0, size, (*patches, *([(frames_at, bytes(4))] if frames_at else ()))),)
        at = end
    return ()
