"""The activations of `torch.nn`, each with its default arguments, as ONNX operations."""

import math
from collections.abc import Callable

from tournament_worker.policies.translators.graph_builder import GraphBuilder


def clipped(graph: GraphBuilder, value: str, low: float, high: float) -> str:
    return graph.add("Clip", value, graph.constant(low), graph.constant(high))


def _gelu(graph: GraphBuilder, value: str) -> str:
    erf = graph.add("Erf", graph.add("Div", value, graph.constant(math.sqrt(2))))
    half = graph.add("Mul", value, graph.constant(0.5))
    return graph.add("Mul", half, graph.add("Add", erf, graph.constant(1)))


def _operation(name: str) -> Callable[[GraphBuilder, str], str]:
    return lambda graph, value: graph.add(name, value)


ACTIVATIONS: dict[str, Callable[[GraphBuilder, str], str]] = {
    **{name: _operation(name) for name in ("Identity", "Sigmoid", "Softplus", "Softsign", "Tanh")},
    "CELU": _operation("Celu"),
    "ELU": _operation("Elu"),
    "GELU": _gelu,
    "Hardswish": _operation("HardSwish"),
    "Hardtanh": lambda graph, x: clipped(graph, x, -1, 1),
    "LeakyReLU": _operation("LeakyRelu"),
    "Mish": lambda graph, x: graph.add("Mul", x, graph.add("Tanh", graph.add("Softplus", x))),
    "ReLU": _operation("Relu"),
    "ReLU6": lambda graph, x: clipped(graph, x, 0, 6),
    "SELU": _operation("Selu"),
    "SiLU": lambda graph, x: graph.add("Mul", x, graph.add("Sigmoid", x)),
}
