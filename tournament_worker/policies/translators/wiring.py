"""`options.sensors` and `options.action_space`, for networks that were not trained in DeepRacer."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import Discriminator, Field, Tag, model_validator

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section, Several
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.metadata import ActionSpace
from tournament_worker.policies.network.description import (
    Control,
    Feed,
    ImageFeed,
    RoadFeed,
    VectorFeed,
)
from tournament_worker.policies.pictures import Colour, PictureOptions
from tournament_worker.policies.scan_options import ScanOptions
from tournament_worker.policies.states import CAR_STATE
from tournament_worker.policies.translators.inputs import STACK_LIMIT, Shape, fits
from tournament_worker.policies.translators.picks import Picks, read_picks
from tournament_worker.policies.translators.vector_inputs import vector_feed
from tournament_worker.vehicles.sensors import STATE

_USUAL_CAMERAS = ("camera", "stereo", "topdown")
_NUMBERS = ("lidar", *(key for key in CAR_STATE.names or () if not CAR_STATE[key].shape))
_SIDE_LIMIT = 2048


class _Range(Section):
    """The values at outputs of -1 and +1. Swap them for a network that steers right at +1."""

    low: float
    high: float


class _Action(Section):
    steering_angle: float
    speed: float


def _form(value: object) -> str:
    if isinstance(value, list):
        return "(list)"
    return "(mapping)" if isinstance(value, dict) else "(number)"


_Axis: TypeAlias = Annotated[
    Annotated[_Range, Tag("(mapping)")]
    | Annotated[list[float], Field(min_length=1), Tag("(list)")]
    | Annotated[float, Tag("(number)")],
    Discriminator(_form),
]


class _Axes(Section):
    steering_angle: _Axis
    speed: _Axis


class _Lidar(Section):
    lidar: ScanOptions

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, keys: dict[str, object]) -> object:
        """`lidar` may also stand without options."""
        return {
            name: _lower_keys(options) if isinstance(options, dict) else options or {}
            for name, options in _lower_keys(keys).items()
        }


def _lower_keys(keys: dict[str, object]) -> dict[str, object]:
    return {str(key).strip().lower().replace("-", "_"): value for key, value in keys.items()}


_Value: TypeAlias = Annotated[
    Annotated[_Lidar, Tag("(mapping)")] | Annotated[str, Tag("(name)")],
    Discriminator(lambda value: "(mapping)" if isinstance(value, dict) else "(name)"),
]


class Wiring(PictureOptions):
    sensors: Several[Several[_Value]] = Field(min_length=1)
    """One item for each input: a picture, or the numbers that make up a vector."""
    action_space: ActionSpace[_Action, _Axes]
    speed_first: bool = False
    """Whether the network gives the speed before the steering."""
    outputs: Picks | None = None
    """It overrules `speed_first`."""
    stack_start: Literal["zeros", "first"] | None = None
    """What fills a stack of frames when a trial starts."""

    @property
    def names_a_camera(self) -> bool:
        return any(value in _USUAL_CAMERAS for values in self.sensors for value in values)

    def feeds(self, inputs: Mapping[str, Shape | None], source: str) -> dict[str, Feed]:
        if len(inputs) != len(self.sensors):
            raise InputError(
                f"{source}: options.sensors has {len(self.sensors)} items, but the network's "
                f"inputs are {inputs}. List one for each; numbers that share one go in a list."
            )
        feeds: dict[str, Feed] = {}
        for (name, declared), items in zip(inputs.items(), self.sensors, strict=True):
            values = [item if isinstance(item, str) else item.lidar for item in items]
            feed = _feed(values, declared, self.colour, source)
            if feed is None or not fits(declared, feed.shape):
                raise InputError(
                    f"{source}: options.sensors: {', '.join(map(_shown, values))} does not fit the "
                    f"input {name!r}, whose shape is {declared}. "
                    "Name what the network was trained on."
                )
            if isinstance(feed, ImageFeed) and self.stack_start == "zeros":
                feed = feed.model_copy(update={"starts_black": True})
            feeds[name] = feed
        self._check_colour(feeds, source)
        return feeds

    def _check_colour(self, feeds: dict[str, Feed], source: str) -> None:
        pictures = {name: feed for name, feed in feeds.items() if isinstance(feed, ImageFeed)}
        coloured = [name for name, feed in pictures.items() if feed.colour]
        if coloured and self.colour is None:
            raise InputError(
                f"{source}: the input {coloured[0]!r} has the shape "
                f"{pictures[coloured[0]].shape}, which fits colour frames as well as a stack of "
                "grey ones. Set options.colour to rgb or grey."
            )
        if pictures and not coloured and self.colour == "rgb":
            raise InputError(
                f"{source}: options.colour is rgb, but no input has its channels in threes. "
                "Remove that option."
            )

    def controls(self, continuous: str, discrete: str, picks: bool) -> tuple[Control, Control]:
        """Steering and speed, read from the outputs named `continuous` and `discrete`.

        With `picks`, the discrete output holds the chosen action's index, not a score for each.
        """
        controls = self._in_order(continuous, discrete, picks)
        return self.outputs.applied(*controls) if self.outputs else controls

    def _in_order(self, continuous: str, discrete: str, picks: bool) -> tuple[Control, Control]:
        space = self.action_space
        if isinstance(space, _Axes) and isinstance(space.steering_angle, list):
            picks |= isinstance(space.speed, list)  # Two choices can only be two indexes.
        rule = "index" if picks else "argmax"
        if isinstance(space, list):
            return (
                Control(rule=rule, output=discrete, values=[a.steering_angle for a in space]),
                Control(rule=rule, output=discrete, values=[a.speed for a in space]),
            )
        step = -1 if self.speed_first else 1
        controls: list[Control] = []
        for axis in (space.steering_angle, space.speed)[::step]:
            fields: dict[str, Any] = {"rule": "constant", "values": [axis]}
            if isinstance(axis, _Range):
                fields = {"rule": "clip", "output": continuous, "values": (axis.low, axis.high)}
            elif isinstance(axis, list):
                fields = {"rule": rule, "output": discrete, "values": axis}
            column = sum(other.rule == fields["rule"] for other in controls)
            controls.append(Control(**fields, column=column))
        steering, speed = controls[::step]
        one_output_for_both = steering.output == speed.output and not picks
        if steering.rule == speed.rule == "constant" or (
            one_output_for_both and "argmax" in (steering.rule, speed.rule)
        ):
            raise InputError(
                "options.action_space: this network needs a list of actions, or low and high "
                "for each of its outputs."
            )
        return steering, speed


Wired = TypeVar("Wired", bound=Wiring)


def read_wiring(kind: type[Wired], options: Any, source: str, about: str) -> Wired:
    if not {"sensors", "action_space"} <= options.keys():
        raise InputError(
            f"{source} does not say what it sees and does ({about}). Give the entrant options "
            "such as {sensors: [camera], action_space: {steering_angle: {low: -30, high: 30}, "
            "speed: {low: 0.5, high: 2}}}. For a lidar, the sensor is {lidar: {beams: N}}."
        )
    return validate(kind, {**options, "outputs": read_picks(options)}, "options")


def _shown(value: str | ScanOptions) -> str:
    if isinstance(value, str):
        return value
    return f"a lidar of {value.beams} beams" if value.beams else "lidar"


def _feed(
    values: Sequence[str | ScanOptions], declared: Shape | None, stated: Colour | None, source: str
) -> ImageFeed | VectorFeed | RoadFeed | None:
    """The feed for one input, or None if none fits. The input's shape gives a picture's size."""
    names = [value if isinstance(value, str) else "lidar" for value in values]
    if names == [STATE]:
        return RoadFeed()
    sensor = names[0] if len(names) == 1 and names[0] not in _NUMBERS else ""
    is_picture = len(declared or ()) == 3 and sorted(size or 1 for size in declared or ())[1] > 1
    if sensor not in _USUAL_CAMERAS and not (sensor and is_picture):
        for name in names or [""]:
            if name not in _NUMBERS:
                hint = did_you_mean(
                    name, (*_NUMBERS, *_USUAL_CAMERAS, STATE) if sensor else _NUMBERS
                )
                raise InputError(f"{source}: options.sensors: {name!r} cannot stand here.{hint}")
        return vector_feed(values, declared)
    sizes = [size for size in declared or () if size and size <= _SIDE_LIMIT]
    if len(sizes) == len(declared or ()) == 2:
        sizes.insert(0, 1)
    if len(sizes) != 3:
        return None
    first = sizes[0] <= sizes[2]  # ML-Agents put the channels last before its release 21.
    channels, height, width = sizes if first else (sizes[2], *sizes[:2])
    planes = channels // (2 if sensor == "stereo" else 1)
    colour = planes % 3 == 0 and stated != "grey"
    stack = planes // (3 if colour else 1)
    if not 1 <= stack <= STACK_LIMIT:
        return None
    layout = {"height": height, "width": width, "colour": colour, "channels_first": first}
    return ImageFeed(sensor=sensor, stack=stack, **layout)
