"""Named arrays in one file, mapped into memory so that opening costs nothing."""

import json
import math
import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from raadi.store.home import write_file

Arrays = dict[str, np.ndarray]
_TYPES = {"U": "uint", "I": "int", "F": "float"}


def write_arrays(file: Path, arrays: dict[str, np.ndarray]) -> None:
    write_file(file, as_bytes(arrays))


def as_bytes(arrays: Arrays) -> bytes:
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def map_arrays(file: Path) -> dict[str, np.ndarray]:
    """safetensors' own loader would copy them."""
    with file.open("rb") as stream:
        memory = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    body = 8 + int.from_bytes(memory[:8], "little")
    arrays = {}
    for name, entry in json.loads(memory[8:body]).items():
        kind = _TYPES[entry["dtype"][0]] + entry["dtype"][1:]
        array = np.frombuffer(memory, kind, math.prod(entry["shape"]), body + entry["data_offsets"][0])
        arrays[name] = array.reshape(entry["shape"])
    return arrays


class Strings:
    """Many strings in two arrays."""

    def __init__(self, arrays: dict[str, np.ndarray], name: str) -> None:
        self._bytes, self._bounds = arrays[name].data, arrays[f"{name}.bounds"].data

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, number: int) -> str:
        return str(self._bytes[self._bounds[number] : self._bounds[number + 1]], "utf-8", "surrogatepass")

    def joined(self, numbers: np.ndarray, counts: np.ndarray) -> list[str]:
        """These strings, so many at a time. They must hold no spaces."""
        edges = np.asarray(self._bounds)
        begins, ends = edges[numbers], edges[numbers + 1]
        cuts = np.cumsum(ends - begins)[np.cumsum(counts)[:-1] - 1]
        return np.insert(np.asarray(self._bytes)[ranges(begins, ends)], cuts, ord(" ")).tobytes().decode().split(" ")

    def spaced(self) -> np.ndarray:
        """All their bytes, with a space after each."""
        return np.insert(np.asarray(self._bytes), np.asarray(self._bounds)[1:], ord(" "))

    def text(self) -> str:
        """All of them, parted by spaces."""
        return str(self.spaced()[:-1].data, "utf-8", "surrogatepass")

    @staticmethod
    def pack(name: str, strings: Iterable[str]) -> dict[str, np.ndarray]:
        encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
        return {
            name: np.frombuffer(b"".join(encoded), np.uint8),
            f"{name}.bounds": bounds(list(map(len, encoded))),
        }


def bounds(lengths: np.ndarray | list[int]) -> np.ndarray:
    """Where each of several runs begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]).astype(np.int32)


def ranges(begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Every number in each range, one range after another."""
    lengths = ends - begins
    return np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
