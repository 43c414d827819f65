"""Knows the observations of our environments and of the `deepracer` package by their spaces."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tournament_worker.policies.agent_settings import SENSORS
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.description import (
    FRAME_HEIGHT,
    FRAME_WIDTH,
    LIDAR_RAYS,
    Feed,
    ImageFeed,
    RoadFeed,
    VectorFeed,
)
from tournament_worker.policies.network.road_view import LIMIT
from tournament_worker.policies.pictures import Colour
from tournament_worker.policies.translators.inputs import STACK_LIMIT
from tournament_worker.policies.translators.sb3.spaces import Box, Observations
from tournament_worker.vehicles.library import BUILT_IN, DEFAULT, builtin_vehicle
from tournament_worker.vehicles.sensors import STATE, Lidar

_FLAT_SIZES = [LIDAR_RAYS + planes * FRAME_HEIGHT * FRAME_WIDTH for planes in (2, 3)]
"""Of the package's lidar beside either camera."""


class Reading(NamedTuple):
    """What fills one box of the observation."""

    feeds: tuple[Feed, ...]
    """Several if `FlattenObservation` has joined them."""
    steps: int = 1
    """How many steps the box holds."""
    has_step_axis: bool = False
    """Gymnasium's wrapper adds an axis for the steps. `VecFrameStack` lengthens one."""


def recognise(
    observations: Observations, metadata: Metadata | None, colour: Colour | None
) -> dict[str | None, Reading] | None:
    """The metadata's sensors come first. An environment that is given `sensors` ignores them."""
    readings = {}
    for key, box in observations.items():
        described = _described(key, box, metadata, colour) if metadata else ()
        if not (reading := next(filter(None, described), None) or plain(key, box, colour)):
            return None
        readings[key] = reading
    return readings if len({reading.steps for reading in readings.values()}) == 1 else None


def packages_sensors(observations: Observations) -> list[str] | None:
    """None unless the spaces are the `deepracer` package's. Empty if they have been flattened.

    Our environment makes no `Dict` of one sensor, and bounds its lidar.
    """
    highs = {high for box in observations.values() for high in box.high}
    if None in observations:
        return [] if highs == {255, math.inf} and observations[None].size in _FLAT_SIZES else None
    is_unlike_ours = len(observations) == 1 or math.inf in highs
    names = list(map(str, observations))
    return names if is_unlike_ours and {*names} <= {*SENSORS} else None


def _described(
    key: str | None, box: Box, metadata: Metadata, colour: Colour | None
) -> Iterator[Reading | None]:
    for name, feed in metadata.feeds().items():
        if key == name or (key is None and len(metadata.feeds()) == 1):
            if isinstance(feed, ImageFeed):
                yield _repeated(_coloured(feed, colour), box)
            elif isinstance(feed, RoadFeed):
                yield _repeated(feed, box) if box.bounds == (-LIMIT, LIMIT) else None
            elif box.bounds[0] >= 0 and box.bounds[1] in (1, metadata.lidar_reach_m, math.inf):
                yield _repeated(feed, box)
    if key is None and (255 in box.high or box.bounds == (-LIMIT, LIMIT)):
        for either in (colour,) if colour else ("grey", "rgb"):
            feeds = [_coloured(feed, either) for feed in metadata.feeds().values()]
            if box.shape == (sum(math.prod(feed.shape) for feed in feeds),):
                yield Reading(tuple(feeds))


def _coloured(feed: Feed, colour: str | None) -> Feed:
    is_mono = isinstance(feed, ImageFeed) and feed.sensor == "camera"
    return feed.model_copy(update={"colour": colour == "rgb"}) if is_mono else feed


def plain(sensor: str | None, box: Box, colour: Colour | None) -> Reading | None:
    """The box as that sensor's own readings, or with None as any sensor's."""
    found = filter(None, _plain(sensor, box, colour))
    return min(found, key=lambda reading: reading.steps, default=None)


def _plain(key: str | None, box: Box, colour: Colour | None) -> Iterator[Reading | None]:
    if key in (None, STATE) and box.bounds == (-LIMIT, LIMIT):
        yield _repeated(RoadFeed(), box)
    for car in dict.fromkeys((DEFAULT, *BUILT_IN)):
        for name, sensor in builtin_vehicle(car).sensors.items():
            if key not in (None, name):
                continue
            if isinstance(sensor, Lidar):
                if box.bounds == (0, sensor.max_m):
                    yield _repeated(VectorFeed(values=[name], rays=sensor.rays), box)
                continue
            feed = ImageFeed(
                sensor=name, height=sensor.height, width=sensor.width, colour=colour != "grey"
            )
            if len(box.shape) > 3 and feed.colour:  # Only three axes are made channels first.
                yield _repeated(feed, box, sensor.shape)
            elif name != "stereo":
                yield _repeated(feed, box)


def _repeated(feed: Feed, box: Box, one: tuple[int, ...] | None = None) -> Reading | None:
    """The reading, if the box holds a whole number of steps. `one` is the shape of a step."""
    one = one or feed.shape
    steps = box.size // math.prod(one)
    if 1 <= steps <= STACK_LIMIT:
        if box.shape == (steps, *one):
            return Reading((feed,), steps, has_step_axis=True)
        is_stackable = one == feed.shape or steps == 1
        if is_stackable and box.shape == (steps * one[0], *one[1:]):
            return Reading((feed,), steps)
    return None
