"""Writes an ONNX graph one operation at a time. The same calls always give the same bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

_OPSET = 17
_IR_VERSION = 8


class GraphBuilder:
    """Values are named by strings, as in ONNX itself."""

    def __init__(self) -> None:
        self._model = onnx.ModelProto(
            ir_version=_IR_VERSION, opset_import=[helper.make_opsetid("", _OPSET)]
        )
        self._graph = self._model.graph
        self._graph.name = "policy"

    def input(self, name: str, shape: Sequence[int]) -> str:
        """A float32 input with a batch axis before `shape`."""
        declared = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])
        self._graph.input.append(declared)
        return name

    def constant(self, value: ArrayLike, dtype: type | None = np.float32) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        with np.errstate(invalid="ignore", over="ignore"):  # An answer that is not finite forfeits.
            array = np.asarray(value, dtype)
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def add(self, operation: str, *inputs: str, **attributes: Any) -> str:
        return self.add_many(operation, inputs, 1, **attributes)[0]

    def add_many(
        self, operation: str, inputs: Sequence[str], count: int, **attributes: Any
    ) -> list[str]:
        """An operation with `count` outputs."""
        names = [f"{operation}_{len(self._graph.node)}_{index}" for index in range(count)]
        self._graph.node.append(helper.make_node(operation, inputs, names, **attributes))
        return names

    def dense(self, value: str, weight: ArrayLike, bias: ArrayLike) -> str:
        """`weight` is (outputs, inputs), as torch keeps it."""
        return self.add("Gemm", value, self.constant(weight), self.constant(bias), transB=1)

    def convolution(self, value: str, weight: ArrayLike, bias: ArrayLike, **attributes: Any) -> str:
        return self.add("Conv", value, self.constant(weight), self.constant(bias), **attributes)

    def finish(self, **outputs: str) -> onnx.ModelProto:
        for name, value in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            declared = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            self._graph.output.append(declared)
        return self._model
