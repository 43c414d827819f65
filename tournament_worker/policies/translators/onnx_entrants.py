"""ONNX entrants: beside DeepRacer's metadata, exported by Unity ML-Agents, or wired by options."""

import math
import re

import onnx
from onnx import numpy_helper

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import (
    Description,
    ImageFeed,
    MemoryFeed,
    OnesFeed,
)
from tournament_worker.policies.translators import onnx_file
from tournament_worker.policies.translators.inputs import Shape, match_sensors
from tournament_worker.policies.translators.pixel_scale import white_of
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.wiring import Wiring, read_wiring

_CONTINUOUS = "deterministic_continuous_actions"
_DISCRETE = "deterministic_discrete_actions"
_VECTOR_LIMIT = 2**16
_DEEPRACERS_SCOPE = re.compile(r"main_level/agent(_\d+)?/")
_DEEPRACERS_HEAD = re.compile(r"/(ppo|sac_policy)_head_0/policy(:0)?$")
_NO_ACTION = re.compile(
    r"^(v|vf|(state_?)?values?(_out|_pred)?)$|(^|[\W_])"
    r"(critic|hidden|(log_?)?(std|sigma|var)(dev)?|log_?probs?|logp|state_out)($|[\W_])",
    re.IGNORECASE,
)
_READ_NOTE = "the pixel scale was read from the graph"
_ASSUMED_NOTE = "the graph shows no pixel scale: if white was 255 in training, set pixels: 255"


def translate(request: Request) -> Translation:
    model = onnx_file.parse(request.weights, request.source)
    model = onnx_file.inlined(model, request.external, request.source)
    outputs = [str(output.name) for output in model.graph.output]
    if "version_number" in outputs or {_CONTINUOUS, _DISCRETE} & set(outputs):
        kind, description = "mlagents", _describe_unity(request, model, outputs)
    else:
        kind, description = "onnx", _describe_plain(request, model, outputs)
    onnx_file.keep_only(model, description.outputs, request.source)
    used = onnx_file.input_shapes(model)
    feeds = {name: feed for name, feed in description.feeds.items() if name in used}
    return Translation(kind, model, description.model_copy(update={"feeds": feeds}))


def _describe_plain(request: Request, model: onnx.ModelProto, outputs: list[str]) -> Description:
    source, output = request.source, _action_output(request, outputs)
    onnx_file.keep_only(model, [output], source)
    inputs = onnx_file.input_shapes(model)
    if request.metadata is None:
        about = f"it has no {METADATA_FILE} beside it, and its inputs are {inputs}"
        options = {key: value for key, value in request.options.items() if key != "output"}
        wiring = read_wiring(Wiring, options, source, about)
        steering, speed = wiring.controls(output, output, picks=False)
        feeds, stated, usual = wiring.feeds(inputs, source), wiring.pixels, 1
    else:
        metadata = request.needed_metadata("output")
        steering, speed = metadata.controls(output)
        feeds, stated, usual = match_sensors(inputs, metadata, source), metadata.pixels, None
    notes = []
    for name, feed in feeds.items():
        if isinstance(feed, ImageFeed):
            shown = stated or white_of(model, name)
            if not (white := shown or usual):
                raise InputError(
                    f"{source} does not scale its picture, so it may want DeepRacer's pixels, from "
                    "0 to 255, or pixels from 0 to 1. Set pixels to 255 or 1, in the entrant's "
                    f"options or in its {METADATA_FILE}."
                )
            feeds[name] = feed.model_copy(update={"scale": white / 255, "divides": True})
            if not stated:
                notes.append(_READ_NOTE if shown else _ASSUMED_NOTE)
    return Description(
        feeds=feeds,
        steering=steering,
        speed=speed,
        from_deepracer=any(_DEEPRACERS_SCOPE.match(name) for name in (*inputs, output)),
        notes=sorted(set(notes)),
    )


def _action_output(request: Request, outputs: list[str]) -> str:
    """The output that drives the car.

    That is `options.output`, else DeepRacer's policy output, else the first output. If the first is
    named like a value or a variance, the one output that is not takes its place.
    """
    if (stated := request.options.get("output")) is not None:
        if str(stated) not in outputs:
            raise InputError(
                f"{request.source}: options.output: it has no output {stated!r}."
                + did_you_mean(str(stated), outputs)
            )
        return str(stated)
    likely = [name for name in outputs if _DEEPRACERS_HEAD.search(name)]
    likely = likely or [name for name in outputs if not _NO_ACTION.search(name)]
    if len(outputs) == 1 or outputs[0] in likely:
        return outputs[0]
    if len(likely) != 1:
        raise InputError(
            f"{request.source} has the outputs {', '.join(outputs)}, and the first does not seem "
            "to be its action. Name the one that is, in options.output."
        )
    return likely[0]


def _describe_unity(request: Request, model: onnx.ModelProto, outputs: list[str]) -> Description:
    source, inputs = request.source, onnx_file.input_shapes(model)
    if not {_CONTINUOUS, _DISCRETE} & set(outputs):
        raise InputError(
            f"{source} has no deterministic actions. Export it with ML-Agents 0.28 or later."
        )
    observations = {name: shape for name, shape in inputs.items() if name.startswith("obs_")}
    wiring = read_wiring(Wiring, request.options, source, f"its inputs are {observations}")
    steering, speed = wiring.controls(_CONTINUOUS, _DISCRETE, picks=True)
    for output, form in ((_CONTINUOUS, "low and high"), (_DISCRETE, "a list")):
        if (output in outputs) != (output in (steering.output, speed.output)):
            raise InputError(
                f"{source} has {'' if output in outputs else 'no '}{output}, which "
                f"options.action_space describes with {form}. Make the two agree."
            )
    listed = {c.column: len(c.values) for c in (steering, speed) if c.rule == "index"}
    branches = _branch_sizes(model)
    if listed and branches and branches != [listed[column] for column in sorted(listed)]:
        raise InputError(
            f"{source} has discrete branches of {branches} actions. "
            "List as many in options.action_space."
        )
    as_in_unity = {"scale": (wiring.pixels or 1) / 255, "grey": "mean", "starts_black": True}
    feeds = {
        name: feed.model_copy(update=as_in_unity) if isinstance(feed, ImageFeed) else feed
        for name, feed in wiring.feeds(observations, source).items()
    }
    if "action_masks" in inputs:
        feeds["action_masks"] = OnesFeed(shape=_fixed_shape(inputs["action_masks"], source))
    if "recurrent_in" in inputs and "recurrent_out" in outputs:
        shape = _fixed_shape(inputs["recurrent_in"], source)
        feeds["recurrent_in"] = MemoryFeed(output="recurrent_out", shape=shape)
    return Description(feeds=feeds, steering=steering, speed=speed)


def _branch_sizes(model: onnx.ModelProto) -> list[float] | None:
    name = "discrete_action_output_shape"
    aliases = [n.input[0] for n in model.graph.node if n.output == [name] and len(n.input) == 1]
    for tensor in model.graph.initializer:
        if tensor.name in (name, *aliases):
            try:
                return [int(size) for size in numpy_helper.to_array(tensor).flat]
            except (ValueError, TypeError, KeyError, OverflowError):
                return None
    return None


def _fixed_shape(shape: Shape | None, source: str) -> tuple[int, ...]:
    sizes = tuple(size or 1 for size in shape or ())
    if not sizes or math.prod(sizes) > _VECTOR_LIMIT:
        raise InputError(f"{source} has a mask or a memory of the shape {shape}. Export it again.")
    return sizes
