"""TensorFlow's operations in ONNX's terms.

Every value keeps TensorFlow's layout, channels last, so each convolution ends in a transpose. A
bias, a ReLU or a convolution that follows reads the value from before that transpose. Only the last
transpose of a chain is then needed, and ONNX Runtime can fuse each layer into one call.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import onnx
from tensorboard.compat.proto import types_pb2

from tournament_worker.base.arrays import Table
from tournament_worker.policies.translators.axis_arithmetic import FOLDED, folded
from tournament_worker.policies.translators.graph_builder import GraphBuilder

_CONSTANT_LIMIT = 2**28
"""The most numbers in all of a graph's constants. A few bytes can describe a huge constant."""

_TYPES = {
    types_pb2.DT_FLOAT: ("<f4", "float_val", onnx.TensorProto.FLOAT),
    types_pb2.DT_DOUBLE: ("<f8", "double_val", onnx.TensorProto.DOUBLE),
    types_pb2.DT_INT32: ("<i4", "int_val", onnx.TensorProto.INT64),  # ONNX's shapes are 64-bit.
    types_pb2.DT_INT64: ("<i8", "int64_val", onnx.TensorProto.INT64),
    types_pb2.DT_BOOL: ("?", "bool_val", onnx.TensorProto.BOOL),
}


class Translator:
    """Takes nodes in order.

    It raises `ValueError` on one that it cannot follow, and `LookupError`, `TypeError` or
    `OverflowError` on one that TensorFlow could not have written.
    """

    def __init__(self) -> None:
        self.graph = GraphBuilder()
        self.values: dict[tuple[str, int], str] = {}
        """The ONNX name of each node's outputs."""
        self.untransposed: dict[str, str] = {}
        """The channels-first value that a channels-last one was made from."""
        self._known: dict[str, Table] = {}

    def add(self, node: Any) -> None:
        edges = (edge.partition(":") for edge in node.input if not edge.startswith("^"))
        inputs = [self.values[name, int(index or 0)] for name, _, index in edges]
        axes = folded(node, [self._known.get(value) for value in inputs])
        outputs = (
            OPERATIONS[node.op](self, node.attr, *inputs) if axes is None else self._hold(axes)
        )
        for index, value in enumerate([outputs] if isinstance(outputs, str) else outputs):
            self.values[node.name, index] = value

    def constant(self, tensor: Any) -> str:
        shape = [axis.size for axis in tensor.tensor_shape.dim]
        size = math.prod(shape)
        if not 0 <= size <= _CONSTANT_LIMIT - sum(array.size for array in self._known.values()):
            raise ValueError(f"the graph has more than {_CONSTANT_LIMIT} weights")
        dtype, field, _ = _type(tensor.dtype)
        if tensor.tensor_content:
            array = np.frombuffer(tensor.tensor_content, dtype)
        else:  # The last value listed stands for all the rest.
            array = np.array(list(getattr(tensor, field)) or [0] * min(size, 1), dtype)
            array = np.pad(array, (0, size - len(array)), "edge")
        return self._hold(
            array.reshape(shape).astype(np.int64 if array.dtype.kind == "i" else dtype)
        )

    def _hold(self, array: Table) -> str:
        name = self.graph.constant(array, None)
        self._known[name] = array
        return name

    def known(self, value: str) -> Table:
        if value not in self._known:
            raise ValueError("it needs a constant where the graph computes a value")
        return self._known[value]

    def integers(self, values: Any) -> str:
        return self.graph.constant(np.ravel(values), np.int64)

    def channels_first(self, value: str) -> str:
        return self.untransposed.get(value) or self.graph.add("Transpose", value, perm=[0, 3, 1, 2])

    def channels_last(self, value: str) -> str:
        turned = self.graph.add("Transpose", value, perm=[0, 2, 3, 1])
        self.untransposed[turned] = value
        return turned


Operation: TypeAlias = Callable[..., str | list[str]]
"""Takes the translator, the node's attributes and its inputs, and returns its outputs."""


def _type(number: int) -> tuple[str, str, int]:
    if number not in _TYPES:
        raise ValueError(f"its type is {types_pb2.DataType.Name(number)}")
    return _TYPES[number]


def _direct(operation: str) -> Operation:
    return lambda t, attr, *inputs: t.graph.add(operation, *inputs)


def _require_channels_last(attr: Any) -> None:
    if attr["data_format"].s not in (b"", b"NHWC"):
        raise ValueError("its data_format is not NHWC")


def _window(attr: Any) -> dict[str, Any]:
    _require_channels_last(attr)
    if attr["padding"].s not in (b"VALID", b"SAME"):
        raise ValueError("its padding is neither VALID nor SAME")
    padding = {"auto_pad": "SAME_UPPER"} if attr["padding"].s == b"SAME" else {}
    return {"strides": attr["strides"].list.i[1:3], **padding}


def _convolution(t: Translator, attr: Any, value: str, kernel: str) -> str:
    weight = t.graph.add("Transpose", kernel, perm=[3, 2, 0, 1])
    dilations = attr["dilations"].list.i[1:3] or [1, 1]
    turned = t.channels_first(value)
    return t.channels_last(
        t.graph.add("Conv", turned, weight, dilations=dilations, **_window(attr))
    )


def _pooling(operation: str) -> Operation:
    def pool(t: Translator, attr: Any, value: str) -> str:
        window = {"kernel_shape": attr["ksize"].list.i[1:3], **_window(attr)}
        return t.channels_last(t.graph.add(operation, t.channels_first(value), **window))

    return pool


def _bias(t: Translator, attr: Any, value: str, bias: str) -> str:
    _require_channels_last(attr)
    if value not in t.untransposed:
        return t.graph.add("Add", value, bias)
    column = t.graph.add("Reshape", bias, t.integers([-1, 1, 1]))
    return t.channels_last(t.graph.add("Add", t.untransposed[value], column))


def _relu(t: Translator, attr: Any, value: str) -> str:
    if value in t.untransposed:
        return t.channels_last(t.graph.add("Relu", t.untransposed[value]))
    return t.graph.add("Relu", value)


def _batch_norm(
    t: Translator, attr: Any, value: str, scale: str, offset: str, mean: str, variance: str
) -> str:
    _require_channels_last(attr)
    if attr["is_training"].b:
        raise ValueError("it was frozen in training mode")
    inputs = (t.channels_first(value), scale, offset, mean, variance)
    epsilon = attr["epsilon"].f or 1e-4
    return t.channels_last(t.graph.add("BatchNormalization", *inputs, epsilon=epsilon))


def _matmul(t: Translator, attr: Any, left: str, right: str) -> str:
    left = t.graph.add("Transpose", left) if attr["transpose_a"].b else left
    right = t.graph.add("Transpose", right) if attr["transpose_b"].b else right
    return t.graph.add("MatMul", left, right)


def _strided_slice(t: Translator, attr: Any, value: str, begin: str, stop: str, by: str) -> str:
    if attr["new_axis_mask"].i:
        raise ValueError("it has a new axis")
    starts, ends, steps = (t.known(bound).tolist() for bound in (begin, stop, by))
    ellipsis = attr["ellipsis_mask"].i
    ranges, dropped = [], []
    for index, (start, end, step) in enumerate(zip(starts, ends, steps, strict=True)):
        bit = 1 << index
        axis = index - len(steps) if 0 < ellipsis < bit else index
        first, last = (0, 2**62) if step > 0 else (-1, -(2**62))
        if attr["shrink_axis_mask"].i & bit:
            ranges.append((start, start + 1 or 2**62, axis, 1))
            dropped.append(axis)
        elif bit != ellipsis:
            start = first if attr["begin_mask"].i & bit else start
            end = last if attr["end_mask"].i & bit else end
            ranges.append((start, end, axis, step))
    cut = t.graph.add("Slice", value, *map(t.integers, zip(*ranges, strict=True)))
    return t.graph.add("Squeeze", cut, t.integers(dropped)) if dropped else cut


def _pack(t: Translator, attr: Any, *values: str) -> str:
    axis = attr["axis"].i
    widened = [t.graph.add("Unsqueeze", value, t.integers(axis)) for value in values]
    return t.graph.add("Concat", *widened, axis=axis)


def _split(t: Translator, attr: Any, axis: str, value: str) -> list[str]:
    if not 1 <= attr["num_split"].i <= 1024:
        raise ValueError("its num_split is out of range")
    return t.graph.add_many("Split", [value], attr["num_split"].i, axis=t.known(axis).item())


def _squeeze(t: Translator, attr: Any, value: str) -> str:
    axes = list(attr["squeeze_dims"].list.i)
    return t.graph.add("Squeeze", value, *([t.integers(axes)] if axes else []))


def _reduction(operation: str) -> Operation:
    def reduce(t: Translator, attr: Any, value: str, axes: str) -> str:
        listed = t.known(axes).ravel().tolist()
        return t.graph.add(operation, value, axes=listed, keepdims=int(attr["keep_dims"].b))

    return reduce


def _gather(t: Translator, attr: Any, value: str, indices: str, axis: str) -> str:
    if attr["batch_dims"].i:
        raise ValueError("it has batch_dims")
    return t.graph.add("Gather", value, indices, axis=t.known(axis).item())


def _only_for_axes(t: Translator, attr: Any, *values: str) -> str:
    raise ValueError("it is known only for constant lists of axes")


_SAME_NAME_IN_ONNX = "Abs Add Elu Exp Mul Neg Reshape Shape Sigmoid Softmax Softplus Sqrt Sub Tanh"

OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(FOLDED, _only_for_axes),  # Unless they are listed again below.
    **{name: _direct(name) for name in _SAME_NAME_IN_ONNX.split()},
    **dict.fromkeys(("Identity", "PlaceholderWithDefault", "StopGradient"), lambda t, attr, x: x),
    **dict.fromkeys(("FusedBatchNorm", "FusedBatchNormV3"), _batch_norm),
    "AddV2": _direct("Add"),
    "AvgPool": _pooling("AveragePool"),
    "BiasAdd": _bias,
    "Cast": lambda t, attr, x: t.graph.add("Cast", x, to=_type(attr["DstT"].type)[2]),
    "ConcatV2": lambda t, attr, *xs: t.graph.add("Concat", *xs[:-1], axis=t.known(xs[-1]).item()),
    "Const": lambda t, attr: t.constant(attr["value"].tensor),
    "Conv2D": _convolution,
    "ExpandDims": lambda t, attr, x, axis: t.graph.add("Unsqueeze", x, t.integers(t.known(axis))),
    "GatherV2": _gather,
    "LeakyRelu": lambda t, attr, x: t.graph.add(
        "LeakyRelu", x, alpha=attr["alpha"].f if "alpha" in attr else 0.2
    ),
    "MatMul": _matmul,
    "MaxPool": _pooling("MaxPool"),
    "Maximum": _direct("Max"),
    "Mean": _reduction("ReduceMean"),
    "Minimum": _direct("Min"),
    "Pack": _pack,
    "Pad": lambda t, attr, x, pads: t.graph.add("Pad", x, t.integers(t.known(pads).T)),
    "Prod": _reduction("ReduceProd"),
    "RealDiv": _direct("Div"),
    "Relu": _relu,
    "Relu6": lambda t, attr, x: t.graph.add("Clip", x, t.graph.constant(0), t.graph.constant(6)),
    "Rsqrt": lambda t, attr, x: t.graph.add("Reciprocal", t.graph.add("Sqrt", x)),
    "Split": _split,
    "Square": lambda t, attr, x: t.graph.add("Mul", x, x),
    "Squeeze": _squeeze,
    "StridedSlice": _strided_slice,
    "Transpose": lambda t, attr, x, order: t.graph.add(
        "Transpose", x, perm=t.known(order).tolist()
    ),
}
