"""Turns a car's readings into what its network was fed, by the code that fed it."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from tournament_worker.base.arrays import Floats, Pixels, Table
from tournament_worker.base.cache import has_asset
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.network.description import (
    Feed,
    ImageFeed,
    LidarFeed,
    VectorFeed,
    read_description,
)
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.policies.network.kind import KIND
from tournament_worker.policies.network.scans import Scanner, nearest_rays
from tournament_worker.vehicles.sensors import Camera, Lidar
from tournament_worker.vehicles.vehicle import Vehicle

_SEAT = np.array([0])


class Picture(NamedTuple):
    caption: str
    pixels: Pixels
    """RGB, even if it is grey."""


class Scan(NamedTuple):
    caption: str
    bearings_rad: Floats
    """Anticlockwise from straight ahead."""
    ranges_m: Floats
    reach_m: float
    """The most that a range can be."""


Input: TypeAlias = Picture | Scan


def lacks_the_model(entrant: Entrant) -> bool:
    """Then a network's readings are known, but not all that was made of them."""
    return entrant.kind in KIND.names and not has_asset(str(entrant.asset))


def _feeds(entrant: Entrant) -> list[Feed]:
    if entrant.kind in KIND.names and not lacks_the_model(entrant):
        return list(read_description(str(entrant.asset)).feeds.values())
    if entrant.kind == "deepracer":  # Its networks all take grey pictures.
        mono = ImageFeed(sensor="camera", grey="deepracer_mono")
        return [mono, ImageFeed(sensor="stereo", grey="deepracer_stereo")]
    if entrant.kind == "course" or (entrant.checkpoint or "").startswith("my_policy"):
        return [ImageFeed(sensor="topdown", height=96, width=96, stack=4)]  # As in IERG5350.
    return []


class Inputs:
    """One entrant's, through one trial. Call `of` for every step in turn, as noise is a stream."""

    def __init__(self, entrant: Entrant, vehicle: Vehicle, seed: int) -> None:
        self._vehicle, self._scanner = vehicle, Scanner()
        self._scanner.begin(0, seed)
        self._feeds = _feeds(entrant)

    def of(self, readings: Mapping[str, Table]) -> list[Input]:
        """Pictures first. `readings` holds a batch of one, by sensor."""
        shown: list[Input] = []
        for name, reading in readings.items():
            sensor = self._vehicle.sensors[name]
            if isinstance(sensor, Camera):
                shown += self._pictures(name, reading)
            else:
                fed = self._scans(sensor, reading) if name == "lidar" else []
                whole = f"{name}, {sensor.rays} rays"
                nearest_m = reading.reshape(-1, sensor.rays).min(axis=0)  # `rays` has a row a tag.
                shown += fed or [Scan(whole, sensor.bearings_rad, nearest_m, sensor.max_m)]
        return sorted(shown, key=lambda one: isinstance(one, Scan))

    def _pictures(self, name: str, reading: Pixels) -> list[Picture]:
        eyes, facts = reading.reshape(-1, *reading.shape[-3:]), []
        feeds = (one for one in self._feeds if isinstance(one, ImageFeed) and one.sensor == name)
        if feed := next(feeds, None):
            newest = feed.model_copy(update={"stack": 1, "scale": 1.0, "channels_first": True})
            levels = self._fed(newest, name, reading).reshape(
                len(eyes), -1, feed.height, feed.width
            )
            planes = np.broadcast_to(levels, (len(eyes), 3, feed.height, feed.width))
            eyes = planes.transpose(0, 2, 3, 1).round().astype(np.uint8, order="C")
            facts = ["grey"] * (not feed.colour) + [f"last of {feed.stack}"] * (feed.stack > 1)
        size = f"{eyes.shape[2]} x {eyes.shape[1]}"
        names = ("left eye", "right eye") if len(eyes) == 2 else (name,)
        return [
            Picture(", ".join([own, size, *facts]), eye)
            for own, eye in zip(names, eyes, strict=True)
        ]

    def _scans(self, lidar: Lidar, reading: Table) -> list[Scan]:
        scans = []
        for feed in self._feeds:
            if isinstance(feed, LidarFeed):
                scans.append(_decoded(feed, lidar, self._fed(feed, "lidar", reading)))
            for options in feed.scans if isinstance(feed, VectorFeed) else ():
                (ranges_m,) = self._scanner.read(options, _SEAT, reading)
                bearings = lidar.bearings_rad[nearest_rays(lidar.rays, len(ranges_m))]
                reach_m = min(options.max_m or math.inf, lidar.max_m)
                caption = f"lidar, {len(ranges_m)} beams"
                scans.append(Scan(caption, bearings, ranges_m.astype(float), reach_m))
        return scans

    def _fed(self, feed: Feed, sensor: str, reading: Table) -> Table:
        (row,) = Feeder({"": feed}, self._vehicle).inputs(_SEAT, {sensor: reading})[""]
        return np.asarray(row)


def _decoded(feed: LidarFeed, lidar: Lidar, values: Floats) -> Scan:
    """A sector shows as an arc, in the middle of the band in which its nearest thing lies."""
    bearings, reach_m = lidar.bearings_rad, feed.reach_m
    if feed.encoding == "ranges":
        return Scan(f"lidar, {lidar.rays} rays", bearings, values, reach_m)
    if feed.encoding == "fractions":
        beams = bearings[nearest_rays(lidar.rays, feed.sectors)]
        return Scan(f"lidar, {feed.sectors} beams", beams, values * reach_m, reach_m)
    marks = values.reshape(feed.sectors, feed.levels)
    ranges_m = np.where(marks.any(axis=1), (marks.argmax(axis=1) + 0.5) / feed.levels, 1) * reach_m
    by_ray = np.repeat(ranges_m, lidar.rays // feed.sectors)
    return Scan(f"lidar, {feed.sectors} sectors", bearings, by_ray, reach_m)
