"""Load a model into CTranslate2, on a CUDA GPU if one works and otherwise on the CPU."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2

from raadi.errors import RaadiError, describe

_gpu_errors: list[str] = []  # why the GPU failed, so that it is tried and reported once


def has_gpu() -> bool:
    return not _gpu_errors and ctranslate2.get_cuda_device_count() > 0


def load(kind: Any, folder: Path, workers: int, threads: int, probe: Callable[[Any], object], gpu: bool = True) -> Any:
    """`kind` is a CTranslate2 model class.

    `probe` must run the model once, since a missing CUDA library only fails at inference.
    """
    # Without this cache each attention layer maps fresh memory, a quarter of the encoder's time.
    os.environ.setdefault("CT2_CPU_ALLOCATOR_CACHE_MB", "130")
    if gpu and has_gpu():
        try:
            half = "float16" in ctranslate2.get_supported_compute_types("cuda")
            model = kind(str(folder), "cuda", compute_type="float16" if half else "float32", inter_threads=workers)
            probe(model)
            return model
        except (RuntimeError, ValueError) as error:
            _gpu_errors.append(describe(error))
            logging.getLogger("raadi").warning("using the processor, since the GPU failed: %s", _gpu_errors[0])
    try:
        return kind(str(folder), "cpu", compute_type="int8", inter_threads=workers, intra_threads=threads)
    except (RuntimeError, ValueError) as error:
        raise RaadiError(f"the model in {folder} cannot be loaded: {describe(error)}") from error


def to_numpy(values: ctranslate2.StorageView) -> Any:
    import numpy as np

    return np.array(values.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu))


def tokenizer_in(folder: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # it raises a bare Exception
        raise RaadiError(f"the model in {folder} cannot be loaded: {describe(error)}") from error
