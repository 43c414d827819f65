"""Wires a graph that says nothing of cars, by DeepRacer's metadata or by the entrant's options."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import Description, ImageFeed
from tournament_worker.policies.translators.inputs import Shape, match_sensors
from tournament_worker.policies.translators.picks import Picks, read_picks
from tournament_worker.policies.translators.request import Request
from tournament_worker.policies.translators.wiring import Wiring, read_wiring

_DEEPRACERS_SCOPE = re.compile(r"main_level/agent(_\d+)?/")
_DEEPRACERS_HEAD = re.compile(r"/(ppo|sac_policy)_head_0/policy(:0)?$")
_NO_ACTION = re.compile(
    r"^(v|vf|(state_?)?values?(_out|_pred)?)$|(^|[\W_])"
    r"(critic|hidden|(log_?)?(std|sigma|var)(dev)?|log_?probs?|logp|state_out)($|[\W_])",
    re.IGNORECASE,
)
_READ_NOTE = "the pixel scale was read from the graph"
_ASSUMED_NOTE = "the graph shows no pixel scale: if white was 255 in training, set pixels: 255"


class Driving(NamedTuple):
    """The outputs that drive the car."""

    names: list[str]
    """`picks` counts the values of the first."""
    picks: Picks | None


def describe(
    request: Request,
    inputs: Mapping[str, Shape | None],
    driving: Driving,
    white_of: Callable[[str], int | None],
) -> Description:
    """`white_of` gives the value of white at an input, where the graph shows it."""
    source, output, picks = request.source, driving.names[0], driving.picks
    if request.metadata is None:
        about = f"it has no {METADATA_FILE} beside it, and its inputs are {inputs}"
        options = {key: value for key, value in request.options.items() if key != "output"}
        wiring = read_wiring(Wiring, options, source, about)
        wiring = wiring.model_copy(update={"outputs": picks})
        steering, speed = wiring.controls(output, output, picks=False)
        feeds, stated, usual = wiring.feeds(inputs, source), wiring.pixels, 1
    else:
        metadata = request.needed_metadata("output", "outputs")
        steering, speed = metadata.controls(output)
        if picks:
            steering, speed = picks.applied(steering, speed)
        feeds, stated, usual = match_sensors(inputs, metadata, source), metadata.pixels, None
    notes = []
    for name, feed in feeds.items():
        if isinstance(feed, ImageFeed):
            shown = stated or white_of(name)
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


def driving_outputs(request: Request, outputs: Mapping[str, Shape | None]) -> Driving:
    """Where each output holds one value, the numbers in `options.outputs` count the outputs."""
    names, picks = list(outputs), read_picks(request.options)
    stated = picks.model_dump(exclude_none=True) if picks else {}
    are_single = len(names) > 1 and all(shape and {*shape} == {1} for shape in outputs.values())
    for axis, pick in stated.items():
        if isinstance(pick, str) and pick not in names:
            raise InputError(
                f"{request.source}: options.outputs: it has no output {pick!r:.80}."
                + did_you_mean(pick, names)
            )
        if isinstance(pick, int) and are_single and "output" not in request.options:
            if pick >= len(names):
                raise InputError(
                    f"{request.source}: options.outputs: {axis} is {pick}, but the outputs count "
                    f"from 0 to {len(names) - 1}: {', '.join(names)}."
                )
            stated[axis] = names[pick]
    named = [pick for pick in stated.values() if isinstance(pick, str)]
    first = [] if named and len(named) == len(stated) else [_action_output(request, names)]
    return Driving([*first, *named], picks and Picks(**stated))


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
