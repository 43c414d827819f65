"""The `state` sensor as numbers in the car's own frame, which mean the same on any track.

Training and racing both read them here. Trained weights depend on their order and scale, so neither
may change: a new set needs a new sensor name. docs/learning.md lists them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Floats, Ints, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.policies.network.description import RoadFeed
from tournament_worker.policies.states import States
from tournament_worker.track.projection import gap_m, pose_at
from tournament_worker.vehicles.vehicle import Vehicle

(WIDTH,) = RoadFeed().shape
LIMIT = 4.0
"""Every number is clipped to this, either way."""

_AHEAD_M = np.array([0.2, 0.5, 0.8, 1.2, 1.6, 2.1, 2.7, 3.4])
_BEARINGS, _BENDS, _AHEAD, _BEHIND = 8, 16, 24, 27
_SIGHT_M = 3.0
_PAST = np.dtype([("steps", "f8"), ("pose", "f8", 3), ("motion", "f8", 3)], align=True)


class RoadView:
    """`params` has no measured speed, so this keeps each seat's pose of the step before."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._figures = vehicle.figures()
        self._past = np.zeros(0, _PAST)

    def read(self, seats: Ints, states: States) -> NDArray[np.float32]:
        """(n, `WIDTH`). A step may be read more than once."""
        if (missing := seats.max() + 1 - len(self._past)) > 0:
            self._past = np.append(self._past, np.zeros(missing, _PAST))
        return _read(states.ribbon, self._figures, states.cars, states.objects, self._past, seats)


@compiled
def _read(
    ribbon: Floats, figures: Table, cars: Table, objects: Table, past: Table, seats: Ints
) -> NDArray[np.float32]:
    vehicle, views = figures[0], np.zeros((len(cars), WIDTH))
    for i in range(len(cars)):
        car, view = cars[i], views[i]
        offset_m = car.distance_from_center * (1 if car.is_left_of_center else -1)
        forward_mps, left_mps, turn_radps = _motion(vehicle, car, past[seats[i]])
        view[0], view[1], view[2] = forward_mps - 1, left_mps, turn_radps / 2
        view[3], view[4] = car.steering_angle / vehicle.max_steering_deg, car.speed / 2
        view[5] = 2 * offset_m / max(car.track_width, 0.01)
        view[6], view[7] = abs(view[5]), car.track_width - 1
        _road(ribbon, car, view)
        along_m = car.projection_distance - vehicle.front_point_m
        _neighbours(ribbon, along_m, objects[i], offset_m, forward_mps, view)
    return np.clip(views, -LIMIT, LIMIT).astype(np.float32)


@compiled
def _turn(from_rad: float, to_rad: float) -> float:
    return (to_rad - from_rad + math.pi) % math.tau - math.pi


@compiled
def _motion(vehicle: Row, car: Row, past: Row) -> tuple[float, float, float]:
    """Forward and leftward speed, and yaw rate. All are 0 at the start, and after a jump."""
    yaw = math.radians(car.heading)
    x = car.x - vehicle.front_point_m * math.cos(yaw)
    y = car.y - vehicle.front_point_m * math.sin(yaw)
    dx, dy, turned = x - past.pose[0], y - past.pose[1], _turn(past.pose[2], yaw)
    if car.steps == 1 or math.hypot(dx, dy) > vehicle.jump_m:
        past.motion[:] = 0.0
    elif car.steps != past.steps:
        midway = yaw - turned / 2
        past.motion[0] = (dx * math.cos(midway) + dy * math.sin(midway)) / vehicle.step_s
        past.motion[1] = (dy * math.cos(midway) - dx * math.sin(midway)) / vehicle.step_s
        past.motion[2] = turned / vehicle.step_s
    past.steps, past.pose[0], past.pose[1], past.pose[2] = car.steps, x, y, yaw
    return past.motion[0], past.motion[1], past.motion[2]


@compiled
def _road(ribbon: Floats, car: Row, view: Floats) -> None:
    """Fill in the road ahead. Bends have no sign, so that even a linear policy can brake."""
    yaw = math.radians(car.heading)
    last_m, last_yaw = 0.0, pose_at(ribbon, car.projection_distance, 0.0)[2]
    for i in range(len(_AHEAD_M)):
        x, y, road_yaw = pose_at(ribbon, car.projection_distance + _AHEAD_M[i], 0.0)
        view[_BEARINGS + i] = _turn(yaw, math.atan2(y - car.y, x - car.x))
        view[_BENDS + i] = abs(_turn(last_yaw, road_yaw)) / (_AHEAD_M[i] - last_m)
        last_m, last_yaw = _AHEAD_M[i], road_yaw


@compiled
def _neighbours(
    ribbon: Floats, along_m: float, objects: Table, offset_m: float, speed_mps: float, view: Floats
) -> None:
    """The nearest thing each way. Its numbers fade to 0 at the edge of sight."""
    for thing in objects:
        gap = gap_m(ribbon, along_m, thing.distance)
        nearness, first = 1 - abs(gap) / _SIGHT_M, _AHEAD if gap >= 0 else _BEHIND
        if thing.present and nearness > view[first]:
            its_m = thing.distance_from_center * (1 if thing.left_of_center else -1)
            view[first] = nearness
            view[first + 1] = nearness * 2 * (its_m - offset_m)
            view[first + 2] = nearness * (thing.speed - speed_mps)
