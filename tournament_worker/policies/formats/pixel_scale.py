"""Reads from an ONNX graph whether it wants pixels up to 1 or up to 255.

A graph that normalises its picture shows it before its first layer: it divides by 255, subtracts
a mean, or both. The size of that constant gives the range that the picture had in training.
"""

import math
from contextlib import suppress

import numpy as np
import onnx
from onnx import numpy_helper

from tournament_worker.policies.formats.batching import MOVING

_KEEPING_THE_RANGE = (MOVING - {"Shape"}) | {
    *("AveragePool", "CastLike", "Clip", "Expand", "GlobalAveragePool", "MaxPool", "Pad"),
    *("ReduceMean", "Resize", "SpaceToDepth", "Tile", "Upsample"),
}
_SPREADS = (40, 300)
"""What bytes get divided by: from a standard deviation, such as ImageNet's 58, up to 256."""
_GREY_WEIGHTS = 3


def white_of(model: onnx.ModelProto, picture: str) -> int | None:
    """The value of white at the input `picture`, or None if the graph does not show it."""
    constants = _constants(model.graph)
    raw, weighted, shown = {picture}, set[str](), set[int]()
    for node in model.graph.node:
        if raw.isdisjoint(node.input) or not node.output:
            continue
        if white := _shown_by(node, constants):
            shown.add(white)
        elif _keeps_the_range(node, constants, raw, weighted):
            raw.update(node.output)
            if node.op_type == "Mul":
                weighted.update(node.output)
    return shown.pop() if len(shown) == 1 else None


def _shown_by(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> int | None:
    match node.op_type, [_size(constants.get(name)) for name in node.input]:
        case ("Div", [None, float(spread)]):
            return _by_divisor(spread)
        case ("Mul", [None, float(factor)] | [float(factor), None]) if factor:
            return _by_divisor(1 / factor)
        case ("Add" | "Sub", [None, float(mean)] | [float(mean), None]) if 0 < mean <= 255:
            return 1 if mean <= 1 else 255 if mean >= _SPREADS[0] else None
        case ("BatchNormalization", [None, _, _, float(mean), _]) if mean:
            return 1 if mean <= 1 else 255
    return None


def _by_divisor(divisor: float) -> int | None:
    if _SPREADS[0] <= divisor <= _SPREADS[1]:
        return 255
    return 1 if math.isclose(divisor, 1 / 255, rel_tol=0.01) else None


def _keeps_the_range(
    node: onnx.NodeProto, constants: dict[str, onnx.TensorProto], raw: set[str], weighted: set[str]
) -> bool:
    """Moving and averaging do, and so does each way of mixing the three colours to grey."""
    fixed = [constants[name] for name in node.input if name in constants]
    match node.op_type:
        case "Mul" | "Div" | "Sub" | "Conv" | "MatMul":
            return bool(fixed) and math.prod(fixed[0].dims) <= _GREY_WEIGHTS
        case "Add":
            return bool(fixed) or raw.issuperset(node.input)
        case "ReduceSum":
            return node.input[0] in weighted
    return node.op_type in _KEEPING_THE_RANGE


def _constants(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    found = {tensor.name: tensor for tensor in graph.initializer}
    for node in (node for node in graph.node if node.output):
        if node.op_type == "Constant" and node.attribute:
            value = node.attribute[0]
            numbers = np.float32([value.f + value.i, *value.floats][-1])
            found[node.output[0]] = value.t if value.HasField("t") else _tensor(numbers)
        elif node.input and node.input[0] in found:
            if node.op_type in _KEEPING_THE_RANGE:
                found[node.output[0]] = found[node.input[0]]
            elif node.op_type == "Reciprocal" and (size := _size(found[node.input[0]])):
                found[node.output[0]] = _tensor(np.float32(1 / size))
    return found


def _tensor(value: np.float32) -> onnx.TensorProto:
    return numpy_helper.from_array(np.asarray(value))


def _size(tensor: onnx.TensorProto | None) -> float | None:
    """The mean magnitude of a constant."""
    if tensor is not None:
        with suppress(ValueError, TypeError, KeyError):  # ONNX Runtime will say what is damaged.
            values = np.abs(numpy_helper.to_array(tensor).astype(np.float64))
            return float(values.mean()) if values.size else None
    return None
