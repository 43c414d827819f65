"""One car of the built-in simulator, as compiled code holds it."""

import math

import numpy as np

from tournament_worker.base.arrays import Row
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.actuators import CAR_FIELDS
from tournament_worker.vehicles.dynamics import SingleTrack

_MOTION = ("x", "y", "yaw", "cos", "sin", "ahead_mps", "left_mps", "yaw_rate")
_SINGLE_TRACK = (
    *(name for name in SingleTrack.model_fields if name != "model"),
    *("front_m", "rear_m", "lock_rad", "min_speed_mps", "max_speed_mps"),
)
CAR = np.dtype(
    [
        *((name, "f8") for name in _MOTION),
        ("last_pose", "f8", 3),  # Before this substep.
        ("half_length_m", "f8"),
        ("half_width_m", "f8"),
        ("wheels", "f8", (4, 2)),
        ("is_single_track", "?"),
        ("single_track", [(name, "f8") for name in _SINGLE_TRACK]),
        *CAR_FIELDS,
    ],
    align=True,
)
"""If it began with `CAR_FIELDS`, Numba would warn of a subtype of Gazebo's cars."""


@compiled
def place(car: Row, x: float, y: float, yaw: float) -> None:
    car.x, car.y, car.yaw, car.cos, car.sin = x, y, yaw, math.cos(yaw), math.sin(yaw)


@compiled
def halt(car: Row) -> None:
    car.ahead_mps = car.left_mps = car.yaw_rate = 0.0
