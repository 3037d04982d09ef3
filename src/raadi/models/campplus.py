"""Convert CAM++ (Wang et al., 2023), a speaker-embedding model, from its checkpoint to an ONNX graph."""

import hashlib
from pathlib import Path

import numpy as np
from onnx import TensorProto

from raadi.errors import RaadiError
from raadi.models import checkpoint
from raadi.models.graph import Graph
from raadi.models.known import SPEAKER_SHA256

_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers and dilation
_BINS = 80


def convert(source: Path, target: Path) -> None:
    if hashlib.sha256(source.read_bytes()).hexdigest() != SPEAKER_SHA256:
        raise RaadiError(f"{source} is damaged, or not the publisher's file: its checksum does not match")
    target.mkdir()
    with (target / "weights.bin").open("wb") as stream:
        graph = Graph(stream)
        inputs: dict[str, tuple[int, list[int | str]]] = {
            "features": (TensorProto.FLOAT, [_BINS, "frames"]),
            # The context of each stretch of two seconds, as weights of its frames; and each frame's stretch.
            "pooling": (TensorProto.FLOAT, ["stretches", "half_frames"]),
            "stretch": (TensorProto.INT64, ["half_frames"]),
        }
        embedding = _Network(graph, checkpoint.read(source)).embedding()
        graph.save(target / "embedder.onnx", inputs, {"embedding": embedding})


class _Network:
    def __init__(self, graph: Graph, weights: dict[str, np.ndarray]) -> None:
        self._graph, self._op, self._weights = graph, graph.op, weights

    def embedding(self) -> str:
        op = self._op
        x = op("Reshape", self._front_end(op("Unsqueeze", "features", [0, 1])), [1, 32 * _BINS // 8, -1])
        x = op(
            "Conv",
            x,
            *self._folded("xvector.tdnn.linear", "xvector.tdnn.nonlinear.batchnorm"),
            strides=[2],
            pads=[2, 2],
        )
        x = op("Transpose", op("Squeeze", op("Relu", x), [0]))  # a frame to a row from here on
        for number, (layers, dilation) in enumerate(_BLOCKS, 1):
            for layer in range(1, layers + 1):
                x = op("Concat", x, self._dense_layer(x, f"xvector.block{number}.tdnnd{layer}", dilation), axis=1)
            name = f"xvector.transit{number}"
            x = self._graph.linear(self._activated(x, f"{name}.nonlinear"), self._matrix(f"{name}.linear"))
        x = self._activated(x, "xvector.out_nonlinear")
        mean = op("ReduceMean", x, axes=[0])
        deviations = op("Sub", x, mean)
        spread = op("Sqrt", op("ReduceMean", op("Mul", deviations, deviations), axes=[0]))
        weight, bias = self._folded("xvector.dense.linear", "xvector.dense.nonlinear.batchnorm")
        return op("Gemm", op("Concat", mean, spread, axis=1), weight[..., 0], bias, transB=1)

    def _front_end(self, x: str) -> str:
        """A residual network that leaves an eighth of the frequencies."""

        def convolved(x: str, name: str, norm: str, stride: int = 1) -> str:
            weight, bias = self._folded(f"head.{name}", f"head.{norm}")
            return self._op("Conv", x, weight, bias, strides=[stride, 1], pads=[weight.shape[-1] // 2] * 4)

        x = self._op("Relu", convolved(x, "conv1", "bn1"))
        for block in ("layer1.0", "layer1.1", "layer2.0", "layer2.1"):
            stride = 2 if block.endswith("0") else 1
            inner = self._op("Relu", convolved(x, f"{block}.conv1", f"{block}.bn1", stride))
            shortcut = convolved(x, f"{block}.shortcut.0", f"{block}.shortcut.1", stride) if stride > 1 else x
            x = self._op("Relu", self._op("Add", convolved(inner, f"{block}.conv2", f"{block}.bn2"), shortcut))
        return self._op("Relu", convolved(x, "conv2", "bn2", 2))

    def _dense_layer(self, x: str, name: str, dilation: int) -> str:
        op, weights, mask = self._op, self._weights, f"{name}.cam_layer"
        weight, bias = self._folded(f"{name}.linear1", f"{name}.nonlinear2.batchnorm")
        x = op("Relu", self._graph.linear(self._activated(x, f"{name}.nonlinear1"), weight[..., 0], bias))
        # The mask is the same for all frames of a stretch, so it is worked out once for each.
        context = op("MatMul", "pooling", x)
        for layer, activation in ((f"{mask}.linear1", "Relu"), (f"{mask}.linear2", "Sigmoid")):
            context = op(activation, op("Gemm", context, self._matrix(layer).T.copy(), weights[f"{layer}.bias"]))
        kernel = weights[f"{mask}.linear_local.weight"]
        padded = op("Pad", x, [dilation, 0, dilation, 0])
        taps = op("Slice", padded, [0], [-2 * dilation]), x, op("Slice", padded, [2 * dilation], [1 << 30])
        local = self._graph.linear(op("Concat", *taps, axis=1), kernel.transpose(0, 2, 1).reshape(len(kernel), -1))
        return op("Mul", local, op("Gather", context, "stretch"))

    def _activated(self, x: str, name: str) -> str:
        scale, shift = self._norm(f"{name}.batchnorm")
        return self._op("Relu", self._op("Add", self._op("Mul", x, scale), shift))

    def _matrix(self, name: str) -> np.ndarray:
        return self._weights[f"{name}.weight"][..., 0]

    def _folded(self, name: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
        """A convolution's weight and bias, with the batch norm that follows it."""
        (scale, shift), weight = self._norm(norm), self._weights[f"{name}.weight"]
        return weight * scale.reshape(-1, *[1] * (weight.ndim - 1)), shift

    def _norm(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        weights = self._weights
        scale = weights.get(f"{name}.weight", 1) / np.sqrt(weights[f"{name}.running_var"] + np.float32(1e-5))
        return scale, weights.get(f"{name}.bias", 0) - scale * weights[f"{name}.running_mean"]
