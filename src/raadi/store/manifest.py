"""The index's manifest, which names its files, and the checksums by which damage to any of them is known."""

import json
import uuid
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from raadi.store.arrays import Arrays, as_bytes
from raadi.store.home import write_file

NAME = "raadi-index.json"
LAYOUT = 5  # raise it whenever the same catalogue would give other shards: indexes then rebuild themselves
_HEAD = 1 << 14  # bytes of an array file that hold its table of contents


@dataclass
class Listing:
    file: str
    language: str
    fingerprint: str  # of the language's profile when the shard was made
    dead: list[int] = field(default_factory=list)  # documents since removed


@dataclass
class Manifest:
    generation: list[int] = field(default_factory=lambda: [0, 0])
    shards: list[Listing] = field(default_factory=list)
    derived: dict[str, str] = field(default_factory=dict)  # for each role, a file

    @property
    def files(self) -> set[str]:
        return {*(listing.file for listing in self.shards), *self.derived.values()}

    def write(self, folder: Path) -> None:
        body = json.dumps(asdict(self)).encode()
        write_file(folder / NAME, _header(body) + body + b"}", 0o600)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if it is damaged or of another layout."""
        header, line_end, rest = (folder / NAME).read_bytes().partition(b"\n")
        if header + line_end != _header(rest[:-1]):
            return None
        stored = json.loads(rest[:-1])
        return cls(stored["generation"], [Listing(**listing) for listing in stored["shards"]], stored["derived"])


def _header(body: bytes) -> bytes:
    return b'{"layout": %d, "crc32": %d, "index":\n' % (LAYOUT, zlib.crc32(body))


def save(folder: Path, arrays: Arrays, suffix: str) -> str:
    """A new file, named by a random part, a checksum of its head and size, and a checksum of all of it."""
    content = as_bytes(arrays)
    name = f"{uuid.uuid4().hex[:8]}{_head_checksum(content[:_HEAD], len(content))}{zlib.crc32(content):08x}{suffix}"
    write_file(folder / name, content, 0o600)
    return name


def is_intact(file: Path, whole: bool) -> bool:
    """Unless `whole`, only that it can be mapped."""
    if whole:
        return f"{zlib.crc32(file.read_bytes()):08x}" == file.stem[16:]
    with file.open("rb") as stream:
        return _head_checksum(stream.read(_HEAD), file.stat().st_size) == file.stem[8:16]


def _head_checksum(head: bytes, size: int) -> str:
    return f"{zlib.crc32(head, size & 0xFFFFFFFF):08x}"
