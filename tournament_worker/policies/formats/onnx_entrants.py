"""ONNX entrants: beside DeepRacer's metadata, exported by Unity ML-Agents, or wired by options."""

import math

import onnx
from onnx import numpy_helper

from tournament_worker.errors import InputError
from tournament_worker.policies.formats import onnx_file
from tournament_worker.policies.formats.inputs import Shape, match_sensors
from tournament_worker.policies.formats.request import Request, Translation
from tournament_worker.policies.formats.wiring import Wiring, read_wiring
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import Description, MemoryFeed, OnesFeed

_CONTINUOUS = "deterministic_continuous_actions"
_DISCRETE = "deterministic_discrete_actions"
_VECTOR_LIMIT = 2**16


def translate(request: Request) -> Translation:
    model = onnx_file.parse(request.weights, request.source)
    model = onnx_file.inlined(model, request.external, request.source)
    outputs = [str(output.name) for output in model.graph.output]
    if "version_number" in outputs or {_CONTINUOUS, _DISCRETE} & set(outputs):
        kind, description = "mlagents", _unity(request, model, outputs)
    else:
        output = next((name for name in outputs if "policy" in name), outputs[0])
        onnx_file.keep_only(model, [output], request.source)
        kind, description = "onnx", _plain(request, onnx_file.input_shapes(model), output)
    onnx_file.keep_only(model, description.outputs, request.source)
    used = onnx_file.input_shapes(model)
    feeds = {name: feed for name, feed in description.feeds.items() if name in used}
    return Translation(kind, model, description.model_copy(update={"feeds": feeds}))


def _plain(request: Request, inputs: dict[str, Shape | None], output: str) -> Description:
    if request.metadata is None:
        about = f"it has no {METADATA_FILE} beside it, and its inputs are {inputs}"
        wiring = read_wiring(Wiring, request.options, request.source, about)
        steering, speed = wiring.controls(output, output, picks=False)
        return Description(
            feeds=wiring.feeds(inputs, request.source), steering=steering, speed=speed
        )
    metadata = request.needed_metadata()
    steering, speed = metadata.controls(output)
    feeds = match_sensors(inputs, metadata, request.source)
    return Description(feeds=feeds, steering=steering, speed=speed)


def _unity(request: Request, model: onnx.ModelProto, outputs: list[str]) -> Description:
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
    feeds = wiring.feeds(observations, source)
    if "action_masks" in inputs:
        feeds["action_masks"] = OnesFeed(shape=_fixed(inputs["action_masks"], source))
    if "recurrent_in" in inputs and "recurrent_out" in outputs:
        shape = _fixed(inputs["recurrent_in"], source)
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


def _fixed(shape: Shape | None, source: str) -> tuple[int, ...]:
    sizes = tuple(size or 1 for size in shape or ())
    if not sizes or math.prod(sizes) > _VECTOR_LIMIT:
        raise InputError(f"{source} has a mask or a memory of the shape {shape}. Export it again.")
    return sizes
