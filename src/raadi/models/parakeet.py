"""Convert Parakeet TDT from its safetensors to ONNX graphs, without PyTorch.

It is a FastConformer encoder (Rekesh et al., 2023) under a token-and-duration transducer (Xu et al., 2023).
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto
from safetensors import safe_open

from raadi.models.card import FILE, Card
from raadi.models.graph import Graph, quantise
from raadi.models.known import EUROPEAN
from raadi.models.runtime import tokenizer_in
from raadi.store.home import write_file

MAX_FRAMES = 400  # of 80 ms, that the encoder takes at once
_EPSILON = 1e-5
_CHANNELS = 32
_NORMS = 5  # in a block, whose output is the last

Weights = Callable[[str], np.ndarray]


def convert(source: Path, target: Path, config: dict[str, Any]) -> None:
    def weight(name: str) -> np.ndarray:
        # Opened each time: pages of a file that stays mapped would count as 2.5 GB of memory.
        with safe_open(source / "model.safetensors", "np") as tensors:
            return tensors.get_tensor(name).astype(np.float32, copy=False)

    tokenizer = tokenizer_in(source)
    labels = [(tokenizer.id_to_token(token) or "<>").replace("▁", " ") for token in range(config["vocab_size"])]
    labels[config["blank_token_id"]] = ""
    # The configuration does not say which languages it knows. The English models have an eighth of the tokens.
    languages = list(EUROPEAN) if len(labels) > 8000 else ["en"]
    card = Card(labels, architecture="tdt", languages=languages, durations=config["durations"])
    tokenizer.save(str(target / "tokenizer.json"))
    (target / FILE).write_bytes(card.as_bytes())
    with (target / "weights.bin").open("wb") as stream:
        _encoder(Graph(stream), weight, config["encoder_config"], target / "encoder.onnx")
        _predictor(Graph(stream), weight, config, target / "predictor.onnx")
        _joint(Graph(stream), weight, config, target / "joint.onnx")


def _encoder(graph: Graph, weight: Weights, config: dict[str, Any], file: Path) -> None:
    """Log-mel features (frames, bins) to what the joint network takes, for every eighth frame."""
    x = _subsample(graph, lambda name: weight(f"encoder.subsampling.{name}"))
    x = graph.op("Mul", x, config["hidden_size"] ** 0.5) if config["scale_input"] else x
    frames = graph.op("Shape", x, end=1)
    distances = np.arange(MAX_FRAMES - 1, -MAX_FRAMES, -1)[:, None]
    angles = distances / 10_000 ** (np.arange(0, config["hidden_size"], 2) / config["hidden_size"])
    positions = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1).astype(np.float32)
    for number in range(config["num_hidden_layers"]):
        block = _Block(graph, weight, f"encoder.layers.{number}")
        x = graph.op("Add", x, block.feed_forward(x, "feed_forward1"))
        x = graph.op("Add", x, block.attention(x, frames, positions))
        x = graph.op("Add", x, block.convolution(x))
        x = block.norm(graph.op("Add", x, block.feed_forward(x, "feed_forward2")), "norm_out")
    x = graph.op("Gemm", x, weight("encoder_projector.weight"), weight("encoder_projector.bias"), transB=1)
    for name, floats in ((file, False), (file.with_suffix(".gpu.onnx"), True)):
        graph.save(name, {"features": (TensorProto.FLOAT, ["frames", config["num_mel_bins"]])}, {"encoded": x}, floats)


def _subsample(graph: Graph, weight: Weights) -> str:
    def convolve(x: str, layer: int, channels: slice = slice(None), **attributes: Any) -> str:
        kernel, bias = (weight(f"layers.{layer}.{name}")[channels] for name in ("weight", "bias"))
        return graph.op("Conv", x, kernel, bias, **attributes, group=len(bias) if layer in (2, 5) else 1)

    halving: dict[str, Any] = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
    image, parts = graph.op("Unsqueeze", "features", [0, 1]), []
    # A few channels at a time: all of the first layer's output would take 100 MB.
    for first in range(0, len(weight("layers.0.bias")), _CHANNELS):
        channels = slice(first, first + _CHANNELS)
        parts.append(convolve(graph.op("Relu", convolve(image, 0, channels, **halving)), 2, channels, **halving))
    x = graph.op("Relu", convolve(graph.op("Concat", *parts, axis=1), 3))
    x = graph.op("Relu", convolve(convolve(x, 5, **halving), 6))
    x = graph.op("Reshape", graph.op("Transpose", x, perm=[2, 0, 1, 3]), [0, -1])
    # In floats: these values have outliers that eight bits cannot span.
    return graph.op("Gemm", x, weight("linear.weight"), weight("linear.bias"), transB=1)


class _Block:
    """The parts of one Conformer block. Each takes and gives (frames, width)."""

    def __init__(self, graph: Graph, weight: Weights, prefix: str) -> None:
        self._graph = graph
        self._weight: Weights = lambda name: weight(f"{prefix}.{name}")

    def norm(self, x: str, name: str, gains: np.ndarray | float = 1.0) -> str:
        scale, bias = gains * self._weight(f"{name}.weight"), gains * self._weight(f"{name}.bias")
        return self._graph.op("LayerNormalization", x, scale, bias, epsilon=_EPSILON)

    def feed_forward(self, x: str, name: str) -> str:
        hidden = self._norm_linear(x, f"norm_{name}", self._weight(f"{name}.linear1.weight"), by_row=False)
        return self._swish_linear(hidden, 0.5 * self._weight(f"{name}.linear2.weight"))

    def attention(self, x: str, frames: str, positions: np.ndarray) -> str:
        """With relative positions, as in Transformer-XL. They are projected once, for the longest input."""
        op, (heads, width) = self._graph.op, self._weight("self_attn.bias_u").shape
        query, key, value = (self._weight(f"self_attn.{part}_proj.weight") for part in "qkv")
        scale = np.float32(width**-0.5)
        fused = self._norm_linear(x, "norm_self_att", np.concatenate([scale * query, key, value]))
        by_head = op("Transpose", op("Reshape", fused, [0, 3 * heads, width]), perm=[1, 0, 2])
        queries, keys, values = self._graph.ops("Split", 3, by_head, axis=0)
        content_bias, position_bias = (scale * self._weight(f"self_attn.bias_{name}")[:, None] for name in "uv")

        table = (positions @ self._weight("self_attn.relative_k_proj.weight").T).reshape(-1, heads, width)
        first, end = op("Sub", [MAX_FRAMES], frames), op("Add", [MAX_FRAMES - 1], frames)
        integers, scales = quantise(table.transpose(1, 2, 0))
        relative = (op("Slice", part, first, end, [2]) for part in (integers, scales[:, None]))
        by_distance = op(  # (heads, frames, 2 frames - 1)
            "DynamicQuantizeMatMul", op("Add", queries, position_bias), *relative, domain="com.microsoft"
        )
        # Row i needs columns from frames - 1 - i on. Read in rows that are one shorter, those stand first in each.
        flat = op("Reshape", by_distance, [heads, -1])
        row = op("Max", op("Mul", op("Sub", frames, [1]), [2]), [1])
        begin = op("Sub", frames, [1])
        flat = op("Slice", flat, begin, op("Add", begin, op("Mul", frames, row)), [1])
        by_position = op("Slice", op("Reshape", flat, op("Concat", [heads], frames, row, axis=0)), [0], frames, [2])

        by_content = op("MatMul", op("Add", queries, content_bias), op("Transpose", keys, perm=[0, 2, 1]))
        mixed = op("MatMul", op("Softmax", op("Add", by_content, by_position)), values)
        joined = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [0, -1])
        return self._graph.linear(joined, self._weight("self_attn.o_proj.weight"))

    def convolution(self, x: str) -> str:
        """The pointwise convolutions are products, and the batch norm is folded into the depthwise one."""
        graph, weight = self._graph, self._weight
        doubled = self._norm_linear(x, "norm_conv", weight("conv.pointwise_conv1.weight")[..., 0])
        values, gates = graph.ops("Split", 2, doubled, axis=1)
        gated = graph.op("Mul", values, graph.op("Sigmoid", gates))
        gain = weight("conv.norm.weight") / np.sqrt(weight("conv.norm.running_var") + _EPSILON)
        kernel = (weight("conv.depthwise_conv.weight") * gain[:, None, None])[:, :, None]
        bias, reach = weight("conv.norm.bias") - gain * weight("conv.norm.running_mean"), kernel.shape[-1] // 2
        # As a two-dimensional one, for which ONNX Runtime has a much quicker kernel.
        image = graph.op("Unsqueeze", graph.op("Transpose", gated), [0, 2])
        convolved = graph.op("Conv", image, kernel, bias, group=len(kernel), pads=[0, reach, 0, reach])
        hidden = graph.op("Transpose", graph.op("Squeeze", convolved, [0, 2]))
        return self._swish_linear(hidden, weight("conv.pointwise_conv2.weight")[..., 0])

    def _norm_linear(self, x: str, norm: str, weight: np.ndarray, by_row: bool = True) -> str:
        """Inputs with outliers have small weights. Scaling those down rounds less, as in SmoothQuant (Xiao et al.)."""
        gains = np.sqrt(np.linalg.norm(weight, axis=0)).clip(min=1e-6)
        x = self.norm(x, norm, gains)
        return self._graph.linear(x, weight / gains, peaks=self._graph.peaks(x) if by_row else None)

    def _swish_linear(self, x: str, weight: np.ndarray) -> str:
        """Swish is never below -0.28. With a floor under the peaks, few of the eight bits go to negative values."""
        op = self._graph.op
        x = op("Mul", x, op("Sigmoid", x))
        return self._graph.linear(x, weight, peaks=op("Max", op("ReduceMax", x, axes=[-1]), 2.0))


def _predictor(graph: Graph, weight: Weights, config: dict[str, Any], file: Path) -> None:
    """One step of the prediction network. Its state has a row for each layer's output, and one for its cell."""
    op, layers = graph.op, config["num_decoder_layers"]
    x = op("Cast", op("Gather", weight("decoder.embedding.weight").astype(np.float16), "token"), to=TensorProto.FLOAT)
    old, new = graph.ops("Split", 2 * layers, "state", axis=0), []
    for layer in range(layers):
        weights = np.hstack([weight(f"decoder.lstm.weight_{part}_l{layer}") for part in ("ih", "hh")])
        bias = weight(f"decoder.lstm.bias_ih_l{layer}") + weight(f"decoder.lstm.bias_hh_l{layer}")
        gates = graph.linear(op("Concat", x, old[2 * layer], axis=1), weights, bias)
        admit, forget, candidate, emit = graph.ops("Split", 4, gates, axis=1)
        kept = op("Mul", op("Sigmoid", forget), old[2 * layer + 1])
        cell = op("Add", kept, op("Mul", op("Sigmoid", admit), op("Tanh", candidate)))
        x = op("Mul", op("Sigmoid", emit), op("Tanh", cell))
        new += [x, cell]
    x = op("Gemm", x, weight("decoder.decoder_projector.weight"), weight("decoder.decoder_projector.bias"), transB=1)
    inputs: dict[str, tuple[int, list[int | str]]] = {
        "token": (TensorProto.INT64, [1]),
        "state": (TensorProto.FLOAT, [2 * layers, config["decoder_hidden_size"]]),
    }
    graph.save(file, inputs, {"prediction": x, "next_state": op("Concat", *new, axis=0)})


def _joint(graph: Graph, weight: Weights, config: dict[str, Any], file: Path) -> None:
    """The sum of an encoded frame and a prediction, to logits: of each token, and then of each duration."""
    x = graph.op("Relu", "summed")
    logits = graph.linear(x, weight("joint.head.weight"), weight("joint.head.bias"), graph.peaks(x))
    graph.save(file, {"summed": (TensorProto.FLOAT, ["rows", config["decoder_hidden_size"]])}, {"logits": logits})


def cut(encoder: Path, layers: int, target: Path) -> None:
    """Write a graph of the encoder's first layers. It reads the encoder's own file of weights."""
    model = onnx.load(encoder, load_external_data=False)
    graph = model.graph
    last = [place for place, node in enumerate(graph.node) if node.op_type == "LayerNormalization"][layers * _NORMS - 1]
    del graph.node[last + 1 :]
    graph.node[last].output[0] = graph.output[0].name
    used = {name for node in graph.node for name in node.input}
    kept = [weight for weight in graph.initializer if weight.name in used]
    del graph.initializer[:]
    graph.initializer.extend(kept)
    write_file(target, model.SerializeToString())
