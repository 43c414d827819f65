"""A torch state dict whose layers are listed in `model_metadata.json`."""

from collections.abc import Mapping

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.policies.layers import Convolution, Dense, Pooling
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import Description, ImageFeed
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.state_dicts import weight_and_bias


def translate(request: Request, state: Mapping[str, Table]) -> Translation:
    metadata = request.needed_metadata()
    layers = zip(metadata.layers or (), metadata.layer_shapes(), strict=True)
    unused = set(state)

    def parameters(index: int, *shape: int) -> tuple[Table, Table]:
        unused.difference_update((f"{index}.weight", f"{index}.bias"))
        return weight_and_bias(state, index, shape, request.source)

    [(name, feed)] = metadata.feeds().items()
    if isinstance(feed, ImageFeed):
        feed = feed.model_copy(update={"scale": (metadata.pixels or 1) / 255})
    graph = GraphBuilder()
    value = graph.input(name, feed.shape)
    for index, (layer, shape) in enumerate(layers):
        match layer:
            case Convolution(kernel=kernel):
                weights = parameters(index, layer.filters, shape[0], kernel, kernel)
                strides, pads = [layer.stride] * 2, [layer.padding] * 4
                value = graph.convolution(value, *weights, strides=strides, pads=pads)
            case Pooling(kernel=kernel):
                operation = "AveragePool" if layer.type == "avg_pool" else "MaxPool"
                value = graph.add(operation, value, kernel_shape=[kernel] * 2, strides=[kernel] * 2)
            case Dense():
                value = graph.dense(value, *parameters(index, layer.units, shape[0]))
            case _:
                value = graph.add(layer.type.capitalize(), value)
    if unused:
        raise InputError(
            f"{request.source}: {min(unused)} belongs to none of the layers in {METADATA_FILE}. "
            "Check that the weights belong to this network."
        )
    steering, speed = metadata.controls("action")
    description = Description(feeds={name: feed}, steering=steering, speed=speed)
    return Translation("torch", graph.finish(action=value), description)
