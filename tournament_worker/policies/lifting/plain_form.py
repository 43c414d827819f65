"""Rewrites both ends of a translated graph, so that all networks take and give the same.

Pictures come channels first, from 0 to 255. The one output holds a score for each action, or else
the steering and then the speed. The car drives as before.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tournament_worker.base.arrays import Table
from tournament_worker.policies.lifting.trace import RESHAPING, Trace, UnsupportedError
from tournament_worker.policies.network.description import (
    Control,
    Description,
    Feed,
    ImageFeed,
    OnesFeed,
    StampFeed,
)
from tournament_worker.policies.translators.onnx_file import fresh_names, keep_only

OUTPUT = "action"
_KEEPING_THE_CHOICE = RESHAPING | {"ArgMax", "LogSoftmax", "Softmax"}


def in_plain_form(model: onnx.ModelProto, description: Description) -> Description:
    """Change `model`, and describe it anew."""
    editor = _Editor(model)
    feeds = {}
    for name, feed in description.feeds.items():
        if isinstance(feed, OnesFeed | StampFeed):
            editor.fix_input(name, np.full((1, *feed.shape), isinstance(feed, OnesFeed), "f4"))
        else:
            # With DeepRacer's scope, metadata without a version would gain a speed factor.
            editor.rename_input(name, plain_name := name.removeprefix("main_level/"))
            feeds[plain_name] = editor.plain_input(plain_name, feed)
    steering, speed = controls = description.steering, description.speed
    trace = Trace(model, feeds)
    if {steering.rule, speed.rule} & {"argmax", "index"}:
        last = editor.scores(controls, trace)
        changes = [{"rule": "argmax", "column": 0}] * 2
    else:
        last = editor.steering_and_speed(controls, trace)
        rule = "tanh" if "tanh" in (steering.rule, speed.rule) else "clip"
        changes = [
            {"rule": rule, "column": column, "values": (one.values[0], one.values[-1])}
            for column, one in enumerate(controls)
        ]
    editor.finish(last)
    steering, speed = (
        control.model_copy(update=change | {"output": OUTPUT})
        for control, change in zip(controls, changes, strict=True)
    )
    return Description(feeds=feeds, steering=steering, speed=speed)


def with_tanh(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy of a graph in plain form that applies its own tanh."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    editor = _Editor(copy)
    editor.finish(editor.add("Tanh", OUTPUT))
    return copy


def _keeps_the_choice(node: onnx.NodeProto, trace: Trace) -> bool:
    if node.op_type == "Sub":  # As when torch normalises logits.
        return trace.values[node.input[1]].size == 1 and node.input[0] in trace.varying
    return node.op_type in _KEEPING_THE_CHOICE or (
        node.op_type == "Concat" and len(node.input) == 1
    )


class _Editor:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model, self._graph = model, model.graph
        self._names = fresh_names(model.graph, "added")
        model.ir_version = max(model.ir_version, onnx.IR_VERSION_2019_1_22)
        self._graph.ClearField("value_info")
        weights = {one.name for one in self._graph.initializer}
        for value in [value for value in self._graph.input if value.name in weights]:
            self._graph.input.remove(value)
        for node in [node for node in self._graph.node if node.op_type == "Constant"]:
            if node.attribute[0].HasField("t"):  # Training looks for weights among initializers.
                self._graph.initializer.append(node.attribute[0].t)
                self._graph.initializer[-1].name = node.output[0]
                self._graph.node.remove(node)

    def plain_input(self, name: str, feed: Feed) -> Feed:
        steps: list[tuple[str, list[str], dict[str, list[int]]]] = []
        if isinstance(feed, ImageFeed):
            if feed.scale != 1:  # With the same arithmetic as a race, so that no bit changes.
                factor = self._constant(np.float32(1 / feed.scale if feed.divides else feed.scale))
                steps.append(("Div" if feed.divides else "Mul", [factor], {}))
            if not feed.channels_first:
                steps.append(("Transpose", [], {"perm": [0, 2, 3, 1]}))
            plain = {"scale": 1.0, "divides": False, "channels_first": True}
            feed = feed.model_copy(
                update=plain | {"starts_black": feed.starts_black and feed.stack > 1}
            )
        for operation, others, stated in reversed(steps):
            self._rename(name, result := next(self._names))
            node = helper.make_node(operation, [name, *others], [result], **stated)  # type: ignore[arg-type]
            self._graph.node.insert(0, node)
        declared = next(value for value in self._graph.input if value.name == name).type
        rows = next((axis.dim_value for axis in declared.tensor_type.shape.dim), 0) or "batch"
        declared.CopyFrom(
            helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [rows, *feed.shape])
        )
        return feed

    def fix_input(self, name: str, value: Table) -> None:
        self._graph.input.remove(next(one for one in self._graph.input if one.name == name))
        self._graph.initializer.append(numpy_helper.from_array(value, name))

    def scores(self, controls: tuple[Control, Control], trace: Trace) -> str:
        """The value before any softmax, and before the graph's own choice of an action."""
        if len({(one.rule, one.output, one.column) for one in controls}) > 1:
            raise UnsupportedError("a separate choice for the steering or the speed")
        makers = {node.output[0]: node for node in self._graph.node}
        name, actions = controls[0].output, len(controls[0].values)
        while name in makers and _keeps_the_choice(makers[name], trace):
            name = makers[name].input[0]
        if trace.values[name].size != actions:
            raise UnsupportedError("an action's index that does not come from an ArgMax of scores")
        return self._rows(name, trace)

    def steering_and_speed(self, controls: tuple[Control, Control], trace: Trace) -> str:
        name = controls[0].output
        is_in_order = [(one.output, one.column) for one in controls] == [(name, 0), (name, 1)]
        if is_in_order and trace.values[name].size == 2:
            return self._rows(name, trace)
        columns = {
            one: self.add(
                "Gather", self._rows(one.output, trace), self._constant([one.column]), axis=1
            )
            for one in controls
            if one.rule != "constant"
        }
        if len(columns) == 1:
            nothing = self.add("Mul", *columns.values(), self._constant(np.float32(0)))
            columns = dict.fromkeys(controls, nothing) | columns
        return self.add("Concat", *columns.values(), axis=1)

    def add(self, operation: str, *inputs: str, **stated: int) -> str:
        result = next(self._names)
        self._graph.node.append(helper.make_node(operation, inputs, [result], **stated))  # type: ignore[arg-type]
        return result

    def finish(self, last: str) -> None:
        if last != OUTPUT:
            self._rename(OUTPUT, next(self._names))
            self._rename(last, OUTPUT)
        self._graph.ClearField("output")
        self._graph.output.append(
            helper.make_tensor_value_info(OUTPUT, onnx.TensorProto.FLOAT, None)
        )
        keep_only(self._model, [OUTPUT], "the graph")

    def _rows(self, name: str, trace: Trace) -> str:
        """The value as float32, with one row a car."""
        value = trace.values[name]
        if value.dtype != np.float32:
            name = self.add("Cast", name, to=onnx.TensorProto.FLOAT)
        if value.shape != (1, value.size):
            name = self.add("Reshape", name, self._constant([-1, value.size]))
        return name

    def _constant(self, value: object) -> str:
        name = next(self._names)
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def rename_input(self, old: str, new: str) -> None:
        next(value for value in self._graph.input if value.name == old).name = new
        self._rename(old, new)

    def _rename(self, old: str, new: str) -> None:
        for node in self._graph.node:
            for names in (node.input, node.output):
                names[:] = [new if name == old else name for name in names]
