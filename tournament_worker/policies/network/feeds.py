"""Turns a batch of observations into a graph's inputs."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Ints, Pixels, Table
from tournament_worker.policies.network.description import (
    Feed,
    ImageFeed,
    LidarFeed,
    MemoryFeed,
    OnesFeed,
    RayFeed,
    RoadFeed,
    StampFeed,
    VectorFeed,
)
from tournament_worker.policies.network.scans import Scanner, nearest_rays
from tournament_worker.policies.protocol import Memory, Observations
from tournament_worker.vehicles.sensors import RAY_SENSOR, RAYS
from tournament_worker.vehicles.vehicle import Vehicle

_NEAREST_M = 0.15
"""DeepRacer clips ranges to this."""
_RAY_ORDER = sorted(range(RAY_SENSOR.rays), key=lambda ray: abs(ray - RAY_SENSOR.rays // 2))
"""Unity's: straight ahead, and then outwards, right before left."""
Tensor: TypeAlias = NDArray[np.float32]


class Feeder:
    """Prepares inputs, and keeps each seat's past for the feeds that have one."""

    def __init__(self, feeds: dict[str, Feed], vehicle: Vehicle) -> None:
        self._feeds = feeds
        self._memories = {n: feed for n, feed in feeds.items() if isinstance(feed, MemoryFeed)}
        self._past: dict[int, dict[str, Tensor]] = {}
        self._scanner = Scanner()
        self._stacks = {
            n: feed.stack for n, feed in feeds.items() if isinstance(feed, ImageFeed | VectorFeed)
        }
        if any(isinstance(feed, RoadFeed) for feed in feeds.values()):
            from tournament_worker.policies.network.road_view import RoadView  # It needs Numba.

            self._road = RoadView(vehicle)

    @property
    def memory(self) -> Memory:
        if self._memories:
            return Memory.HIDDEN
        return Memory.NONE if all(map(_forgets, self._feeds.values())) else Memory.OBSERVATIONS

    def begin(self, seat: int, seed: int) -> None:
        self._past.pop(seat, None)
        self._scanner.begin(seat, seed)

    def end(self, seat: int) -> None:
        self._past.pop(seat, None)
        self._scanner.end(seat)

    def inputs(self, seats: Ints, observations: Observations) -> dict[str, Tensor]:
        return {name: self._input(name, seats, observations) for name in self._feeds}

    def remember(self, seats: Ints, outputs: dict[str, Table]) -> None:
        for name, feed in self._memories.items():
            for seat, memory in zip(seats.tolist(), outputs[feed.output], strict=True):
                self._past.setdefault(seat, {})[name] = memory.reshape(feed.shape)

    def _input(self, name: str, seats: Ints, observations: Observations) -> Tensor:
        match feed := self._feeds[name]:
            case ImageFeed():
                planes = _planes(feed, observations[feed.sensor])
                if feed.stack > 1:
                    stacks = self._stacked(name, seats, planes, feed.starts_black)
                    planes = stacks.reshape(len(seats), -1, feed.height, feed.width)
                if feed.channels_first:
                    return planes
                return np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
            case LidarFeed():
                return _lidar(feed, observations["lidar"])
            case VectorFeed():
                return self._vector(name, feed, seats, observations)
            case RoadFeed():
                return self._road.read(seats, observations["state"])
            case RayFeed():
                return _rays(observations[RAYS])
            case StampFeed():
                return np.zeros((len(seats), *feed.shape), np.float32)
            case OnesFeed():
                return np.ones((len(seats), *feed.shape), np.float32)
            case MemoryFeed():
                blank = np.zeros(feed.shape, np.float32)
                return np.stack([self._past.get(s, {}).get(name, blank) for s in seats.tolist()])

    def _vector(self, name: str, feed: VectorFeed, seats: Ints, seen: Observations) -> Tensor:
        columns = []
        for value in feed.values:
            if not isinstance(value, str):
                columns.append(self._scanner.read(value, seats, seen["lidar"]))
            else:
                columns.append(
                    seen[value] if value == "lidar" else seen["state"].cars[value][:, None]
                )
        rows: Tensor = np.concatenate(columns, axis=1, dtype=np.float32)
        if (stack := self._stacks[name]) > 1:
            rows = self._stacked(name, seats, rows, starts_at_zero=False)
            if feed.shape.index(feed.width) < feed.shape.index(stack):
                rows = np.ascontiguousarray(rows.transpose(0, 2, 1))
        return rows.reshape(len(seats), *feed.shape)

    def _stacked(self, name: str, seats: Ints, rows: Tensor, starts_at_zero: bool) -> Tensor:
        """Each seat's row after its rows of earlier steps, along a new second axis."""
        stacks = np.empty((len(rows), self._stacks[name], *rows.shape[1:]), np.float32)
        for seat, stack, newest in zip(seats.tolist(), stacks, rows, strict=True):
            past = self._past.setdefault(seat, {})
            stack[:-1] = past.get(name, 0 if starts_at_zero else newest)
            stack[-1] = newest
            past[name] = stack[1:].copy()  # A view would keep all the seats' stacks in memory.
        return stacks


def _forgets(feed: Feed) -> bool:
    """Whether its input follows from the latest observation alone."""
    match feed:
        case ImageFeed():
            return feed.stack == 1
        case VectorFeed():
            return feed.stack == 1 and not any(scan.noise_m for scan in feed.scans)
    return isinstance(feed, LidarFeed | RayFeed | StampFeed | OnesFeed)


def _planes(feed: ImageFeed, frames: Pixels) -> Tensor:
    """(n, channels, height, width) from RGB frames, or from grey ones with a last axis of 1."""
    count, (height, width, depth) = len(frames), frames.shape[-3:]
    pixels: Table = frames.reshape(-1, height, width, depth)
    if feed.colour:
        pixels = np.broadcast_to(pixels, (*pixels.shape[:3], 3)).transpose(0, 3, 1, 2)
    elif depth == 3:
        pixels = _grey(feed, pixels)
    pixels = pixels.reshape(-1, height, width)
    if (height, width) != (feed.height, feed.width):
        size = (feed.width, feed.height)
        pixels = np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pixels])
    planes = pixels.astype(np.float32, order="C").reshape(count, -1, feed.height, feed.width)
    if feed.scale != 1 and feed.divides:
        planes /= np.float32(1 / feed.scale)
    elif feed.scale != 1:
        planes *= np.float32(feed.scale)
    return planes


def _grey(feed: ImageFeed, rgb: Pixels) -> Table:
    if feed.grey == "opencv":  # One tall picture, so that one call converts the whole batch.
        return cv2.cvtColor(rgb.reshape(-1, rgb.shape[-2], 3), cv2.COLOR_RGB2GRAY)
    if feed.grey == "mean":
        return (rgb[..., 0].astype(np.float32) + rgb[..., 1] + rgb[..., 2]) / np.float32(3)
    from tournament_worker.policies.network.grey import RECIPES, whole_greys  # It needs Numba.

    return whole_greys(rgb.ravel(), *RECIPES[feed.grey])


def _rays(ranges_m: Tensor) -> Tensor:
    """For each ray: a mark for each tag, 1 if it met nothing, and its range over its reach."""
    fractions = ranges_m.transpose(0, 2, 1)[:, _RAY_ORDER] / np.float32(RAY_SENSOR.max_m)
    nearest = fractions.min(axis=2, keepdims=True)
    rows: Tensor = np.concatenate([fractions < 1, nearest >= 1, nearest], axis=2, dtype=np.float32)
    return rows.reshape(len(rows), -1)


def _lidar(feed: LidarFeed, ranges_m: Tensor) -> Tensor:
    if feed.encoding == "fractions":
        beams_m = ranges_m.take(nearest_rays(ranges_m.shape[1], feed.sectors), 1)
        return np.asarray(np.minimum(beams_m / feed.reach_m, 1), np.float32)
    if feed.encoding == "ranges":
        return np.asarray(np.clip(ranges_m, _NEAREST_M, feed.reach_m), np.float32)
    nearest_m = ranges_m.reshape(len(ranges_m), feed.sectors, -1).min(axis=2).astype(np.float64)
    levels = np.floor(nearest_m / (feed.reach_m / feed.levels))
    # A sector with nothing in reach has a level past the last, and so stays all zeros.
    marks = levels[:, :, None] == np.arange(feed.levels)
    return np.asarray(marks.reshape(len(ranges_m), -1), np.float32)
