"""One run of a graph on one car's inputs, which shows every constant and every shape."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from tournament_worker.base.arrays import Ints, Table
from tournament_worker.base.onnx_runtime import onnxruntime
from tournament_worker.policies.network.description import Feed, ImageFeed
from tournament_worker.policies.network.isolation.runtime import IsolatedRuntime
from tournament_worker.policies.network.isolation.steady_onnx import is_steady_graph
from tournament_worker.policies.network.runtimes import GraphError, Setup, session_options
from tournament_worker.policies.network.session import STEP_TIMEOUT_S

RESHAPING = {"Cast", "CastLike", "Dropout", "Flatten", "Identity", "Reshape", "Squeeze"}
RESHAPING |= {"Unsqueeze"}
"""These keep the numbers and their order."""
MOVING = RESHAPING | {"Concat", "Expand", "Gather", "Pad", "Slice", "Split", "Tile", "Transpose"}
"""These compute nothing: each number that comes out is one that went in, or a padding zero."""
WEIGHTED = {"Conv", "Gemm", "MatMul"}


class UnsupportedError(Exception):
    """Its text names a part of the graph, such as `the operation LSTM`."""


class Trace:
    def __init__(self, model: onnx.ModelProto, feeds: Mapping[str, Feed]) -> None:
        self._opsets = {one.domain: one.version for one in model.opset_import}
        noise = np.random.default_rng(0)
        self.values: dict[str, Table] = {name: _sample(feed, noise) for name, feed in feeds.items()}
        self.values |= _every_value(model, self.values)
        self.values |= {one.name: numpy_helper.to_array(one) for one in model.graph.initializer}
        self.varying = set(feeds)
        """The values that depend on what the car senses."""
        self.nodes: list[onnx.NodeProto] = []
        """Those that make them, in order."""
        for node in model.graph.node:
            has_branches = any(attribute.HasField("g") for attribute in node.attribute)
            if has_branches or (self.varying & {*node.input} and not _reads_a_shape(node)):
                self.varying.update(filter(None, node.output))
                self.nodes.append(node)

    def constant(self, node: onnx.NodeProto, index: int) -> Table | None:
        """An input that must not vary, or None if the node leaves it out."""
        name = node.input[index] if index < len(node.input) else ""
        if name in self.varying:
            raise UnsupportedError(f"the operation {node.op_type} on values that it computes")
        return self.values[name] if name else None

    def places(self, node: onnx.NodeProto) -> list[Ints]:
        """Where each number of a moving node's outputs comes from.

        That is a place in a row that holds a zero, and then all the numbers of `moved(node)`.
        """
        if node.op_type in RESHAPING:
            result = self.values[node.output[0]]
            return [np.arange(1, result.size + 1).reshape(result.shape)]
        names, count = [f"{index}" * bool(name) for index, name in enumerate(node.input)], 1
        given = {
            name: self.constant(node, i) for i, name in enumerate(names) if i >= len(moved(node))
        }
        if node.op_type == "Pad" and np.any(given.get("2") or attributes(node).get("value")):
            raise UnsupportedError("the operation Pad with another value than 0")
        for name, value in zip(names, map(self.values.__getitem__, moved(node)), strict=False):
            given[name] = np.arange(count, count := count + value.size).reshape(value.shape)
        alone = helper.make_node(node.op_type, names, node.output, **attributes(node))
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
        inputs = [onnx.ValueInfoProto(name=name) for name in names if name]
        graph = helper.make_graph([alone], "places", inputs, outputs)
        return list(ReferenceEvaluator(graph, opsets=self._opsets).run(None, given))  # type: ignore[arg-type]

    def padding(self, node: onnx.NodeProto, kernel: tuple[int, ...]) -> list[tuple[int, int]]:
        """Before and after each axis that a convolution or a pooling slides along."""
        stated, axes = attributes(node), len(kernel)
        if not (mode := stated.get("auto_pad", b"")).startswith(b"SAME"):
            pads = stated.get("pads", [0] * 2 * axes)
            return list(zip(pads[:axes], pads[axes:], strict=True))
        before, after = (self.values[names[0]].shape[2:] for names in (node.input, node.output))
        steps = np.array(stated.get("strides", 1))
        totals = np.maximum((np.array(after) - 1) * steps + kernel - np.array(before), 0).tolist()
        return [(n // 2, n - n // 2)[:: 1 if mode == b"SAME_UPPER" else -1] for n in totals]


def moved(node: onnx.NodeProto) -> list[str]:
    """The inputs of a moving node that hold its numbers. The others say where they go."""
    return list(node.input if node.op_type == "Concat" else node.input[:1])


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {one.name: helper.get_attribute_value(one) for one in node.attribute}


def _reads_a_shape(node: onnx.NodeProto) -> bool:
    return node.op_type in ("Shape", "Size")


def _sample(feed: Feed, noise: np.random.Generator) -> Table:
    levels = 256 if isinstance(feed, ImageFeed) else 2
    return noise.integers(levels, size=(1, *feed.shape)).astype(np.float32)


def _rehearse(model: onnx.ModelProto, inputs: dict[str, Table]) -> None:
    """In a child process, if these inputs might crash this one."""
    if is_steady_graph(graph := model.SerializeToString()):
        return
    setup = Setup(False, "cpu", {}, [port.name for port in model.graph.output])
    with closing(IsolatedRuntime(lambda: graph, setup)) as runtime:
        try:
            runtime.run(inputs, STEP_TIMEOUT_S)
        except GraphError as error:
            raise UnsupportedError(f"a step that fails on some observations ({error})") from error


def _every_value(model: onnx.ModelProto, inputs: dict[str, Table]) -> dict[str, Table]:
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    opened.graph.ClearField("output")
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    _rehearse(model, inputs)
    options = session_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        opened.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    return dict(zip(names, session.run(names, inputs), strict=True))
