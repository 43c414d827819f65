"""What a learner observes: plain sensors, or the inputs of the network that a model describes."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from tournament_worker.base.arrays import Ints, Table
from tournament_worker.policies.network import road_view
from tournament_worker.policies.network.description import (
    Feed,
    ImageFeed,
    LidarFeed,
    RayFeed,
    RoadFeed,
    VectorFeed,
    sensors_read,
)
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.race.batch import Batch
from tournament_worker.vehicles.sensors import Lidar
from tournament_worker.vehicles.vehicle import Vehicle

Source: TypeAlias = str | ImageFeed | LidarFeed | RoadFeed | RayFeed | VectorFeed
Sources: TypeAlias = Mapping[str, Source]
"""By key of the observation. A sensor's name stands for its readings as they are."""

Observation: TypeAlias = Table | dict[str, Table]
"""One source's array, or a dict of several."""


class Senses:
    def __init__(self, sources: Sources, vehicle: Vehicle) -> None:
        self._sources, self._vehicle = sources, vehicle
        self._sensors = sensors_of(sources)
        feeds: dict[str, Feed] = {k: s for k, s in sources.items() if not isinstance(s, str)}
        self._feeder = Feeder(feeds, vehicle)

    def space(self) -> spaces.Space[Any]:
        boxes: dict[str, spaces.Space[Any]] = {
            k: _box(s, self._vehicle) for k, s in self._sources.items()
        }
        return spaces.Dict(boxes) if len(boxes) > 1 else next(iter(boxes.values()))

    def begin(self, seat: int, seed: int) -> None:
        """Forget the seat's earlier frames, and seed its scans' noise."""
        self._feeder.begin(seat, seed)

    def read(self, batch: Batch, arenas: Ints, slots: Ints) -> dict[str, Table]:
        """By source, one row for each car."""
        seen = {sensor: batch.observe(sensor, arenas, slots) for sensor in self._sensors}
        parts: dict[str, Table] = dict(self._feeder.inputs(arenas * batch.cars + slots, seen))
        for key, source in self._sources.items():
            if isinstance(source, str):
                parts[key] = seen[source]
            elif isinstance(source, ImageFeed):
                parts[key] = parts[key].astype(np.uint8)
        return parts


def sensors_of(sources: Sources) -> tuple[str, ...]:
    read = ([one] if isinstance(one, str) else sensors_read(one) for one in sources.values())
    return tuple(sorted({name for names in read for name in names}))


def row_of(observation: Observation, row: int) -> Observation:
    if isinstance(observation, dict):
        return {key: rows[row] for key, rows in observation.items()}
    return np.asarray(observation[row])


def _box(source: Source, vehicle: Vehicle) -> spaces.Box:
    match source:
        case ImageFeed():
            return spaces.Box(0, 255, source.shape, np.uint8)
        case LidarFeed(encoding="ranges"):
            return spaces.Box(0.0, source.reach_m, source.shape, np.float32)
        case LidarFeed() | RayFeed():
            return spaces.Box(0.0, 1.0, source.shape, np.float32)
        case VectorFeed():
            return spaces.Box(-np.inf, np.inf, source.shape, np.float32)
        case RoadFeed():
            return spaces.Box(-road_view.LIMIT, road_view.LIMIT, source.shape, np.float32)
    sensor = vehicle.sensors[source]
    if isinstance(sensor, Lidar):
        return spaces.Box(0.0, sensor.max_m, sensor.shape, np.float32)
    return spaces.Box(0, 255, sensor.shape, np.uint8)
