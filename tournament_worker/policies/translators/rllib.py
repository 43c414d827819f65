"""An RLlib ARS checkpoint: a fully connected network as one flat vector, and its filter."""

from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import Description, VectorFeed
from tournament_worker.policies.translators import rllib_pickle
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.rllib_params import Options, with_params
from tournament_worker.policies.translators.rllib_weights import read_layers
from tournament_worker.policies.translators.wiring import read_wiring

_EPSILON = 1e-6
"""RLlib adds this to the standard deviation."""


class _Filter(NamedTuple):
    mean: Floats
    spread: Floats
    clip: float


def translate(request: Request) -> Translation:
    flat, frozen = _read(request)
    given = request.options
    if request.params is not None:
        given = with_params(given, request.params, request.source)
    options = read_wiring(Options, given, request.source, "it is an RLlib checkpoint")
    shape = frozen.mean.shape if frozen else None
    feed = options.feeds({"observation": shape}, request.source)["observation"]
    if not isinstance(feed, VectorFeed) or len(feed.shape) > 1:
        raise InputError(
            f"{request.source} was not trained on a row of numbers. Export it to ONNX."
        )
    steering, speed = options.controls("action", "action", picks=False)
    outputs = (
        len(speed.values) if speed.rule == "argmax" else max(steering.column, speed.column) + 1
    )
    widths = [*feed.shape, *options.fcnet_hiddens, outputs]
    try:
        layers = read_layers(flat, widths, options.framework, request.source)
    except InputError as error:
        raise InputError(f"{error} {feed.size_hint}".rstrip()) from error

    graph = GraphBuilder()
    value = graph.input("observation", feed.shape)
    if frozen:
        value = graph.add("Sub", value, graph.constant(frozen.mean))
        value = graph.add("Div", value, graph.constant(frozen.spread))
        value = graph.add("Clip", value, graph.constant(-frozen.clip), graph.constant(frozen.clip))
    for weight, bias in layers[:-1]:
        value = graph.dense(value, weight, bias)
        if options.fcnet_activation in ("swish", "silu"):
            value = graph.add("Mul", value, graph.add("Sigmoid", value))
        elif options.fcnet_activation != "linear":
            value = graph.add(options.fcnet_activation.capitalize(), value)
    model = graph.finish(action=graph.dense(value, *layers[-1]))
    note = f"hidden layers {options.fcnet_hiddens} with {options.fcnet_activation}"
    description = Description(
        feeds={"observation": feed}, steering=steering, speed=speed, notes=[note]
    )
    return Translation("ars", model, description)


def _read(request: Request) -> tuple[Floats, _Filter | None]:
    try:
        state = rllib_pickle.load(request.weights)
        return state["weights"].floats(), _read_filter(state["filter"])
    except Exception as error:  # The unpickler passes on whatever a damaged file provokes.
        raise InputError(
            f"{request.source} is not a whole ARS checkpoint ({error}). "
            "If it is of ARS, save or download it again. Enter other RLlib algorithms as ONNX."
        ) from error


def _read_filter(recipe: rllib_pickle.Recipe) -> _Filter | None:
    """The observation filter as it was saved. RLlib keeps updating it, but a race must not."""
    if recipe.name == "NoFilter":
        return None
    settings = recipe.state
    statistics = settings["running_stats"].state
    count, mean = statistics["num_pushes"], statistics["mean_array"].floats()
    with np.errstate(all="raise", under="ignore"):
        variance = statistics["std_array"].floats() / (count - 1) if count > 1 else mean**2
        spread = np.sqrt(variance.reshape(mean.shape)) + _EPSILON
    return _Filter(
        mean if settings["demean"] else np.zeros_like(mean),
        spread if settings["destd"] else np.ones_like(mean),
        float(settings["clip"] or np.inf),
    )
