"""Wires an ML-Agents export that was trained with `tournament serve mlagents`."""

from collections.abc import Mapping
from typing import NamedTuple

import onnx

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import METADATA_FILE, Metadata
from tournament_worker.policies.network.description import Description, Feed, ImageFeed
from tournament_worker.policies.network.instructions import states_wiring
from tournament_worker.policies.stamp import CUSTOM_STAMP, stamp_of, standard_metadata
from tournament_worker.policies.translators.inputs import Shape
from tournament_worker.policies.translators.request import Request

CONTINUOUS = "deterministic_continuous_actions"
DISCRETE = "deterministic_discrete_actions"
_AS_THE_CLIENT_DECODES = {"scale": 1 / 255, "divides": True}


class Ports(NamedTuple):
    """All that an export tells about its environment."""

    observations: Mapping[str, Shape | None]
    continuous: list[int]
    """The number of continuous actions, if it has any."""
    branches: list[int]


def describe_stamped(request: Request, model: onnx.ModelProto, ports: Ports) -> Description | None:
    """None if it was trained elsewhere, or if options describe it."""
    if states_wiring(request.options):
        return None
    last, source = [*ports.observations.values()][-len(CUSTOM_STAMP) :], request.source
    standard = next((one for one in standard_metadata() if _ports(one) == ports), None)
    if standard is None and last != [part.shape for part in CUSTOM_STAMP]:
        return None
    metadata = request.metadata or standard
    if metadata is None:
        raise InputError(
            f"{source} has no {METADATA_FILE} beside it. Add the one that `tournament serve "
            "mlagents` printed or wrote. If it was trained elsewhere, it does not say what it "
            f"sees and does (its inputs are {ports.observations}): give the entrant the options "
            "sensors and action_space."
        )
    if _ports(metadata) != ports:
        remedy = "Remove that file" if standard else "Use the one that the command printed or wrote"
        raise InputError(
            f"{source} was trained with `tournament serve mlagents`, but not with the sensors, "
            f"actions and car in its {METADATA_FILE}. {remedy}."
        )
    if request.options:
        raise InputError(
            f"{source} races as `tournament serve mlagents` trained it. "
            f"Remove options.{min(request.options)}."
        )
    is_listed = isinstance(metadata.action_space, list)
    rule = "index" if is_listed else "tanh" if _lacks_its_squash(model) else "clip"
    steering, speed = (
        control.model_copy(update={"rule": rule})
        for control in metadata.controls(DISCRETE if is_listed else CONTINUOUS)
    )
    return Description(feeds=_feeds(metadata), steering=steering, speed=speed)


def _lacks_its_squash(model: onnx.ModelProto) -> bool:
    """SAC trains with tanh on its actions, but ML-Agents exports that only for the sampled ones."""
    squashed = {name for node in model.graph.node if node.op_type == "Tanh" for name in node.output}
    return "continuous_actions" in squashed and CONTINUOUS not in squashed


def _feeds(metadata: Metadata) -> dict[str, Feed]:
    feeds: list[Feed] = [
        feed.model_copy(update=_AS_THE_CLIENT_DECODES) if isinstance(feed, ImageFeed) else feed
        for feed in metadata.feeds().values()
    ]
    return {f"obs_{index}": feed for index, feed in enumerate([*feeds, *stamp_of(metadata)])}


def _ports(metadata: Metadata) -> Ports:
    shapes = {name: feed.shape for name, feed in _feeds(metadata).items()}
    listed = metadata.action_space
    return Ports(shapes, [], [len(listed)]) if isinstance(listed, list) else Ports(shapes, [2], [])
