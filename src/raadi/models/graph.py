"""Write an ONNX graph from arrays, with its matrix products in 8-bit integers."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_OPSET, _IR_VERSION = 17, 9
_INLINE = 1024  # bytes; a larger array goes into the file of weights
_PAGE = 1 << 12


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eight-bit integers, and a scale for each column.

    Without VNNI, x86 adds the products of rows 2n and 2n + 1 in 16 bits. That overflows if the two weights' sum is
    beyond 128, so the scale covers those sums too.
    """
    pairs = np.add.reduceat(matrix, np.arange(0, matrix.shape[-2], 2), axis=-2)
    scales = np.maximum(np.abs(matrix).max(axis=-2), np.abs(pairs).max(axis=-2)).clip(min=1e-12) / 127
    return np.round(matrix / scales[..., None, :]).astype(np.int8), scales


class Graph:
    def __init__(self, weights: BinaryIO) -> None:
        """Large arrays are written to `weights` as they come, so the model is never whole in memory."""
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._initializers: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray | list[int] | float, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(
        self, kind: str, outputs: int, *inputs: str | np.ndarray | list[int] | float, **attributes: Any
    ) -> list[str]:
        """A node, and the names of its outputs. An input that is not a name becomes a constant."""
        names = [f"{kind}{len(self._nodes)}.{number}" for number in range(outputs)]
        named = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, named, names, **attributes))
        return names

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray | None = None, peaks: str | None = None) -> str:
        """x times the transposed weight.

        ONNX Runtime gives all of x one scale. Dividing its rows by `peaks` keeps a loud frame from blurring the others.
        """
        x = self.op("Div", x, peaks) if peaks else x
        product = self.op("DynamicQuantizeMatMul", x, *quantise(weight.T), domain="com.microsoft")
        product = self.op("Mul", product, peaks) if peaks else product
        return product if bias is None else self.op("Add", product, bias)

    def peaks(self, x: str) -> str:
        return self.op("Add", self.op("ReduceMax", self.op("Abs", x), axes=[-1]), 1e-9)

    def save(
        self, file: Path, inputs: dict[str, tuple[int, list[int | str]]], outputs: dict[str, str], floats: bool = False
    ) -> None:
        """`inputs` gives each one's element type and shape, and `outputs` the value that each is.

        With `floats`, the same weights are multiplied as floats, since CUDA lacks the integer product.
        """
        nodes = [part for node in self._nodes for part in _in_floats(node)] if floats else self._nodes
        nodes = [*nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())]
        graph = helper.make_graph(
            nodes,
            file.stem,
            [helper.make_tensor_value_info(name, *facts) for name, facts in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._initializers,
        )
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), file)

    def _constant(self, value: np.ndarray | list[int] | float) -> str:
        array = np.asarray(
            value, np.int64 if isinstance(value, list) else np.float32 if isinstance(value, float) else None
        )
        name = f"constant{len(self._initializers)}"
        if array.nbytes <= _INLINE:
            self._initializers.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _PAGE))  # aligned, so that it can be mapped
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell(), "length": array.nbytes}
        self._weights.write(array.tobytes())
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.extend(
            onnx.StringStringEntryProto(key=key, value=str(fact)) for key, fact in place.items()
        )
        self._initializers.append(tensor)
        return name


def _in_floats(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    if node.op_type != "DynamicQuantizeMatMul":
        return [node]
    (x, integers, scales), (product,) = node.input, node.output
    return [
        helper.make_node("Cast", [integers], [f"{product}.cast"], to=TensorProto.FLOAT),
        helper.make_node("Mul", [f"{product}.cast", scales], [f"{product}.weight"]),
        helper.make_node("MatMul", [x, f"{product}.weight"], [product]),
    ]
