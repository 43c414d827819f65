"""ONNX's operations in DeepRacer's, for those that have an exact equivalent."""

import itertools
from collections.abc import Callable, Mapping

import numpy as np
from onnx import NodeProto

from tournament_worker.base.arrays import Table
from tournament_worker.policies.car_archive.frozen_graph import Tensor
from tournament_worker.policies.car_archive.views import Tensors, View
from tournament_worker.policies.lifting.trace import (
    MOVING,
    WEIGHTED,
    Trace,
    UnsupportedError,
    attributes,
    moved,
)

_ARITHMETIC = {"Add": "Add", "Sub": "Sub", "Mul": "Mul", "Div": "RealDiv"}
_TANH_LIMIT, _TANH_DOUBLINGS = 10.0, 5


def lowered(trace: Trace, tensors: Tensors, inputs: Mapping[str, View], output: str) -> View:
    """Write the graph's operations. Raises `UnsupportedError` for the first kind that cannot be."""
    last_layer = max((i for i, n in enumerate(trace.nodes) if n.op_type in WEIGHTED), default=-1)
    unknown = {node.op_type for node in trace.nodes} - _OPERATIONS.keys()
    unknown |= {"Tanh"} & {node.op_type for node in trace.nodes[: last_layer + 1]}
    if unknown:
        raise UnsupportedError(f"the operation {' and '.join(sorted(unknown))}")
    lowering = _Lowering(trace, tensors, dict(inputs))
    for node in trace.nodes:
        results = _OPERATIONS[node.op_type](lowering, node)
        for name, view in zip(node.output, results if isinstance(results, list) else [results]):  # noqa: B905
            lowering.views[name] = view.reshaped(*trace.values[name].shape)
    return lowering.view(output)


class _Lowering:
    def __init__(self, trace: Trace, tensors: Tensors, views: dict[str, View]) -> None:
        self._trace, self._tensors, self._graph, self.views = trace, tensors, tensors.graph, views

    def view(self, name: str) -> View:
        return self.views.get(name) or View.constant(self._trace.values[name])

    def move(self, node: NodeProto) -> list[View]:
        parts = [view.reshaped(-1) for view in (View.constant(0.0), *map(self.view, moved(node)))]
        ids, scale, shift = (np.concatenate(column) for column in zip(*parts, strict=True))
        return [
            View(ids[places], scale[places], shift[places]) for places in self._trace.places(node)
        ]

    def arithmetic(self, node: NodeProto) -> View:
        left, right = map(self.view, node.input)
        is_fixed = [name not in self._trace.varying for name in node.input]
        sign = -1.0 if node.op_type == "Sub" else 1.0
        if node.op_type in ("Add", "Sub") and (
            any(is_fixed) or np.array_equal(left.ids, right.ids)
        ):
            ids = right.ids if is_fixed[0] else left.ids
            return View.of(ids, left.scale + sign * right.scale, left.shift + sign * right.shift)
        if is_fixed[1]:
            return left.scaled(right.shift if node.op_type == "Mul" else 1 / right.shift)
        if is_fixed[0] and node.op_type == "Mul":
            return right.scaled(left.shift)
        if is_fixed[0] or left.ids.shape != right.ids.shape:
            raise UnsupportedError(f"the operation {node.op_type} on values of different shapes")
        (one, places), (other, others_places) = map(self._tensors.held, (left, right))
        if one.shape != other.shape or not np.array_equal(places, others_places):
            raise UnsupportedError(f"the operation {node.op_type} on values in different orders")
        return self._tensors.view(self._graph.apply(_ARITHMETIC[node.op_type], one, other), places)

    def batch_norm(self, node: NodeProto) -> View:
        view = self.view(node.input[0])
        column = (-1, *[1] * (view.ids.ndim - 2))
        gain, bias, mean, variance = (np.reshape(self._fixed(node, i), column) for i in range(1, 5))
        factor = gain / np.sqrt(variance + attributes(node).get("epsilon", 1e-5))
        return view.scaled(factor, bias - mean * factor)

    def relu(self, node: NodeProto) -> View:
        tensor, places = self._tensors.held(self.view(node.input[0]))
        return self._tensors.view(self._graph.apply("Relu", tensor), places)

    def clip(self, node: NodeProto) -> View:
        tensor, places = self._tensors.held(self.view(node.input[0]))
        low = attributes(node).get("min", self._trace.constant(node, 1))
        high = attributes(node).get("max", self._trace.constant(node, 2))
        return self._tensors.view(self._clipped(tensor, low, high), places)

    def tanh(self, node: NodeProto) -> View:
        """A rational function gives the tanh of a 32nd, and each 2t / (1 + t²) doubles that."""
        apply = self._graph.apply
        tensor, places = self._tensors.held(self.view(node.input[0]))
        part = apply("Mul", self._clipped(tensor, -_TANH_LIMIT, _TANH_LIMIT), 0.5**_TANH_DOUBLINGS)
        for numerator in (3, *[2] * _TANH_DOUBLINGS):
            below = apply("Add", apply("Mul", part, part), 3 if numerator == 3 else 1)
            part = apply("RealDiv", apply("Mul", part, numerator), below)
        return self._tensors.view(part, places)

    def dense(self, node: NodeProto) -> View:
        view, weights, stated = self.view(node.input[0]), self._fixed(node, 1), attributes(node)
        if stated.get("transA") or weights.ndim != 2:
            raise UnsupportedError(f"the operation {node.op_type} with other than a dense layer")
        weights = weights.T if stated.get("transB") else weights
        if view.ids.size == len(weights):
            product = self._tensors.dense(view, weights)
        else:
            product = self._dense_on_each_pixel(view, weights)
        bias = self._trace.constant(node, 2)
        offset = 0.0 if bias is None else bias * stated.get("beta", 1.0)
        return product.scaled(stated.get("alpha", 1.0), offset)

    def convolution(self, node: NodeProto) -> View:
        result, bias = self._slide(node, self._fixed(node, 1)), self._trace.constant(node, 2)
        return result if bias is None else result.scaled(1.0, bias.reshape(-1, 1, 1))

    def average(self, node: NodeProto) -> View:
        """A convolution that keeps the channels apart."""
        _, channels, *sides = self._trace.values[node.input[0]].shape
        stated = attributes(node)
        window = tuple(stated.get("kernel_shape", sides))
        is_padded = np.any(self._trace.padding(node, window))
        if stated.get("ceil_mode") or (is_padded and not stated.get("count_include_pad")):
            raise UnsupportedError("the operation AveragePool with windows of different sizes")
        kernel = np.multiply.outer(np.eye(channels), np.ones(window) / np.prod(window))
        return self._slide(node, kernel)

    def _slide(self, node: NodeProto, kernel: Table) -> View:
        stated, view = attributes(node), self.view(node.input[0])
        if kernel.ndim != 4 or stated.get("group", 1) > 1 or max(stated.get("dilations", [1])) > 1:
            raise UnsupportedError(
                f"the operation {node.op_type} in one dimension, in groups or with dilations"
            )
        picture, channels = self._picture(view)
        weights = np.zeros((*kernel.shape[2:], picture.shape[2], len(kernel)))
        for channel, plane in zip(channels, kernel.transpose(1, 2, 3, 0), strict=True):
            weights[:, :, channel] += plane
        strides, pads = stated.get("strides", [1, 1]), self._trace.padding(node, kernel.shape[2:])
        *_, height, width = self._trace.values[node.output[0]].shape
        if is_padded := bool(np.any(pads)):
            axes = zip(picture.shape, weights.shape, strides, pads, (height, width), strict=False)
            weights = np.pad(weights, [*itertools.starmap(_margins, axes), (0, 0), (0, 0)])
        result = self._tensors.view(self._graph.convolution(picture, weights, strides, is_padded))
        return View.of(result.ids[:, :height, :width].transpose(0, 3, 1, 2))

    def _picture(self, view: View) -> tuple[Tensor, Table]:
        """A tensor with just the view's pixels, and the channel that each of the view's is."""
        tensor, places = self._tensors.held(view)
        if len(tensor.shape) == 3 and len(places) == 1:
            top, left, _ = np.unravel_index(places.flat[0], tensor.shape)
            channels, (height, width) = places[0, :, 0, 0] % tensor.shape[2], places.shape[2:]
            every = np.arange(np.prod(tensor.shape)).reshape(tensor.shape).transpose(2, 0, 1)
            if np.array_equal(places[0], every[channels, top : top + height, left : left + width]):
                if (height, width) != tensor.shape[:2]:
                    tensor = self._graph.crop(tensor, int(top), int(left), height, width)
                return tensor, channels
        raise UnsupportedError("a picture that is turned, resized or rearranged")

    def _dense_on_each_pixel(self, view: View, weights: Table) -> View:
        """DeepRacer's deeper networks have these. They are convolutions of one pixel."""
        tensor, places = self._tensors.held(view.reshaped(-1, len(weights)))
        pixels, depth = places[:, :1] // len(weights), weights.shape[1]
        is_by_pixel = np.array_equal(places, pixels * len(weights) + np.arange(len(weights)))
        if tensor.shape[2:] != (len(weights),) or not is_by_pixel:
            raise UnsupportedError("a dense layer on several rows of one car")
        result = self._graph.convolution(tensor, weights[None, None], [1, 1])
        return self._tensors.view(result, pixels * depth + np.arange(depth))

    def _clipped(
        self, tensor: Tensor, low: Table | float | None, high: Table | float | None
    ) -> Tensor:
        """It takes away what lies beyond each bound, which leaves all other numbers exact."""
        apply = self._graph.apply
        for bound, sign, operation in ((high, 1, "Sub"), (low, -1, "Add")):
            if bound is not None and np.isfinite(bound):
                beyond = apply("Relu", apply("Mul", apply("Sub", tensor, bound), sign))
                tensor = apply(operation, tensor, beyond)
        return tensor

    def _fixed(self, node: NodeProto, index: int) -> Table:
        return np.asarray(self._trace.constant(node, index))


def _margins(
    side: int, reach: int, stride: int, pads: tuple[int, int], wanted: int
) -> tuple[int, int]:
    """Zeros to put around a kernel, so that TensorFlow's SAME padding lays it where `pads` do."""
    steps = -(-side // stride)
    for before, after in itertools.product(range(2 * (pads[0] + stride) + reach), repeat=2):
        first = max((steps - 1) * stride + before + reach + after - side, 0) // 2
        if first - before == pads[0] and wanted <= steps:
            return before, after
    raise UnsupportedError("a padding that makes the picture larger")


_OPERATIONS: dict[str, Callable[[_Lowering, NodeProto], View | list[View]]] = {
    **dict.fromkeys(MOVING, _Lowering.move),
    **dict.fromkeys(_ARITHMETIC, _Lowering.arithmetic),
    **dict.fromkeys(("AveragePool", "GlobalAveragePool"), _Lowering.average),
    **dict.fromkeys(("Gemm", "MatMul"), _Lowering.dense),
    "BatchNormalization": _Lowering.batch_norm,
    "Clip": _Lowering.clip,
    "Conv": _Lowering.convolution,
    "Neg": lambda lowering, node: lowering.view(node.input[0]).scaled(-1.0),
    "Relu": _Lowering.relu,
    "Tanh": _Lowering.tanh,
}
