"""`model_metadata.json`: a model's sensors and action space, in DeepRacer's versions 1 to 6."""

from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    field_validator,
    model_validator,
)

from tournament_worker.base.parsing.validation import parse_json, validate
from tournament_worker.base.suggestions import near_miss
from tournament_worker.policies.layers import Layer, entering_shapes
from tournament_worker.policies.network.description import (
    LIDAR_RAYS,
    Control,
    ImageFeed,
    LidarFeed,
    RayFeed,
    RoadFeed,
)
from tournament_worker.policies.pictures import Colour, White
from tournament_worker.track.world.edition import Edition
from tournament_worker.vehicles.library import CarName, builtin_vehicle

METADATA_FILE = "model_metadata.json"
LIDAR_KEYS = ("lidar_config", "lidar_reach_m")
"""They shape a lidar's readings, so they go wherever its sensor does."""

SensorName: TypeAlias = Literal[
    "observation",
    "FRONT_FACING_CAMERA",
    "LEFT_CAMERA",
    "STEREO_CAMERAS",
    "LIDAR",
    "SECTOR_LIDAR",
    "DISCRETIZED_SECTOR_LIDAR",
    "SCAN",  # Not DeepRacer's: for the lidar of any car.
    "STATE",  # Not DeepRacer's: for networks that are told where the car is on the road.
    "RAYS",  # Not DeepRacer's: Unity's ray perception sensor.
]

Item = TypeVar("Item")
Axes = TypeVar("Axes")
ActionSpace: TypeAlias = Annotated[
    Annotated[list[Item], Field(min_length=1), Tag("(list)")] | Annotated[Axes, Tag("(mapping)")],
    Discriminator(lambda space: "(list)" if isinstance(space, list) else "(mapping)"),
]
"""A list of actions to choose from, or a mapping with one entry each for steering and speed."""

_ASSUMED_WHEEL_RADII_M = {1: 0.1, 2: 0.0277}
"""By version. DeepRacer divides the speed by these to get a wheel rate, whatever the real size."""
_HARMLESS_IF_MISSPELT = {"action_space_type", "neural_network"}


class _Lenient(BaseModel):
    """Real files carry keys for other tools, nulls for "absent", and keys in any letter case."""

    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _normalise_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        tidy = {str(key).strip().lower(): item for key, item in data.items() if item is not None}
        # If a misspelt key were ignored, its default would change how the car drives.
        absent = cls.model_fields.keys() - tidy.keys() - _HARMLESS_IF_MISSPELT
        for key in sorted(tidy.keys() - cls.model_fields.keys()):
            if refusal := near_miss(key, absent):
                raise ValueError(refusal)
        return tidy


class Action(_Lenient):
    steering_angle: float
    speed: float


class Span(_Lenient):
    low: float
    high: float

    @model_validator(mode="after")
    def _low_is_below_high(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be less than high")
        return self


class Spans(_Lenient):
    steering_angle: Span
    speed: Span


class LidarConfig(_Lenient):
    num_sectors: int = Field(8, ge=1)
    num_values_per_sector: int = Field(8, ge=1, le=1024)
    clipping_dist: float = Field(2.0, ge=0.01)

    @field_validator("num_sectors")
    @classmethod
    def _divides_the_rays(cls, sectors: int) -> int:
        if LIDAR_RAYS % sectors:
            raise ValueError(f"it must divide the lidar's {LIDAR_RAYS} rays")
        return sectors


class Metadata(_Lenient):
    action_space: ActionSpace[Action, Spans]
    action_space_type: Literal["discrete", "continuous"] | None = None
    version: float | None = Field(None, ge=1, lt=7)
    sensor: list[SensorName] = Field(["observation"], min_length=1)
    neural_network: str = "DEEP_CONVOLUTIONAL_NETWORK_SHALLOW"
    training_algorithm: Literal["clipped_ppo", "sac"] = "clipped_ppo"
    lidar_config: LidarConfig = LidarConfig()
    layers: list[Layer] | None = Field(None, max_length=1000)
    """For torch entrants. This key and those below are our additions to DeepRacer's format."""
    car: CarName | None = None
    world_edition: Literal[Edition, "none"] | None = None
    pixels: White | None = None
    colour: Colour | None = None
    grey_recipe: Literal["opencv"] | None = None
    """For a network that learnt from a torch entrant's grey, and is no torch entrant."""
    lidar_reach_m: float = Field(1.0, gt=0.15, le=1000)
    """What `LIDAR` is clipped to."""

    @field_validator("action_space_type", "training_algorithm", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("sensor", mode="before")
    @classmethod
    def _sensors_in_any_case(cls, value: object) -> object:
        names = [str(name).strip() for name in (value if isinstance(value, list) else [value])]
        return [name.lower() if name.lower() == "observation" else name.upper() for name in names]

    @field_validator("sensor")
    @classmethod
    def _one_of_each(cls, names: list[SensorName]) -> list[SensorName]:
        lidars = sum("LIDAR" in name or name == "SCAN" for name in names)
        if lidars > 1 or len(names) - lidars - len({"STATE", "RAYS"} & set(names)) > 1:
            raise ValueError("list at most one camera and one lidar")
        return names

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.layers is None and not self.neural_network.upper().startswith("DEEP_CONVOLUTIONAL"):
            raise ValueError(
                f"neural_network: {self.neural_network!r} is not one of DeepRacer's networks. "
                "Enter such an agent as a Python entrant"
            )
        kind = "discrete" if isinstance(self.action_space, list) else "continuous"
        if self.action_space_type not in (None, kind):
            raise ValueError(
                f"action_space is {kind}, but action_space_type is {self.action_space_type}. "
                "Correct one of them"
            )
        if kind == "discrete" and self.training_algorithm == "sac":
            raise ValueError("training_algorithm: sac needs a continuous action_space")
        if self.layers is not None:
            self.layer_shapes()
        return self

    def with_deepracers_default(self) -> Self:
        """Fill in the version of a model made by DeepRacer, whose versions 1 and 2 left it out."""
        version = self.version or (2 if "sensor" in self.model_fields_set else 1)
        return self.model_copy(update={"version": version})

    @property
    def speed_scale(self) -> float:
        """What turns the speeds of versions 1 and 2 into those at which their own cars roll."""
        version = int(self.version or 0)
        if version not in _ASSUMED_WHEEL_RADII_M:
            return 1.0
        return builtin_vehicle(f"v{version}").body.wheel_radius_m / _ASSUMED_WHEEL_RADII_M[version]

    @property
    def named_car(self) -> str | None:
        """The car that the model was trained for, if `car` or `version` tells."""
        if self.car or not self.version:
            return self.car
        return "v4" if int(self.version) == 3 else f"v{int(self.version)}"

    @property
    def edition(self) -> Edition | None:
        """Of the worlds that the model was trained in, if `world_edition` or `version` tells."""
        if self.world_edition or not self.version:
            return None if self.world_edition == "none" else self.world_edition
        return "classic" if self.version < 6 else "modern"

    def feeds(self) -> dict[str, ImageFeed | LidarFeed | RoadFeed | RayFeed]:
        """What feeds each of the network's inputs, by sensor name in sorted order."""
        first_version = int(self.version or 0) == 1
        names: list[SensorName] = ["observation"] if first_version else sorted(self.sensor)
        return {name: self._feed(name) for name in names}

    def controls(self, output: str) -> tuple[Control, Control]:
        """Steering and speed, from the network's one output."""
        space = self.action_space
        if isinstance(space, list):
            return (
                Control(rule="argmax", output=output, values=[a.steering_angle for a in space]),
                Control(rule="argmax", output=output, values=[a.speed for a in space]),
            )
        rule = "tanh" if self.training_algorithm == "sac" else "clip"
        steering, speed = (
            Control(rule=rule, output=output, column=column, values=(span.low, span.high))
            for column, span in enumerate((space.steering_angle, space.speed))
        )
        return steering, speed

    def layer_shapes(self) -> list[tuple[int, ...]]:
        """The shape that enters each layer."""
        feed, *others = self.feeds().values()
        if others:
            raise ValueError("sensor: a network made of layers reads one sensor. Remove the other")
        shapes = entering_shapes(self.layers or (), feed.shape)
        wanted = len(self.action_space) if isinstance(self.action_space, list) else 2
        if shapes.pop() != (wanted,):
            raise ValueError(f"layers: end with a dense layer of {wanted} units for these actions")
        return shapes

    def _feed(self, name: SensorName) -> ImageFeed | LidarFeed | RoadFeed | RayFeed:
        match name:
            case "STATE":
                return RoadFeed()
            case "RAYS":
                return RayFeed()
            case "SCAN":
                return LidarFeed(encoding="fractions", sectors=108, reach_m=10.0)
            case "LIDAR":
                return LidarFeed(encoding="ranges", reach_m=self.lidar_reach_m)
            case "SECTOR_LIDAR":
                return LidarFeed(encoding="sectors", reach_m=0.5)
            case "DISCRETIZED_SECTOR_LIDAR":
                return LidarFeed(
                    encoding="one_hot",
                    sectors=self.lidar_config.num_sectors,
                    levels=self.lidar_config.num_values_per_sector,
                    reach_m=self.lidar_config.clipping_dist,
                )
        stereo = name == "STEREO_CAMERAS"
        grey = "deepracer_stereo" if stereo else "deepracer_mono"
        return ImageFeed(
            sensor="stereo" if stereo else "camera",
            colour=self.colour == "rgb",
            grey=self.grey_recipe or (grey if self.layers is None else "opencv"),
        )


class LayersAlone(_Lenient):
    """What counts of a torch entrant's metadata when options give its sensors."""

    layers: list[Layer] = Field(min_length=1, max_length=1000)
    action_space: JsonValue = None


class OptionsAlone(_Lenient):
    """Metadata for a network that only an entrant's options can describe."""

    options: dict[str, JsonValue]
    car: CarName | None = None
    world_edition: Edition | None = None


def read_metadata(content: bytes, source: str) -> Metadata:
    return validate(Metadata, parse_json(content, source), source)
