"""How a graph is wired to the car: what feeds its inputs, and how its outputs become a command.

This is stored beside each translated graph. Heat records name it by hash, so keys only get added.
"""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from tournament_worker.base.cache import asset_folder
from tournament_worker.base.section import Section
from tournament_worker.vehicles import car
from tournament_worker.vehicles.sensors import Sensor

GRAPH_FILE = "graph.onnx"
DESCRIPTION_FILE = "description.json"


class ImageFeed(Section):
    """Pixels from 0 to 255, times `scale`."""

    kind: Literal["image"] = "image"
    sensor: Literal["camera", "stereo", "topdown"]
    height: int = car.CAMERA.height
    width: int = car.CAMERA.width
    colour: bool = False
    channels_first: bool = True
    stack: int = 1
    """How many steps' frames share the channel axis, oldest first."""
    scale: float = 1.0
    divides: bool = False
    """Divide by 1 / `scale`, so that a graph that leaves it to us ties with one that divides."""
    grey: Literal["opencv", "mean", "deepracer_mono", "deepracer_stereo"] = "opencv"
    """How the trainer made a picture grey."""
    starts_black: bool = False
    """Whether a stack holds zeros before a trial's first frame, or copies of that frame."""

    @property
    def shape(self) -> tuple[int, ...]:
        channels = self.stack * (2 if self.sensor == "stereo" else 1) * (3 if self.colour else 1)
        sides = (self.height, self.width)
        return (channels, *sides) if self.channels_first else (*sides, channels)


class LidarFeed(Section):
    """One of DeepRacer's three encodings."""

    kind: Literal["lidar"] = "lidar"
    encoding: Literal["ranges", "sectors", "one_hot"]
    sectors: int = 8
    levels: int = 1
    reach_m: float

    @property
    def shape(self) -> tuple[int, ...]:
        return (car.LIDAR_RAYS if self.encoding == "ranges" else self.sectors * self.levels,)


class VectorFeed(Section):
    """Numbers in a row: `lidar` gives 64 ranges in metres, a key of the reward `params` one."""

    kind: Literal["vector"] = "vector"
    values: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return (sum(car.LIDAR_RAYS if value == "lidar" else 1 for value in self.values),)


class RoadFeed(Section):
    """The `state` sensor in the car's own frame: see `road_view.py`."""

    kind: Literal["road"] = "road"

    @property
    def shape(self) -> tuple[int, ...]:
        return (30,)


class OnesFeed(Section):
    """An action mask that forbids nothing."""

    kind: Literal["ones"] = "ones"
    shape: tuple[int, ...]


class MemoryFeed(Section):
    """One of the graph's own outputs from the step before: zeros when a trial starts."""

    kind: Literal["memory"] = "memory"
    output: str
    shape: tuple[int, ...]


Feed: TypeAlias = Annotated[
    ImageFeed | LidarFeed | VectorFeed | RoadFeed | OnesFeed | MemoryFeed,
    Field(discriminator="kind"),
]


class Control(Section):
    """Reads the steering or the speed from an output."""

    rule: Literal["clip", "tanh", "argmax", "index", "constant"]
    """`clip` and `tanh` map -1..1 to the two `values`; `argmax` and `index` pick one of them."""
    values: tuple[float, ...]
    output: str = ""
    column: int = 0


class Description(Section):
    feeds: dict[str, Feed]
    """By the graph's input name. All are float32, with the batch axis first."""
    steering: Control
    speed: Control
    batchable: bool = False
    """Whether every operation is known to give a row the same bits in a batch of any size."""
    from_deepracer: bool = False
    """DeepRacer made the graph, so metadata without a version means its first or second."""
    notes: tuple[str, ...] = ()
    """What else the translator took to be true, for `tournament check` to show."""

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return tuple(sorted({sensor for feed in self.feeds.values() for sensor in _needs(feed)}))

    @property
    def outputs(self) -> list[str]:
        memories = [feed.output for feed in self.feeds.values() if isinstance(feed, MemoryFeed)]
        return sorted({self.steering.output, self.speed.output, *memories} - {""})


def read_description(asset: str) -> Description:
    return Description.model_validate_json((asset_folder(asset) / DESCRIPTION_FILE).read_bytes())


def _needs(feed: Feed) -> list[Sensor]:
    match feed:
        case ImageFeed():
            return [feed.sensor]
        case LidarFeed():
            return ["lidar"]
        case RoadFeed():
            return ["state"]
        case VectorFeed():
            return ["lidar" if value == "lidar" else "state" for value in feed.values]
    return []
