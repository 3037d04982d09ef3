"""Switch off the telemetry of raadi's dependencies."""

import os
import sys


def disable() -> None:
    """Call this before the libraries are imported, which is when they read the variables. Subprocesses inherit them."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    # A program may have imported them first. ONNX Runtime has then logged its start; this stops the events that follow.
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if constants := sys.modules.get("huggingface_hub.constants"):
        vars(constants).update(HF_HUB_DISABLE_TELEMETRY=True)
