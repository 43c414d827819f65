"""How a graph is wired to the car: what feeds its inputs, and how its outputs become a command.

This is stored beside each translated graph. Heat records name it by hash, so keys only get added.
"""

import math
from collections.abc import Iterable
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from tournament_worker.base.cache import asset_file
from tournament_worker.base.section import Section
from tournament_worker.policies.scan_options import ScanOptions
from tournament_worker.policies.states import ODOMETRY_KEY
from tournament_worker.vehicles.sensors import RAY_SENSOR, RAY_TAGS, RAYS, Rays
from tournament_worker.vehicles.vehicle import Vehicle

GRAPH_FILE = "graph.onnx"
_LITERT_FILE = "graph.tflite"
DESCRIPTION_FILE = "description.json"
FRAME_HEIGHT, FRAME_WIDTH, LIDAR_RAYS = 120, 160, 64
"""The sizes of DeepRacer's inputs. A camera's frames are resized to fit; a scan must fit."""


class ImageFeed(Section):
    """Pixels from 0 to 255, times `scale`."""

    kind: Literal["image"] = "image"
    sensor: str
    height: int = FRAME_HEIGHT
    width: int = FRAME_WIDTH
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
    """One of DeepRacer's three encodings, or `fractions`: beams of any scan, over `reach_m`."""

    kind: Literal["lidar"] = "lidar"
    encoding: Literal["ranges", "sectors", "one_hot", "fractions"]
    sectors: int = 8
    levels: int = 1
    reach_m: float

    @property
    def shape(self) -> tuple[int, ...]:
        return (LIDAR_RAYS if self.encoding == "ranges" else self.sectors * self.levels,)


class VectorFeed(Section):
    """Numbers in a row: a scan gives its ranges in metres, a key of the reward `params` one."""

    kind: Literal["vector"] = "vector"
    values: tuple[str | ScanOptions, ...]
    """`lidar` is a scan without options."""
    rays: int | None = None
    """How many ranges the input has room for in a scan without `beams`, if its shape tells."""
    axes: tuple[int, ...] | None = None
    """The input's shape. One axis holds the row, and another may hold the rows of earlier steps."""

    @property
    def scans(self) -> list[ScanOptions]:
        values = (ScanOptions() if value == "lidar" else value for value in self.values)
        return [value for value in values if isinstance(value, ScanOptions)]

    @property
    def width(self) -> int:
        """Where nothing gives a scan's size, it is that of the default car, which is DeepRacer."""
        ranges = [scan.beams or self.rays or LIDAR_RAYS for scan in self.scans]
        return sum(ranges) + len(self.values) - len(ranges)

    @property
    def size_hint(self) -> str:
        """What to tell the owner of a network that fails, if the size of its scan was a guess."""
        if self.rays or all(scan.beams for scan in self.scans):
            return ""
        return (
            f"It does not say how many ranges it takes, and was tried with {LIDAR_RAYS}. "
            "Write their number in options.sensors, as {lidar: {beams: N}}."
        )

    @property
    def stack(self) -> int:
        """How many steps' rows it holds, oldest first."""
        return math.prod(self.shape) // self.width

    @property
    def shape(self) -> tuple[int, ...]:
        return self.axes or (self.width,)


class RoadFeed(Section):
    """The `state` sensor in the car's own frame: see `road_view.py`."""

    kind: Literal["road"] = "road"

    @property
    def shape(self) -> tuple[int, ...]:
        return (30,)


class RayFeed(Section):
    """The `rays` sensor, laid out as Unity's ray perception sensor is."""

    kind: Literal["rays"] = "rays"

    @property
    def shape(self) -> tuple[int, ...]:
        return (RAY_SENSOR.rays * (len(RAY_TAGS) + 2),)


class StampFeed(Section):
    """Zeros, whose number shows that an ML-Agents export was trained here: see `stamp.py`."""

    kind: Literal["stamp"] = "stamp"
    shape: tuple[int, ...]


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
    ImageFeed | LidarFeed | VectorFeed | RoadFeed | RayFeed | StampFeed | OnesFeed | MemoryFeed,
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
    runtime: Literal["onnxruntime", "litert"] = "onnxruntime"

    @property
    def graph_file(self) -> str:
        return _LITERT_FILE if self.runtime == "litert" else GRAPH_FILE

    @property
    def sensors(self) -> tuple[str, ...]:
        return tuple(
            sorted({sensor for feed in self.feeds.values() for sensor in sensors_read(feed)})
        )

    @property
    def outputs(self) -> list[str]:
        memories = [feed.output for feed in self.feeds.values() if isinstance(feed, MemoryFeed)]
        return sorted({self.steering.output, self.speed.output, *memories} - {""})


def read_description(asset: str) -> Description:
    return Description.model_validate_json(asset_file(asset, DESCRIPTION_FILE))


def feeds_misfit(feeds: Iterable[Feed], vehicle: Vehicle) -> str | None:
    """Why the vehicle's sensors cannot fill these feeds."""
    for feed in feeds:
        lidar = vehicle.lidars.get("lidar")
        if isinstance(feed, ImageFeed) and feed.sensor in vehicle.lidars:
            return f"it reads {feed.sensor} as a picture, but on this car that is a lidar."
        if isinstance(feed, RayFeed) and not isinstance(vehicle.sensors[RAYS], Rays):
            return f"it reads the ray sensor, but this car has another sensor named {RAYS}."
        is_deepracers = isinstance(feed, LidarFeed) and feed.encoding != "fractions"
        if is_deepracers and lidar and lidar.rays != LIDAR_RAYS:
            return (
                f"it reads {LIDAR_RAYS} rays, but this car's lidars.lidar.rays is {lidar.rays}. "
                "For any other lidar than DeepRacer's, model_metadata.json has the sensor SCAN."
            )
        if isinstance(feed, VectorFeed) and ODOMETRY_KEY in feed.values and not vehicle.odometry:
            return f"it reads {ODOMETRY_KEY}, which only a car with odometry has, such as f1tenth."
        if isinstance(feed, VectorFeed) and lidar and (why := _scan_misfit(feed, lidar.rays)):
            return why
    return None


def _scan_misfit(feed: VectorFeed, rays: int) -> str | None:
    if all(scan.beams for scan in feed.scans) or rays == (feed.rays or LIDAR_RAYS):
        return None
    if feed.rays is None:
        return (
            f"it does not say how many ranges it takes. For all of this car's {rays} rays, write "
            f"{{lidar: {{beams: {rays}}}}} in options.sensors."
        )
    return (
        f"this car's scan of {rays} rays does not fit its input, which has room for {feed.rays}. "
        f"To spread that many over the scan, write {{lidar: {{beams: {feed.rays}}}}} in "
        "options.sensors."
    )


def sensors_read(feed: Feed) -> list[str]:
    match feed:
        case ImageFeed():
            return [feed.sensor]
        case LidarFeed():
            return ["lidar"]
        case RoadFeed():
            return ["state"]
        case RayFeed():
            return [RAYS]
        case VectorFeed():
            return ["lidar"] * len(feed.scans) + ["state"] * (len(feed.values) - len(feed.scans))
    return []
