"""Reads from an ONNX graph whether it wants pixels up to 1 or up to 255.

A graph that normalises its picture scales it by a constant, subtracts a mean, or both. While the
picture still has its original range, the size of that constant gives the range it had in training.
After other arithmetic, only a division by exactly 255 or 127.5 counts. If the signs disagree, the
scale is unknown.
"""

import math
from contextlib import suppress

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from tournament_worker.policies.translators.batching import MOVING

_KEEPING_THE_RANGE = (MOVING - {"Shape"}) | {
    *("Abs", "AveragePool", "CastLike", "Ceil", "Clip", "Expand", "Floor", "GlobalAveragePool"),
    *("Max", "MaxPool", "Min", "Pad", "ReduceMax", "ReduceMean", "ReduceMin", "Relu", "Resize"),
    *("Round", "SpaceToDepth", "Tile", "Upsample", "Where"),
}
_BYTE_DIVISORS = (40, 300)
"""The range of divisors for pixels up to 255. It covers 256 and ImageNet's deviation of 58."""
_GREY_WEIGHTS = 3


def white_of(model: onnx.ModelProto, picture: str) -> int | None:
    """The value of white at the input `picture`, or None if the graph does not show it."""
    constants = _constants(model.graph)
    unscaled, in_range, weighted = {picture}, {picture}, set[str]()
    shown, small_mean = set[int](), False
    for node in model.graph.node:
        if unscaled.isdisjoint(node.input) or node.op_type == "Shape":
            continue
        divisor, mean = _divisor_and_mean(node, constants)
        if in_range.isdisjoint(node.input):
            exact = any(math.isclose(divisor, d, rel_tol=1e-4) for d in (255, 127.5))
            white = 255 if exact else None
        else:
            white = 255 if _BYTE_DIVISORS[0] <= mean <= 255 else _white_by_divisor(divisor)
            small_mean |= 0 < mean <= 1  # A weak sign: `(x + 0.5) / 256` is for bytes.
            if _keeps_the_range(node, constants, in_range, weighted):
                in_range.update(node.output)
        if white:
            shown.add(white)
        else:
            unscaled.update(node.output)
            weighted.update(node.output if node.op_type == "Mul" else ())
    if not shown:
        return 1 if small_mean else None
    return shown.pop() if len(shown) == 1 else None


def _divisor_and_mean(
    node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]
) -> tuple[float, float]:
    """What the operation divides by, and the size of what it adds or subtracts."""
    match node.op_type, [_mean_magnitude(constants.get(name)) for name in node.input]:
        case ("Div", [None, float(divisor)]):
            return divisor, 0
        case ("Mul", [None, float(factor)] | [float(factor), None]) if factor:
            return 1 / factor, 0
        case ("Add" | "Sub", [None, float(mean)] | [float(mean), None]):
            return 1, mean
        case ("BatchNormalization", [None, _, _, float(mean), _]):
            return 1, mean
    return 1, 0


def _white_by_divisor(divisor: float) -> int | None:
    if _BYTE_DIVISORS[0] <= divisor <= _BYTE_DIVISORS[1]:
        return 255
    return 1 if math.isclose(divisor, 1 / 255, rel_tol=0.01) else None


def _keeps_the_range(
    node: onnx.NodeProto,
    constants: dict[str, onnx.TensorProto],
    in_range: set[str],
    weighted: set[str],
) -> bool:
    """Whether the output is still in the pixels' range, as after moving, masking or making grey."""
    fixed = [constants[name] for name in node.input if name in constants]
    match node.op_type:
        case "Mul" | "Div" | "Sub":
            return bool(fixed)
        case "Conv" | "MatMul" | "Einsum":
            return bool(fixed) and math.prod(fixed[0].dims) <= _GREY_WEIGHTS
        case "Add":
            return bool(fixed) or in_range.issuperset(node.input)
        case "ReduceSum":
            return node.input[0] in weighted
    return node.op_type in _KEEPING_THE_RANGE


def _constants(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    found = {tensor.name: tensor for tensor in graph.initializer}
    for node in (node for node in graph.node if node.output):
        if node.op_type == "Constant" and node.attribute:
            value = node.attribute[0]
            number = np.array([value.f + value.i, *value.floats][-1], np.float32)
            found[node.output[0]] = value.t if value.HasField("t") else from_array(number)
        elif node.input and node.input[0] in found:
            if node.op_type in _KEEPING_THE_RANGE:
                found[node.output[0]] = found[node.input[0]]
            elif node.op_type == "Reciprocal" and (size := _mean_magnitude(found[node.input[0]])):
                found[node.output[0]] = from_array(np.array(1 / size, np.float32))
    return found


def _mean_magnitude(tensor: onnx.TensorProto | None) -> float | None:
    if tensor is not None:
        with suppress(ValueError, TypeError, KeyError):  # ONNX Runtime will say what is damaged.
            values = np.abs(to_array(tensor).astype(np.float64))
            return float(values.mean()) if values.size else None
    return None
