"""A state dict of the IERG5350 course's racing network."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.parsing.validation import validate
from tournament_worker.policies.course_controls import NETWORK_RATE_HZ, STEERING_DEG, CourseOptions
from tournament_worker.policies.network.description import (
    Control,
    Description,
    ImageFeed,
    MemoryFeed,
)
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.state_dicts import weight_and_bias

_FRAMES = ImageFeed(sensor="topdown", height=96, width=96, stack=4, scale=1 / 255)
_CONVOLUTIONS = [f"conv{number}" for number in range(1, 6)]


def recognises(state: Mapping[str, Table]) -> bool:
    """Judge by the keys, because the course used the same file names for other networks."""
    return all(f"{layer}.weight" in state for layer in (*_CONVOLUTIONS, "hidden", "actor_linear"))


def translate(request: Request, state: Mapping[str, Table]) -> Translation:
    options = validate(CourseOptions, request.options, "options")
    # Students changed the layers' widths, so read them from the weights.
    *channels, hidden = (
        len(np.atleast_1d(state[f"{name}.weight"])) for name in (*_CONVOLUTIONS, "hidden")
    )
    graph = GraphBuilder()
    value = graph.input("frames", _FRAMES.shape)
    for layer, (before, after) in zip(
        _CONVOLUTIONS, pairwise([_FRAMES.stack, *channels]), strict=True
    ):
        weights = weight_and_bias(state, layer, (after, before, 4, 4), request.source)
        value = graph.add("Relu", graph.convolution(value, *weights, strides=[2, 2]))
    weights = weight_and_bias(state, "hidden", (hidden, channels[-1]), request.source)
    value = graph.add("Relu", graph.dense(graph.add("Flatten", value), *weights))
    value = graph.dense(value, *weight_and_bias(state, "actor_linear", (2, hidden), request.source))
    steering, pedal = graph.add_many("Split", [value], 2, axis=1)

    # The pedal changes the last speed, which is fed back in as a share of the top speed.
    zero, one, minus_one = map(graph.constant, (0, 1, -1))
    gain = graph.constant(options.acceleration * (1 / NETWORK_RATE_HZ) / options.max_speed)
    change = graph.add("Mul", graph.add("Clip", pedal, minus_one, one), gain)
    share = graph.add("Clip", graph.add("Add", graph.input("share", [1]), change), zero, one)
    description = Description(
        feeds={"frames": _FRAMES, "share": MemoryFeed(output="speed", shape=(1,))},
        steering=Control(rule="clip", output="steering", values=(-STEERING_DEG, STEERING_DEG)),
        speed=Control(rule="clip", output="speed", values=(-options.max_speed, options.max_speed)),
    )
    return Translation("course", graph.finish(steering=steering, speed=share), description)
