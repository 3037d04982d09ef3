"""Convert a BERT cross-encoder to an ONNX graph that scores one pair of texts, with no padding."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from safetensors.numpy import load_file

from raadi.models.graph import Graph, quantise

_MICROSOFT = "com.microsoft"


def convert(source: Path, target: Path, config: dict[str, Any]) -> None:
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    with (target / "weights.bin").open("wb") as stream:
        graph = Graph(stream)
        outputs = _Bert(graph, load_file(source / "model.safetensors"), config).outputs()
        inputs: dict[str, tuple[int, list[int | str]]] = {
            name: (TensorProto.INT64, [1, "tokens"]) for name in ("tokens", "positions", "types")
        }
        graph.save(target / "reranker.onnx", inputs, outputs)


class _Bert:
    def __init__(self, graph: Graph, weights: dict[str, np.ndarray], config: dict[str, Any]) -> None:
        self._graph, self._op, self._weights, self._config = graph, graph.op, weights, config

    def outputs(self) -> dict[str, str]:
        """The pair's logit, and the attention that the classified token pays to each token in the last layer."""
        op, layers, heads = self._op, self._config["num_hidden_layers"], self._config["num_attention_heads"]
        width = self._config["hidden_size"] // heads
        words, positions, types = (
            op("Gather", self._weights[f"bert.embeddings.{table}_embeddings.weight"], index)
            for table, index in (("word", "tokens"), ("position", "positions"), ("token_type", "types"))
        )
        x = self._normalised(words, op("Add", positions, types), "bert.embeddings")
        for number in range(layers):
            # Only the first token is classified, so the last layer works out no other.
            rows, name = op("Slice", x, [0], [1], [1]) if number == layers - 1 else x, f"bert.encoder.layer.{number}"
            query = self._linear(rows, f"{name}.attention.self.query")
            key, value = (self._linear(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
            x = self._layer(rows, op("MultiHeadAttention", query, key, value, num_heads=heads, domain=_MICROSOFT), name)
        products = op("ReduceSum", op("Reshape", op("Mul", query, key), [-1, heads, width]), [2], keepdims=0)
        attention = op("ReduceMean", op("Softmax", op("Mul", products, width**-0.5), axis=0), axes=[1], keepdims=0)
        pooled = op("Tanh", self._in_floats(x, "bert.pooler.dense"))
        return {"logit": self._in_floats(pooled, "classifier"), "attention": attention}

    def _layer(self, rows: str, attended: str, name: str) -> str:
        x = self._normalised(self._linear(attended, f"{name}.attention.output.dense"), rows, f"{name}.attention.output")
        inner = self._op("FastGelu", self._linear(x, f"{name}.intermediate.dense"), domain=_MICROSOFT)
        return self._normalised(self._linear(inner, f"{name}.output.dense"), x, f"{name}.output")

    def _linear(self, x: str, name: str) -> str:
        weight, bias = self._parameters(name)
        return self._op("DynamicQuantizeMatMul", x, *quantise(weight.T), "", bias, domain=_MICROSOFT)

    def _in_floats(self, x: str, name: str) -> str:
        weight, bias = self._parameters(name)
        return self._op("Add", self._op("MatMul", x, weight.T.copy()), bias)

    def _normalised(self, x: str, skip: str, name: str) -> str:
        epsilon, parameters = self._config["layer_norm_eps"], self._parameters(f"{name}.LayerNorm")
        return self._op("SkipLayerNormalization", x, skip, *parameters, epsilon=epsilon, domain=_MICROSOFT)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
