"""What a model sees and does: by its options, its metadata, or our environment's defaults."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import JsonValue

from tournament_worker.base.errors import InputError
from tournament_worker.policies.agent_settings import (
    AGENT_SETTINGS_FILE,
    PACKAGE_NOTE,
    as_in_the_package,
    read_agent_settings,
)
from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.metadata import METADATA_FILE, Metadata
from tournament_worker.policies.network.description import Control, ImageFeed, sensors_read
from tournament_worker.policies.network.instructions import states_wiring
from tournament_worker.policies.translators.picks import read_picks
from tournament_worker.policies.translators.sb3.readings import (
    Reading,
    packages_sensors,
    plain,
    recognise,
)
from tournament_worker.policies.translators.sb3.saved import Saved
from tournament_worker.policies.translators.sb3.spaces import Box, Choices
from tournament_worker.policies.translators.wiring import Wiring, read_wiring
from tournament_worker.vehicles.sensors import STATE

OUTPUT = "action"
_DEFAULT_NOTE = "it is taken to have learned with the environment's default actions"
_RANGES = "{steering_angle: {low: -30, high: 30}, speed: {low: 0.5, high: 2.5}}"
_SENSORS = (
    "options.sensors, with one item for each observation, such as [camera] or "
    "[[speed, distance_from_center]]"
)
_ITS_METADATA = f"If it was trained with a {METADATA_FILE}, put that beside it. If not, give"
_ITS_SETTINGS = (
    "It was trained with the deepracer package, so it needs no options. Put its agent settings "
    f"beside it, as {AGENT_SETTINGS_FILE}. For the package's defaults, that file holds just {{}}."
)


class Wired(NamedTuple):
    readings: Mapping[str | None, Reading]
    controls: tuple[Control, Control]
    pixels: int | None
    notes: tuple[str, ...] = ()


def by_metadata(
    saved: Saved, metadata: Metadata, options: Mapping[str, JsonValue], source: str
) -> Wired:
    notes: tuple[str, ...] = ()
    if packages_sensors(saved.observations) is not None:
        metadata, notes = as_in_the_package(metadata), (PACKAGE_NOTE,)
    readings = recognise(saved.observations, metadata, metadata.colour)
    if readings is None:
        raise InputError(
            f"{source} observes {_shown(saved)}, which does not fit the sensors in its "
            f"metadata ({', '.join(metadata.feeds())}). Check that the two files belong "
            "together, or describe it in options.sensors and options.action_space."
        )
    _refuse_stereo_or_stack(saved, source)
    if (lone := readings.get(None)) and metadata.colour is None and _may_be_colour(lone):
        if "sensor" in metadata.model_fields_set:
            raise InputError(
                f"{source} observes {_shown(saved)}, which fits colour frames as well as a stack "
                f"of grey ones. Set colour to rgb or grey, in options or in its {METADATA_FILE}."
            )
        readings = recognise(saved.observations, metadata, "rgb") or readings
    # Whatever algorithm the metadata names, the environment took each action as it came.
    controls = metadata.model_copy(update={"training_algorithm": "clipped_ppo"}).controls(OUTPUT)
    if picks := read_picks(options):
        controls = picks.applied(*controls)
    _check_actions(saved, controls, source, "the action_space in its metadata")
    return Wired(readings, controls, metadata.pixels, notes)


def by_options(saved: Saved, options: Mapping[str, JsonValue], source: str) -> Wired:
    """`sensors` may be missing if the spaces tell them, and then `action_space` may be too."""
    usual = {"sensors": [STATE], "action_space": DEFAULT_ACTIONS}
    wiring = read_wiring(Wiring, usual | dict(options), source, "")
    if agent := _packages_agent(saved, wiring, options, source):
        options = {key: value for key, value in options.items() if key != "sensors"}
    readings = recognise(saved.observations, agent, agent.colour if agent else wiring.colour)
    is_usual = saved.actions == Box((2,), "float32", (-1, -1), (1, 1))
    lacks_sensors = readings is None and "sensors" not in options
    is_default = is_usual and readings and "sensors" not in options
    if lacks_sensors or not (is_default or "action_space" in options):
        raise _undescribed(saved, options, source, lacks_sensors)
    if readings is None or "sensors" in options:
        readings = _named(saved, wiring, source)
    else:
        _refuse_stereo_or_stack(saved, source)
    is_multiple = isinstance(saved.actions, Choices) and saved.actions.is_multiple
    controls = wiring.controls(OUTPUT, OUTPUT, picks=is_multiple)
    _check_actions(saved, controls, source, "options.action_space")
    notes = () if "action_space" in options else (_DEFAULT_NOTE,)
    return Wired(readings, controls, wiring.pixels, (PACKAGE_NOTE,) if agent else notes)


def _packages_agent(
    saved: Saved, wiring: Wiring, options: Mapping[str, JsonValue], source: str
) -> Metadata | None:
    """The `deepracer` package's keys tell its sensors, unless the options give others."""
    if (names := packages_sensors(saved.observations)) is None:
        return None
    agent = read_agent_settings({"sensor": names}, source) if names else None
    if agent and not recognise(saved.observations, agent, agent.colour):
        return None  # A wrapper has changed them.
    own = [tuple(sensors_read(feed)) for feed in agent.feeds().values()] if agent else None
    if "sensors" in options and list(wiring.sensors) != own:
        return None
    if agent is None or "action_space" not in options:
        raise InputError(f"{source} does not say what its actions mean. {_ITS_SETTINGS}")
    return agent


def _named(saved: Saved, wiring: Wiring, source: str) -> dict[str | None, Reading]:
    """As for any network, apart from the layouts that only an environment makes."""
    readings, sensors = dict[str | None, Reading](), list(wiring.sensors)
    if len(sensors) == len(saved.observations):
        for (key, box), items in zip(saved.observations.items(), wiring.sensors, strict=True):
            is_own = items == (STATE,) or (len(items) == 1 and len(box.shape) > 3)
            if is_own and (reading := plain(str(items[0]), box, wiring.colour)):
                readings[key] = reading
                sensors[list(saved.observations).index(key)] = ()
    rest = {key: box for key, box in saved.observations.items() if key not in readings}
    shapes = {key or "observation": box.shape for key, box in rest.items()}
    others = wiring.model_copy(update={"sensors": list(filter(None, sensors))})
    for key, feed in zip(rest, others.feeds(shapes, source).values(), strict=True):
        readings[key] = Reading((feed,), feed.stack if isinstance(feed, ImageFeed) else 1)
    return readings


def _refuse_stereo_or_stack(saved: Saved, source: str) -> None:
    """They have one shape. Gymnasium seeds the space of a stack, but anybody may seed a space."""
    box, is_seeded = saved.observations.get(None), saved.data["observation_space"].get("_np_random")
    if box and is_seeded and plain("stereo", box, None) and plain("camera", box, None):
        raise InputError(
            f"{source} observes {box}, which fits the stereo cameras as well as two stacked "
            "frames. Set options.sensors to [stereo] or [camera], and give options.action_space, "
            f"as {_form(saved.actions)}."
        )


def _may_be_colour(reading: Reading) -> bool:
    feed = reading.feeds[0]
    is_grey = isinstance(feed, ImageFeed) and feed.sensor == "camera" and not feed.colour
    return is_grey and reading.steps % 3 == 0 and not reading.has_step_axis


def _check_actions(saved: Saved, controls: tuple[Control, ...], source: str, stated: str) -> None:
    space, used = saved.actions, [control for control in controls if control.rule != "constant"]
    if isinstance(space, Box):
        fits = all(control.rule == "clip" for control in used)
    else:
        listed = {(c.column, len(c.values)) for c in used}
        fits = all(c.rule != "clip" for c in used) and listed <= set(enumerate(space.sizes))
        fits &= space.is_multiple == all(control.rule == "index" for control in used)
    if not fits:
        raise InputError(f"{source} has {_actions(space)}. Make {stated} {_form(space)}.")
    if any(control.output != OUTPUT for control in used):
        raise InputError(f"{source}: options.outputs: give each action's number, from 0.")


def _undescribed(
    saved: Saved, options: Mapping[str, JsonValue], source: str, lacks_sensors: bool
) -> InputError:
    wanted = [_SENSORS] * lacks_sensors
    has_picture = any(len(box.shape) == 3 for box in saved.observations.values())
    if lacks_sensors and has_picture and "colour" not in options:
        wanted.append("options.colour, as rgb or grey")
    if "action_space" not in options:
        wanted.append(f"options.action_space, as {_form(saved.actions)}")
    count = saved.actions.size if isinstance(saved.actions, Box) else len(saved.actions.sizes)
    if count > 2 and "outputs" not in options:
        wanted.append("options.outputs, such as {steering_angle: 0, speed: 1}")
    start = "Give" if states_wiring(options) else _ITS_METADATA
    return InputError(
        f"{source} observes {_shown(saved)} and has {_actions(saved.actions)}, but does not say "
        f"what they mean. {start} {'; and '.join(wanted)}."
    )


def _shown(saved: Saved) -> str:
    boxes = saved.observations.items()
    return " and ".join(str(box) if key is None else f"{key} {box}" for key, box in boxes)[:400]


def _actions(space: Box | Choices) -> str:
    if isinstance(space, Box):
        return f"continuous actions from {list(space.low)} to {list(space.high)}"[:200]
    return f"{' x '.join(map(str, space.sizes))[:100]} discrete actions"


def _form(space: Box | Choices) -> str:
    if isinstance(space, Box):
        ranges = _RANGES if space.size > 1 else "{steering_angle: {low: -30, high: 30}, speed: 1}"
        return f"the values at those bounds, such as {ranges}"
    if space.is_multiple:
        return "a list of that many values each for steering_angle and speed"
    return f"a list of {space.sizes[0]} items such as {{steering_angle: 0, speed: 1}}"
