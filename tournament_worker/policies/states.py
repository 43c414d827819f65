"""The `state` sensor: DeepRacer's reward `params`, for many cars at once."""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.track.geometry import Track

CAR_STATE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("heading", "f8"),
        ("steering_angle", "f8"),
        ("speed", "f8"),
        ("yaw_rate", "f8"),  # rad/s. Only a car with odometry has it.
        ("progress", "f8"),
        ("steps", "f8"),
        ("distance_from_center", "f8"),
        ("projection_distance", "f8"),
        ("track_width", "f8"),
        ("track_length", "f8"),
        ("sim_time", "f8"),
        ("closest_waypoints", "i8", 2),
        ("closest_objects", "i8", 2),
        ("all_wheels_on_track", "?"),
        ("is_left_of_center", "?"),
        ("is_crashed", "?"),
        ("is_offtrack", "?"),
        ("is_reversed", "?"),
        ("object_in_camera", "?"),
    ],
    align=True,
)

OBJECT_STATE = np.dtype(
    [
        ("location", "f8", 2),
        ("distance", "f8"),
        ("distance_from_center", "f8"),
        ("heading", "f8"),
        ("speed", "f8"),
        ("left_of_center", "?"),
        ("present", "?"),
    ],
    align=True,
)

ODOMETRY_KEY = "yaw_rate"
_CAR_KEYS = CAR_STATE.names or ()
_OBJECT_KEYS = [key for key in OBJECT_STATE.names or () if key != "present"]


@dataclass(frozen=True)
class States:
    """Tables whose fields are named after the `params` keys, in DeepRacer's units."""

    cars: Table
    """(n,) of `CAR_STATE`."""
    objects: Table
    """(n, m) of `OBJECT_STATE`: obstacles, bots and the other racers. The present come first."""
    waypoints: Floats
    """(k, 2): the centre line in driving order. On a closed track the last repeats the first."""
    odometry: bool = False

    def __getitem__(self, rows: slice) -> "States":
        return States(self.cars[rows], self.objects[rows], self.waypoints, self.odometry)

    @property
    def ribbon(self) -> Floats:
        """The centre line, as `track.projection` reads it."""
        return _ribbon(self.waypoints.tobytes())

    def columns(self, rows: slice = slice(None)) -> dict[str, list[Any]]:
        """Each key but `waypoints`, with a plain Python value for each car."""
        cars, objects = self.cars[rows], self.objects[rows]
        columns = {key: cars[key].tolist() for key in _CAR_KEYS}
        counts = objects["present"].sum(axis=1).tolist()
        for key in _OBJECT_KEYS:
            values = zip(objects[key].tolist(), counts, strict=True)
            columns[f"objects_{key}"] = [each[:count] for each, count in values]
        if not self.odometry:
            del columns[ODOMETRY_KEY]
        return columns

    def params(self, row: int, with_waypoints: bool = True) -> dict[str, Any]:
        """One car's 27 keys, and one more with odometry, as plain Python values."""
        params = {key: column[0] for key, column in self.columns(slice(row, row + 1)).items()}
        if with_waypoints:
            params["waypoints"] = [(x, y) for x, y in self.waypoints.tolist()]
        return params

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> Self:
        """The inverse of `params`, for one car."""
        whole = {ODOMETRY_KEY: 0.0} | params
        car = np.array([tuple(whole[key] for key in _CAR_KEYS)], CAR_STATE)
        columns = zip(*(params[f"objects_{key}"] for key in _OBJECT_KEYS), strict=True)
        objects = np.array([[(*row, True) for row in columns]], OBJECT_STATE)
        return cls(
            car, objects, np.asarray(params["waypoints"], np.float64), ODOMETRY_KEY in params
        )


@functools.lru_cache(maxsize=16)
def _ribbon(waypoints: bytes) -> Floats:
    return Track(np.tile(np.frombuffer(waypoints).reshape(-1, 2), 3)).ribbon
