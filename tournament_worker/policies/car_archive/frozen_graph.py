"""Writes a TensorFlow graph for the car's converter, OpenVINO 2021.1.

Only operations that DeepRacer's own graphs hold can be written, with the attributes that they had
in TensorFlow 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from tensorboard.compat.proto import types_pb2
from tensorboard.compat.proto.attr_value_pb2 import AttrValue
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.compat.proto.tensor_shape_pb2 import TensorShapeProto

from tournament_worker.base.arrays import Table

_PRODUCER = 27
"""The version that DeepRacer's own graphs state."""
_FLOAT, _INT = AttrValue(type=types_pb2.DT_FLOAT), AttrValue(type=types_pb2.DT_INT32)
_CHANNELS_LAST = AttrValue(s=b"NHWC")
_ATTRIBUTES: dict[str, dict[str, AttrValue]] = {
    **{name: {} for name in ("Add", "Identity", "Mul", "RealDiv", "Relu", "Softmax", "Sub")},
    "BiasAdd": {"data_format": _CHANNELS_LAST},
    "ConcatV2": {"Tidx": _INT},
    "Conv2D": {"data_format": _CHANNELS_LAST},
    "MatMul": {"transpose_a": AttrValue(b=False), "transpose_b": AttrValue(b=False)},
    "Reshape": {"Tshape": _INT},
    "StridedSlice": {"Index": _INT},
}


class Tensor(NamedTuple):
    name: str
    shape: tuple[int, ...]
    """Without the batch axis. A picture's channels come last."""


class FrozenGraph:
    def __init__(self, scope: str) -> None:
        self._scope = scope
        self._graph = GraphDef(versions={"producer": _PRODUCER})

    def placeholder(self, name: str, shape: tuple[int, ...]) -> Tensor:
        declared = {"dtype": _FLOAT, "shape": AttrValue(shape=_shape((-1, *shape)))}
        self._graph.node.add(name=name, op="Placeholder", attr=declared)
        return Tensor(name, shape)

    def apply(self, operation: str, tensor: Tensor, *others: Tensor | ArrayLike) -> Tensor:
        """An operation that keeps the shape."""
        names = [one.name if isinstance(one, Tensor) else self._constant(one) for one in others]
        return Tensor(self._add(operation, [tensor.name, *names]), tensor.shape)

    def dense(self, row: Tensor, weights: Table) -> Tensor:
        return Tensor(self.apply("MatMul", row, weights).name, weights.shape[1:])

    def convolution(
        self, picture: Tensor, kernel: Table, strides: Sequence[int], padded: bool = False
    ) -> Tensor:
        """`kernel` is (height, width, channels in, channels out)."""
        name = self._add(
            "Conv2D",
            [picture.name, self._constant(kernel)],
            strides=AttrValue(list={"i": [1, *strides, 1]}),
            dilations=AttrValue(list={"i": [1] * 4}),
            padding=AttrValue(s=b"SAME" if padded else b"VALID"),
        )
        axes = zip(picture.shape, (1, 1) if padded else kernel.shape, strides, strict=False)
        sides = [(side - reach) // stride + 1 for side, reach, stride in axes]
        return Tensor(name, (*sides, kernel.shape[-1]))

    def crop(self, picture: Tensor, top: int, left: int, height: int, width: int) -> Tensor:
        bounds = ([0, top, left, 0], [0, top + height, left + width, 0], [1] * 4)
        whole = AttrValue(i=0b1001)  # The batch and the channels.
        unused = {
            f"{kind}_mask": AttrValue(i=0) for kind in ("ellipsis", "new_axis", "shrink_axis")
        }
        inputs = [picture.name, *(self._constant(bound, np.int32) for bound in bounds)]
        name = self._add("StridedSlice", inputs, begin_mask=whole, end_mask=whole, **unused)
        return Tensor(name, (height, width, picture.shape[2]))

    def row(self, tensors: Sequence[Tensor]) -> Tensor:
        """All their numbers, one tensor after another."""
        sizes = [int(np.prod(tensor.shape)) for tensor in tensors]
        names = [
            self._add("Reshape", [name, self._constant([-1, size], np.int32)])
            if len(shape) > 1
            else name
            for (name, shape), size in zip(tensors, sizes, strict=True)
        ]
        if len(names) > 1:
            inputs = [*names, self._constant(1, np.int32)]
            names = [self._add("ConcatV2", inputs, N=AttrValue(i=len(names)))]
        return Tensor(names[0], (sum(sizes),))

    def finish(self, operation: str, row: Tensor, name: str) -> bytes:
        """The car takes the one node that nothing reads as the output."""
        self._add(operation, [row.name])
        self._graph.node[-1].name = name
        return bytes(self._graph.SerializeToString(deterministic=True))

    def _add(self, operation: str, inputs: Sequence[str], **stated: AttrValue) -> str:
        name = f"{self._scope}{operation}_{len(self._graph.node)}"
        attributes = {"T": _FLOAT, **_ATTRIBUTES[operation], **stated}
        self._graph.node.add(name=name, op=operation, input=inputs, attr=attributes)
        return name

    def _constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        array: Table = np.asarray(value, dtype)
        kind = _INT if dtype is np.int32 else _FLOAT
        tensor = TensorProto(dtype=kind.type, tensor_shape=_shape(array.shape))
        if array.size == 1:  # As TensorFlow writes it.
            (tensor.int_val if dtype is np.int32 else tensor.float_val).append(array.item())
        else:
            tensor.tensor_content = array.tobytes()
        name = f"{self._scope}Const_{len(self._graph.node)}"
        attributes = {"dtype": kind, "value": AttrValue(tensor=tensor)}
        self._graph.node.add(name=name, op="Const", attr=attributes)
        return name


def _shape(sizes: Sequence[int]) -> TensorShapeProto:
    return TensorShapeProto(dim=[{"size": size} for size in sizes])
