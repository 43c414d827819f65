"""An RLlib ARS checkpoint: a fully connected torch network as one flat vector, and its filter."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from tournament_worker.arrays import Floats
from tournament_worker.errors import InputError
from tournament_worker.policies.formats import rllib_pickle
from tournament_worker.policies.formats.graph_builder import GraphBuilder
from tournament_worker.policies.formats.request import Request, Translation
from tournament_worker.policies.formats.wiring import Wiring, read_wiring
from tournament_worker.policies.layers import Size
from tournament_worker.policies.network.description import Description, VectorFeed

_SMALL_NUMBER = 1e-6
"""RLlib adds this to the standard deviation."""


class _Options(Wiring):
    """The checkpoint does not record its layers. Names and defaults are RLlib's."""

    fcnet_hiddens: list[Size] = Field([256, 256], max_length=100)
    fcnet_activation: Literal["tanh", "relu", "linear"] = "tanh"


class _Filter(NamedTuple):
    mean: Floats
    spread: Floats
    clip: float


def translate(request: Request) -> Translation:
    flat, frozen = _read(request)
    options = read_wiring(_Options, request.options, request.source, "it is an RLlib checkpoint")
    feed = options.feeds({"observation": None}, request.source)["observation"]
    if not isinstance(feed, VectorFeed) or (frozen and frozen.mean.shape != feed.shape):
        trained = len(frozen.mean) if frozen else "a row of"
        raise InputError(
            f"{request.source} was trained on {trained} numbers, but options.sensors gives "
            f"{feed.shape[0]}. Name what the network was trained on."
        )
    steering, speed = options.controls("action", "action", picks=False)
    outputs = (
        len(speed.values) if speed.rule == "argmax" else max(steering.column, speed.column) + 1
    )
    layers = _layers(flat, [*feed.shape, *options.fcnet_hiddens], outputs, request.source)

    graph = GraphBuilder()
    value = graph.input("observation", feed.shape)
    if frozen:
        value = graph.add("Sub", value, graph.constant(frozen.mean))
        value = graph.add("Div", value, graph.constant(frozen.spread))
        value = graph.add("Clip", value, graph.constant(-frozen.clip), graph.constant(frozen.clip))
    for weight, bias in layers[:-1]:
        value = graph.dense(value, weight, bias)
        if options.fcnet_activation != "linear":
            value = graph.add(options.fcnet_activation.capitalize(), value)
    model = graph.finish(action=graph.dense(value, *layers[-1]))
    description = Description(feeds={"observation": feed}, steering=steering, speed=speed)
    return Translation("ars", model, description)


def _read(request: Request) -> tuple[Floats, _Filter | None]:
    try:
        state = rllib_pickle.load(request.weights)
        return state["weights"].floats(), _frozen(state["filter"])
    except Exception as error:  # The unpickler passes on whatever a damaged file provokes.
        raise InputError(
            f"{request.source} is not a whole ARS checkpoint ({error}). "
            "Enter other RLlib algorithms as ONNX."
        ) from error


def _frozen(recipe: rllib_pickle.Recipe) -> _Filter | None:
    """RLlib goes on updating the filter while it acts. A race must not."""
    if recipe.name == "NoFilter":
        return None
    settings = recipe.state
    statistics = settings["running_stats"].state
    count, mean = statistics["num_pushes"], statistics["mean_array"].floats()
    with np.errstate(all="raise", under="ignore"):
        variance = statistics["std_array"].floats() / (count - 1) if count > 1 else mean**2
        spread = np.sqrt(variance.reshape(mean.shape)) + _SMALL_NUMBER
    return _Filter(
        mean if settings["demean"] else np.zeros_like(mean),
        spread if settings["destd"] else np.ones_like(mean),
        float(settings["clip"] or np.inf),
    )


def _layers(
    flat: Floats, widths: list[int], outputs: int, source: str
) -> list[tuple[Floats, Floats]]:
    """Weights and biases from first to last. RLlib flattens them in the order of their names."""
    shapes = {f"_hidden_layers.{n}.": (b, a) for n, (a, b) in enumerate(pairwise(widths))}
    hidden_size = sum(rows * (columns + 1) for rows, columns in shapes.values())
    shapes["_logits"] = (outputs, widths[-1])
    # The value branch comes last, with or without hidden layers of its own, and is never used.
    size = hidden_size + (outputs + 1) * (widths[-1] + 1)
    if len(flat) not in (size, size + hidden_size):
        raise InputError(
            f"{source} has {len(flat)} weights, but layers of {[*widths, outputs]} units need "
            f"{size}. Set options.fcnet_hiddens, sensors and action_space as they were in training."
        )
    layers, start = {}, 0
    for name in sorted(shapes):
        rows, columns = shapes[name]
        bias, weight = np.split(flat[start : start + rows * (columns + 1)], [rows])
        layers[name] = (weight.reshape(rows, columns), bias)
        start += rows * (columns + 1)
    return [layers[name] for name in shapes]
