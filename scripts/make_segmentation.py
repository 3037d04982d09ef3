"""Make the voice detector that ships: pyannote's segmentation model, with its LSTMs in integers."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic

source = hf_hub_download(
    "onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx", revision="733a93b6473d019a773298e08cefa686894b1854"
)
target = Path(__file__).parents[1] / "src/raadi/speech/segmentation/model.onnx"
# Seven bits, which are right on processors without VNNI too.
quantize_dynamic(source, target, ["LSTM"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
