"""The network that a DeepRacer `model_metadata.json` names, with fresh weights."""

import math

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.base.seeds import generator
from tournament_worker.policies.deepracer_networks import LIDAR_BRANCH, NETWORKS, SAC_UNITS, Window
from tournament_worker.policies.layers import Convolution, shape_after
from tournament_worker.policies.lifting.describing import picture_keys
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.lifting.plain_form import OUTPUT
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.description import Description, ImageFeed
from tournament_worker.policies.translators.graph_builder import GraphBuilder

_RELU_GAIN, _OUTPUT_GAIN = math.sqrt(2), 0.01
"""He's initialisation. The small last layer makes every action as likely as any other at first."""


def named_network(metadata: Metadata, seed: int, source: str) -> Network:
    architecture = NETWORKS.get(metadata.neural_network.upper())
    if architecture is None:
        raise InputError(
            f"{source}: neural_network: {metadata.neural_network!r:.80} is not known. "
            f"Use one of {', '.join(NETWORKS)}."
        )
    layers, feeds, branches, width = _Layers(seed), metadata.feeds(), [], 0
    graph = layers.graph
    for sensor, feed in feeds.items():
        value, shape = graph.input(sensor, feed.shape), feed.shape
        if isinstance(feed, ImageFeed):
            value = graph.add("Div", value, graph.constant(255))
            convolutions, dense = architecture.for_picture(sensor)
            for window in (*convolutions, *(Window(units, 1, 1) for units in dense)):
                value, shape = layers.convolution(value, shape, window)
            value, size = graph.add("Flatten", value), math.prod(shape)
        else:
            value, size = layers.hidden(value, shape[0], LIDAR_BRANCH.dense)
        branches.append(value)
        width += size
    value = graph.add("Concat", *branches, axis=1) if len(branches) > 1 else branches[0]
    head = [SAC_UNITS] * (metadata.training_algorithm == "sac")
    value, width = layers.hidden(value, width, (*architecture.shared, *head))
    outputs = len(metadata.action_space) if isinstance(metadata.action_space, list) else 2
    value = graph.dense(value, *layers.weights((outputs, width), _OUTPUT_GAIN))
    steering, speed = metadata.controls(OUTPUT)
    description = Description(feeds=feeds, steering=steering, speed=speed)
    metadata = metadata.model_copy(update=picture_keys(description))
    return Network(graph.finish(**{OUTPUT: value}), description, metadata)


class _Layers:
    def __init__(self, seed: int) -> None:
        self.graph = GraphBuilder()
        self._random = generator(seed, "weights")

    def convolution(
        self, value: str, shape: tuple[int, ...], window: Window
    ) -> tuple[str, tuple[int, ...]]:
        weights = self.weights((window.filters, shape[0], window.kernel, window.kernel))
        value = self.graph.convolution(value, *weights, strides=[window.stride] * 2)
        layer = Convolution(type="conv", **window._asdict())
        return self.graph.add("Relu", value), shape_after(layer, shape)

    def hidden(self, value: str, width: int, sizes: tuple[int, ...]) -> tuple[str, int]:
        for units in sizes:
            value = self.graph.add("Relu", self.graph.dense(value, *self.weights((units, width))))
            width = units
        return value, width

    def weights(self, shape: tuple[int, ...], gain: float = _RELU_GAIN) -> tuple[Table, Table]:
        spread = np.float32(gain / math.sqrt(math.prod(shape[1:])))
        return self._random.standard_normal(shape, np.float32) * spread, np.zeros(shape[0])
