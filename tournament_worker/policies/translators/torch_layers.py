"""A torch state dict whose layers are listed in `model_metadata.json`."""

from collections.abc import Mapping, Sequence

import onnx
from pydantic import JsonValue

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.policies.layers import (
    Convolution,
    Dense,
    Layer,
    Pooling,
    entering_shapes,
    row_shape,
)
from tournament_worker.policies.metadata import METADATA_FILE, LayersAlone
from tournament_worker.policies.network.description import Description, ImageFeed, VectorFeed
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.inputs import OTHER_LIDAR_HINT, Shape
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.state_dicts import weight_and_bias
from tournament_worker.policies.translators.wiring import Wiring, read_wiring


def translate(request: Request, state: Mapping[str, Table]) -> Translation:
    metadata = request.needed_metadata()
    [(name, feed)] = metadata.feeds().items()
    if isinstance(feed, ImageFeed):
        feed = feed.model_copy(update={"scale": (metadata.pixels or 1) / 255})
    try:
        graph = _graph(name, metadata.layers or (), metadata.layer_shapes(), state, request.source)
    except InputError as error:
        raise InputError(f"{error}{OTHER_LIDAR_HINT * (name == 'LIDAR')}") from error
    steering, speed = metadata.controls("action")
    description = Description(feeds={name: feed}, steering=steering, speed=speed)
    return Translation("torch", graph, description)


def lists_layers(metadata: JsonValue) -> bool:
    return isinstance(metadata, dict) and "layers" in (key.strip().lower() for key in metadata)


def translate_wired(request: Request, state: Mapping[str, Table]) -> Translation:
    """The options give the sensors, and the actions too unless the metadata does."""
    source = request.source
    metadata = validate(LayersAlone, request.params, f"{source}: its {METADATA_FILE}")
    layers, options = metadata.layers, dict(request.options)
    if metadata.action_space is not None:
        options.setdefault("action_space", _without_indexes(metadata.action_space))
    wiring = read_wiring(Wiring, options, source, f"options overrule its {METADATA_FILE}")
    if wiring.names_a_camera:
        raise InputError(
            f"{source}: options.sensors can give a torch checkpoint only numbers, such as a "
            f"lidar's. Name a camera in its {METADATA_FILE} instead."
        )
    feed = wiring.feeds({"observation": _input_shape(layers, state)}, source)["observation"]
    try:
        shapes = entering_shapes(layers, feed.shape)
        graph = _graph("observation", layers, shapes[:-1], state, source)
    except (ValueError, InputError) as error:
        hint = feed.size_hint if isinstance(feed, VectorFeed) else ""
        place = "" if isinstance(error, InputError) else f"{source}: its {METADATA_FILE}: "
        raise InputError(f"{place}{str(error).rstrip('.')}. {hint}".rstrip()) from error
    steering, speed = wiring.controls("action", "action", picks=False)
    description = Description(feeds={"observation": feed}, steering=steering, speed=speed)
    return Translation("torch", graph, description)


def _without_indexes(space: JsonValue) -> JsonValue:
    """DeepRacer's console numbers its actions, which options do not."""
    if not isinstance(space, list):
        return space
    return [
        {key: one[key] for key in one if key != "index"} if isinstance(one, dict) else one
        for one in space
    ]


def _input_shape(layers: Sequence[Layer], state: Mapping[str, Table]) -> Shape:
    """The first weights show the input's size, unless they are a convolution's."""
    for index, layer in enumerate(layers):
        weight = state.get(f"{index}.weight")
        if isinstance(layer, Dense) and weight is not None and weight.ndim == 2:
            return weight.shape[1:]
        if isinstance(layer, Convolution):
            break
    return row_shape(layers, None)


def _graph(
    name: str,
    layers: Sequence[Layer],
    shapes: Sequence[tuple[int, ...]],
    state: Mapping[str, Table],
    source: str,
) -> onnx.ModelProto:
    unused = set(state)

    def parameters(index: int, *shape: int) -> tuple[Table, Table]:
        unused.difference_update((f"{index}.weight", f"{index}.bias"))
        return weight_and_bias(state, index, shape, source)

    graph = GraphBuilder()
    value = graph.input(name, shapes[0])
    for index, (layer, shape) in enumerate(zip(layers, shapes, strict=True)):
        match layer:
            case Convolution(dimensions=axes):
                weights = parameters(index, layer.filters, shape[0], *[layer.kernel] * axes)
                strides, pads = [layer.stride] * axes, [layer.padding] * 2 * axes
                value = graph.convolution(value, *weights, strides=strides, pads=pads)
            case Pooling(kernel=kernel):
                operation = "AveragePool" if layer.type == "avg_pool" else "MaxPool"
                sides = [kernel] * (len(shape) - 1)
                value = graph.add(operation, value, kernel_shape=sides, strides=sides)
            case Dense():
                value = graph.dense(value, *parameters(index, layer.units, shape[0]))
            case _:
                value = graph.add(layer.type.capitalize(), value)
    if unused:
        raise InputError(
            f"{source}: {min(unused)} belongs to none of the layers in {METADATA_FILE}. "
            "Check that the weights belong to this network."
        )
    return graph.finish(action=value)
