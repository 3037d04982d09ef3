"""Load a model into ONNX Runtime."""

from pathlib import Path
from typing import Any

from raadi.errors import RaadiError, describe


def session(file: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False  # it keeps a plan for each length of input
    try:
        return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise RaadiError(f"the model in {file.parent} cannot be loaded: {describe(error)}") from error
