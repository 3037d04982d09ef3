"""Read the arrays of a PyTorch checkpoint without PyTorch, and without running any code that it names."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np


def read(file: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(file) as archive:
        (index,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        return dict(_Unpickler(archive, index).load())


def _tensor(storage: np.ndarray, offset: int, shape: tuple[int, ...], *_: object) -> np.ndarray:
    return storage[offset : offset + int(np.prod(shape))].reshape(shape)


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile, index: str) -> None:
        super().__init__(archive.open(index))
        self._archive, self._folder = archive, index.removesuffix(".pkl")

    def find_class(self, module: str, name: str) -> Any:
        known = {"OrderedDict": OrderedDict, "_rebuild_tensor_v2": _tensor, "FloatStorage": "<f4", "LongStorage": "<i8"}
        return known[name]

    def persistent_load(self, pid: Any) -> np.ndarray:
        _, dtype, key, *_ = pid
        return np.frombuffer(self._archive.read(f"{self._folder}/{key}"), dtype)
