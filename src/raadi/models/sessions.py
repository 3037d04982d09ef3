"""Load a model into ONNX Runtime."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from raadi.errors import RaadiError, describe

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def session(file: Path, threads: int) -> Any:
    try:
        return _load(file, threads, [_CPU])
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise RaadiError(f"the model in {file.parent} cannot be loaded: {describe(error)}") from error


def gpu_session(file: Path, probe: Callable[[Any], object]) -> Any:
    """None unless onnxruntime-gpu is installed and works. `probe` must run the model, since a library may fail late."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers() or not file.is_file():
        return None
    try:
        # By default cuDNN times all its algorithms anew for each length of input.
        loaded = _load(file, 1, [(_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), _CPU])
        loaded.disable_fallback()
        if _CUDA not in loaded.get_providers():
            raise RuntimeError("ONNX Runtime found no CUDA device, or not its libraries")
        probe(loaded)
    except Exception as error:
        logging.getLogger("raadi").warning("using the processor, since the GPU failed: %s", describe(error))
        return None
    return loaded


def _load(file: Path, threads: int, providers: list[Any]) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False  # it keeps a plan for each length of input
    return onnxruntime.InferenceSession(file, options, providers)
