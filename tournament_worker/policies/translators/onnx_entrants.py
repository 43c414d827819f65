"""ONNX entrants: beside DeepRacer's metadata, exported by Unity ML-Agents, or wired by options."""

import math

import onnx
from onnx import numpy_helper

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import (
    Control,
    Description,
    ImageFeed,
    MemoryFeed,
    OnesFeed,
)
from tournament_worker.policies.scan_options import VECTOR_LIMIT
from tournament_worker.policies.translators import onnx_file, onnx_ports, plain_graph
from tournament_worker.policies.translators.inputs import Shape
from tournament_worker.policies.translators.picks import how_to_pick
from tournament_worker.policies.translators.pixel_scale import white_of
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.stamped import (
    CONTINUOUS,
    DISCRETE,
    Ports,
    describe_stamped,
)
from tournament_worker.policies.translators.wiring import Wiring, read_wiring


def translate(request: Request) -> Translation:
    model = onnx_file.parse(request.weights, request.source)
    model = onnx_file.inlined(model, request.external, request.source)
    outputs = [str(output.name) for output in model.graph.output]
    if "version_number" in outputs or {CONTINUOUS, DISCRETE} & set(outputs):
        kind, description = "mlagents", _describe_unity(request, model, outputs)
    else:
        kind, description = "onnx", _describe_plain(request, model)
    onnx_file.keep_only(model, description.outputs, request.source)
    used = onnx_ports.input_shapes(model)
    feeds = {name: feed for name, feed in description.feeds.items() if name in used}
    onnx_ports.adapt_inputs(model, feeds, request.source)
    return Translation(kind, model, description.model_copy(update={"feeds": feeds}))


def _describe_plain(request: Request, model: onnx.ModelProto) -> Description:
    driving = plain_graph.driving_outputs(request, onnx_ports.output_shapes(model))
    onnx_file.keep_only(model, driving.names, request.source)
    onnx_ports.refuse_fixed_batch(model, request.source)

    def white(picture: str) -> int | None:
        return 255 if onnx_ports.takes_integers(model, picture) else white_of(model, picture)

    return plain_graph.describe(request, onnx_ports.input_shapes(model), driving, white)


def _describe_unity(request: Request, model: onnx.ModelProto, outputs: list[str]) -> Description:
    source, inputs = request.source, onnx_ports.input_shapes(model)
    if not {CONTINUOUS, DISCRETE} & set(outputs):
        raise InputError(
            f"{source} has no deterministic actions. Export it with ML-Agents 0.28 or later."
        )
    observations = {name: shape for name, shape in inputs.items() if name.startswith("obs_")}
    sizes = [_action_sizes(model, kind) or [] for kind in ("continuous", "discrete")]
    stamped = describe_stamped(request, model, Ports(observations, *sizes))
    description = stamped or _describe_by_options(request, model, observations, outputs)
    feeds = dict(description.feeds)
    if "action_masks" in inputs:
        feeds["action_masks"] = OnesFeed(shape=_fixed_shape(inputs["action_masks"], source))
    if "recurrent_in" in inputs and "recurrent_out" in outputs:
        shape = _fixed_shape(inputs["recurrent_in"], source)
        feeds["recurrent_in"] = MemoryFeed(output="recurrent_out", shape=shape)
    return description.model_copy(update={"feeds": feeds})


def _describe_by_options(
    request: Request,
    model: onnx.ModelProto,
    observations: dict[str, Shape | None],
    outputs: list[str],
) -> Description:
    source = request.source
    wiring = read_wiring(Wiring, request.options, source, f"its inputs are {observations}")
    steering, speed = wiring.controls(CONTINUOUS, DISCRETE, picks=True)
    _check_actions(model, outputs, wiring, (steering, speed), source)
    as_in_unity = {"scale": (wiring.pixels or 1) / 255, "grey": "mean"}
    as_in_unity["starts_black"] = wiring.stack_start != "first"
    feeds = {
        name: feed.model_copy(update=as_in_unity) if isinstance(feed, ImageFeed) else feed
        for name, feed in wiring.feeds(observations, source).items()
    }
    return Description(feeds=feeds, steering=steering, speed=speed)


def _check_actions(
    model: onnx.ModelProto,
    outputs: list[str],
    wiring: Wiring,
    controls: tuple[Control, Control],
    source: str,
) -> None:
    """Only with `options.outputs` may the export have actions that the car does not use."""
    read, is_picked = {control.output for control in controls}, wiring.outputs is not None
    if read - {CONTINUOUS, DISCRETE, ""}:
        raise InputError(f"{source}: options.outputs: give each action's number, from 0.")
    for output, form in ((CONTINUOUS, "low and high"), (DISCRETE, "a list")):
        if output in read and output not in outputs:
            raise InputError(
                f"{source} has no {output}, which options.action_space describes with {form}. "
                "Make the two agree."
            )
    for output, form in ((CONTINUOUS, "low and high"), (DISCRETE, "a list")):
        if output in outputs and output not in read and not is_picked:
            raise InputError(
                f"{source} has {output}, which options.action_space describes with {form}. "
                f"Make the two agree. {how_to_pick(controls)}".rstrip()
            )
    listed = {c.column: len(c.values) for c in controls if c.rule == "index"}
    if listed and (branches := _action_sizes(model, "discrete")):
        has_more = len(branches) > len(listed) and not is_picked
        if has_more or not listed.items() <= dict(enumerate(branches)).items():
            raise InputError(
                f"{source} has discrete branches of {branches} actions. List as many in "
                f"options.action_space. {how_to_pick(controls) * has_more}".rstrip()
            )


def _action_sizes(model: onnx.ModelProto, kind: str) -> list[int] | None:
    """The number of continuous actions, or the size of each discrete branch."""
    name = f"{kind}_action_output_shape"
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
    if not sizes or math.prod(sizes) > VECTOR_LIMIT:
        raise InputError(f"{source} has a mask or a memory of the shape {shape}. Export it again.")
    return sizes
