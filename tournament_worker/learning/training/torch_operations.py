"""ONNX's operations in torch, for one car. The trace gives each its shapes and its constants."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from onnx import NodeProto
from torch import Tensor
from torch.nn import functional

from tournament_worker.policies.lifting.trace import MOVING, RESHAPING, Trace, attributes

Step: TypeAlias = Callable[..., Tensor | list[Tensor]]
"""Takes a node's inputs, and returns its outputs."""
Maker: TypeAlias = Callable[[NodeProto, Trace], Step]


def _plain(function: Step, **defaults: object) -> Maker:
    """`function` takes the inputs, and then the attributes that `defaults` names."""

    def make(node: NodeProto, trace: Trace) -> Step:
        stated = [attributes(node).get(name, default) for name, default in defaults.items()]
        return lambda *inputs: function(*inputs, *stated)

    return make


def _reshape(node: NodeProto, trace: Trace) -> Step:
    shape = trace.values[node.output[0]].shape
    return lambda value, *_: value.reshape(shape)


def _transpose(node: NodeProto, trace: Trace) -> Step:
    order = attributes(node).get("perm", range(trace.values[node.input[0]].ndim)[::-1])
    return lambda value: value.permute(*order)


def _move(node: NodeProto, trace: Trace) -> Step:
    places = [torch.tensor(one) for one in trace.places(node)]

    def step(value: Tensor, *_: Tensor) -> list[Tensor]:
        row = functional.pad(value.reshape(-1), (1, 0))
        return [row[one.to(row.device)] for one in places]

    return step


def _padder(node: NodeProto, trace: Trace, kernel: tuple[int, ...], fill: float = 0.0) -> Step:
    sides = [side for pair in trace.padding(node, kernel)[::-1] for side in pair]
    return lambda value: functional.pad(value, sides, value=fill) if any(sides) else value


def _convolution(node: NodeProto, trace: Trace) -> Step:
    stated, kernel = attributes(node), trace.values[node.input[1]].shape[2:]
    pad, slide = _padder(node, trace, kernel), getattr(functional, f"conv{len(kernel)}d")
    layout = (stated.get("strides", 1), 0, stated.get("dilations", 1), stated.get("group", 1))
    return lambda value, weight, bias=None: slide(pad(value), weight, bias, *layout)


def _pooling(node: NodeProto, trace: Trace) -> Step:
    stated, is_max = attributes(node), node.op_type == "MaxPool"
    kernel = tuple(stated["kernel_shape"])
    pad = _padder(node, trace, kernel, -np.inf if is_max else 0.0)
    function = getattr(functional, f"{'max' if is_max else 'avg'}_pool{len(kernel)}d")

    def pool(value: Tensor) -> Any:
        rounds_up = bool(stated.get("ceil_mode"))
        return function(pad(value), kernel, stated.get("strides", 1), ceil_mode=rounds_up)

    if is_max or stated.get("count_include_pad") or not np.any(trace.padding(node, kernel)):
        return pool
    return lambda value: pool(value) / pool(torch.ones_like(value))


def _gemm(node: NodeProto, trace: Trace) -> Step:
    stated = attributes(node)

    def step(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
        left, right = (
            left.T if stated.get("transA") else left,
            right.T if stated.get("transB") else right,
        )
        product: Tensor = left @ right * stated.get("alpha", 1.0)
        return product if bias is None else product + bias * stated.get("beta", 1.0)

    return step


def _clip(node: NodeProto, trace: Trace) -> Step:
    bounds = (attributes(node).get(n, trace.constant(node, i)) for i, n in ((1, "min"), (2, "max")))
    low, high = (None if bound is None else np.asarray(bound).item() for bound in bounds)
    return lambda value, *_: value.clamp(-np.inf if low is None else low, high)


def _reduction(function: Callable[..., Tensor]) -> Maker:
    def make(node: NodeProto, trace: Trace) -> Step:
        rank, result = trace.values[node.input[0]].ndim, trace.values[node.output[0]]
        stated = attributes(node).get("axes", trace.constant(node, 1))
        every = range(2 * node.op_type.startswith("Global"), rank)
        axes = [int(axis) for axis in (every if stated is None else stated)]
        return lambda value, *_: function(value, axes).reshape(result.shape)

    return make


def _batch_norm(value: Tensor, *statistics: Any) -> Tensor:
    *tensors, epsilon = statistics
    gain, bias, mean, variance = (one.reshape(-1, *[1] * (value.ndim - 2)) for one in tensors)
    return (value - mean) * torch.rsqrt(variance + epsilon) * gain + bias  # type: ignore[no-any-return]


def _layer_norm(node: NodeProto, trace: Trace) -> Step:
    stated = attributes(node)
    shape, epsilon = (
        trace.values[node.input[0]].shape[stated.get("axis", -1) :],
        stated.get("epsilon", 1e-5),
    )
    return lambda value, gain, bias=None: functional.layer_norm(value, shape, gain, bias, epsilon)


_SAME_NAME_IN_TORCH = "Abs Add Div Erf Exp Log MatMul Mul Neg Pow Reciprocal Relu Sigmoid Sqrt Sub"

OPERATIONS: dict[str, Maker] = {
    **dict.fromkeys(MOVING, _move),
    **dict.fromkeys(RESHAPING, _reshape),
    **dict.fromkeys(("AveragePool", "MaxPool"), _pooling),
    **dict.fromkeys(("GlobalAveragePool", "ReduceMean"), _reduction(torch.mean)),
    **dict.fromkeys(("GlobalMaxPool", "ReduceMax"), _reduction(torch.amax)),
    **{name: _plain(getattr(torch, name.lower())) for name in _SAME_NAME_IN_TORCH.split()},
    "BatchNormalization": _plain(_batch_norm, epsilon=1e-5),
    "Clip": _clip,
    "Concat": _plain(lambda *inputs: torch.cat(inputs[:-1], inputs[-1]), axis=0),
    "Conv": _convolution,
    "Elu": _plain(functional.elu, alpha=1.0),
    "Gelu": _plain(
        lambda x, form: functional.gelu(x, approximate=form.decode()), approximate=b"none"
    ),
    "Gemm": _gemm,
    "LayerNormalization": _layer_norm,
    "LeakyRelu": _plain(functional.leaky_relu, alpha=0.01),
    "Max": _plain(lambda *inputs: functools.reduce(torch.maximum, inputs)),
    "Min": _plain(lambda *inputs: functools.reduce(torch.minimum, inputs)),
    "ReduceSum": _reduction(torch.sum),
    "Selu": _plain(torch.selu),
    "Softmax": _plain(torch.softmax, axis=-1),
    "Softplus": _plain(functional.softplus),
    "Softsign": _plain(functional.softsign),
    "Tanh": _plain(torch.tanh),
    "Transpose": _transpose,
}
