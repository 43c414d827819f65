"""The shapes and types that an ONNX graph declares, and how float32 batches are made to fit."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import Feed, ImageFeed, LidarFeed, VectorFeed
from tournament_worker.policies.states import CAR_STATE
from tournament_worker.policies.translators.inputs import Shape
from tournament_worker.policies.translators.onnx_file import fresh_names

_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
_WIDE_ENOUGH_FOR_PIXELS = (
    *(TensorProto.UINT8, TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64),
    *(TensorProto.INT16, TensorProto.INT32, TensorProto.INT64),
)
_FLAGS = {key for key in CAR_STATE.names or () if CAR_STATE[key].kind == "b"}


def input_shapes(model: onnx.ModelProto) -> dict[str, Shape | None]:
    """ONNX Runtime gives an input that declares no axes whatever it is handed."""
    return {str(one.name): _one_cars_shape(one) if _sizes(one) else None for one in _inputs(model)}


def output_shapes(model: onnx.ModelProto) -> dict[str, Shape | None]:
    return {str(value.name): _one_cars_shape(value) for value in model.graph.output}


def takes_integers(model: onnx.ModelProto, name: str) -> bool:
    return any(value.name == name and _type(value) not in _FLOATS for value in _inputs(model))


def refuse_fixed_batch(model: onnx.ModelProto, source: str) -> None:
    """A first axis of several, which the outputs share, would pass for stacked frames or scans."""
    inputs = [_sizes(value) or [] for value in _inputs(model)]
    outputs = [
        (_sizes(value) or []) + [1] * (_type(value) not in _FLOATS) for value in model.graph.output
    ]
    firsts = {sizes[0] if len(sizes) > 1 else None for sizes in (*inputs, *outputs)}
    is_two_choices = firsts == {2} and [_sizes(value) for value in model.graph.output] == [[2]]
    if inputs and len(firsts) == 1 and (rows := firsts.pop() or 1) > 1 and not is_two_choices:
        raise InputError(
            f"{source} takes only batches of {rows}. Export it with one observation as its example."
        )


def adapt_inputs(model: onnx.ModelProto, feeds: Mapping[str, Feed], source: str) -> None:
    """Make each input take float32 with a batch axis. One that does so already stays as it is.

    A graph that had no batch axis then fails on several rows, and so runs one car at a time.
    """
    graph = model.graph
    fresh = fresh_names(graph, "adapted")
    for value in _inputs(model):
        feed, sizes, steps = feeds[value.name], _sizes(value), []
        last = value.name
        if _type(value) != TensorProto.FLOAT:
            _refuse_lossy_type(value, feed, source)
            steps.append(helper.make_node("Cast", [last], [last := next(fresh)], to=_type(value)))
        if sizes and len(sizes) != len(feed.shape) + 1:
            batch = [-1] if _has_batch_axis(sizes) else []
            shape = np.array([*batch, *feed.shape[len(batch) - len(sizes) :]], np.int64)
            graph.initializer.append(numpy_helper.from_array(shape, target := next(fresh)))
            if model.ir_version < onnx.IR_VERSION_2019_1_22:  # Until then, weights were inputs too.
                graph.input.append(
                    helper.make_tensor_value_info(target, TensorProto.INT64, shape.shape)
                )
            steps.append(helper.make_node("Reshape", [last, target], [last := next(fresh)]))
        if steps:
            _rename(graph, value.name, last)
            for node in reversed(steps):
                graph.node.insert(0, node)
            rows = sizes[0] if sizes and _has_batch_axis(sizes) else None
            value.type.CopyFrom(
                helper.make_tensor_type_proto(TensorProto.FLOAT, [rows, *feed.shape])
            )


def _refuse_lossy_type(value: onnx.ValueInfoProto, feed: Feed, source: str) -> None:
    if _type(value) in _FLOATS:
        return
    advice = "Export it with a float input."
    match feed:
        case ImageFeed() if _type(value) in _WIDE_ENOUGH_FOR_PIXELS:
            if feed.scale == 1:
                return
            advice = "Set pixels to 255."
        case LidarFeed(encoding="sectors" | "one_hot"):
            return
        case VectorFeed() if _FLAGS.issuperset(feed.values):
            return
    known = _type(value) in TensorProto.DataType.values()
    kind = TensorProto.DataType.Name(_type(value)).lower() if known else "unknown"
    raise InputError(
        f"{source}: the input {value.name!r} is of the type {kind}, which cannot hold what its "
        f"sensor gives. {advice}"
    )


def _rename(graph: onnx.GraphProto, old: str, new: str) -> None:
    """Wherever an operation reads it, even inside a branch."""
    for node in graph.node:
        node.input[:] = [new if name == old else name for name in node.input]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename(attribute.g, old, new)
    for index in reversed(range(len(graph.value_info))):
        if graph.value_info[index].name == old:
            del graph.value_info[index]


def _inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def _type(value: onnx.ValueInfoProto) -> int:
    return int(value.type.tensor_type.elem_type)


def _sizes(value: onnx.ValueInfoProto) -> list[int | None] | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    return [max(axis.dim_value, 0) or None for axis in value.type.tensor_type.shape.dim]


def _has_batch_axis(sizes: list[int | None]) -> bool:
    return len(sizes) > 1 and sizes[0] in (None, 1)


def _one_cars_shape(value: onnx.ValueInfoProto) -> Shape | None:
    sizes = _sizes(value)
    return None if sizes is None else tuple(sizes[_has_batch_axis(sizes) :]) or (1,)
