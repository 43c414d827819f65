"""`builtin:gap`: follows the widest opening that the lidar sees, and slows for what lies ahead."""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.policies.protocol import Actions, Observations, Policy
from tournament_worker.vehicles.sensors import Lidar
from tournament_worker.vehicles.vehicle import Vehicle

_MOST_RAYS = 181
"""It looks at no more than these, from one side to the other."""
_SIGHT_M = 6.0
_BERTH_WIDTHS = 1.25
"""How far it keeps its middle from whatever it passes, where there is room."""
_CLEAR_WIDTHS = 1.0
_AIM_M = 1.6
_ARCS = 1.3 * np.linspace(-1, 1, 31) * np.abs(np.linspace(-1, 1, 31))
"""Curvatures, per metre, to try when the arc that it wants would graze something."""
_SIDEWAYS_MPS2 = 7.0
_BRAKING_MPS2 = 4.5
_SLOWEST_MPS = 0.6


class FollowGap(Policy):
    """It reads only `lidar`, and remembers nothing."""

    def __init__(self, vehicle: Vehicle, speed_mps: float) -> None:
        lidar = vehicle.sensors["lidar"]
        assert isinstance(lidar, Lidar)
        self._rays, self._bearings = _rays_ahead(lidar)
        self._figures, self._speed_mps = vehicle.figures(), speed_mps

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        ranges = np.ascontiguousarray(observations["lidar"][:, self._rays], np.float64)
        return Actions(_drive(ranges, self._bearings, self._figures, self._speed_mps))


def _rays_ahead(lidar: Lidar) -> tuple[Ints, Floats]:
    """Rays of the front half, from right to left, and their bearings."""
    bearings = (lidar.bearings_rad + math.pi) % math.tau - math.pi
    rays = np.argsort(bearings, kind="stable")
    rays = rays[np.abs(bearings[rays]) <= math.pi / 2]
    rays = rays[:: max(math.ceil(len(rays) / _MOST_RAYS), 1)]
    return rays, bearings[rays]


@compiled
def _drive(ranges: Floats, bearings: Floats, figures: Table, top_mps: float) -> Floats:
    vehicle, commands = figures[0], np.empty((len(ranges), 2))
    wheelbase_m, lock_deg = vehicle.front_axle_m - vehicle.rear_axle_m, vehicle.max_steering_deg
    for i in range(len(ranges)):
        free_m = _free_runs(ranges[i], bearings, _BERTH_WIDTHS * vehicle.width_m)
        bearing = _deepest_gap(free_m, bearings)
        curvature = 2 * math.sin(bearing) / min(max(free_m.max(), wheelbase_m), _AIM_M)
        curvature = _clear_arc(ranges[i], bearings, curvature, _CLEAR_WIDTHS * vehicle.width_m)
        room_m = _room_ahead(ranges[i], bearings, 0.6 * vehicle.width_m) - vehicle.length_m
        if free_m.max() < _AIM_M:  # It is boxed in, so it drops back.
            room_m = min(room_m, free_m.max() - vehicle.length_m)
        stoppable_mps = math.sqrt(2 * _BRAKING_MPS2 * max(room_m, 0.0))
        safe_mps = min(stoppable_mps, math.sqrt(_SIDEWAYS_MPS2 / max(abs(curvature), 1e-6)))
        steering_deg = math.degrees(math.atan(wheelbase_m * curvature))
        commands[i, 0] = min(max(steering_deg, -lock_deg), lock_deg)
        commands[i, 1] = min(top_mps, max(safe_mps, _SLOWEST_MPS))
    return commands


@compiled
def _free_runs(ranges: Floats, bearings: Floats, berth_m: float) -> Floats:
    """How far the car can go along each ray before something is nearer than its berth."""
    free_m = np.minimum(ranges, _SIGHT_M)
    for seen in range(len(ranges)):
        range_m = ranges[seen]
        if range_m < _SIGHT_M:
            half_rad = math.atan2(berth_m, range_m)
            first, last = np.searchsorted(
                bearings, bearings[seen] + np.array([-half_rad, half_rad])
            )
            for ray in range(first, last):
                free_m[ray] = min(free_m[ray], range_m)
    return free_m


@compiled
def _deepest_gap(free_m: Floats, bearings: Floats) -> float:
    """The middle of the opening round the longest run. Runs ahead count for more."""
    first = last = int(np.argmax(free_m * (2 + np.cos(bearings))))
    enough_m = 0.75 * free_m[first]
    while first > 0 and free_m[first - 1] >= enough_m:
        first -= 1
    while last < len(free_m) - 1 and free_m[last + 1] >= enough_m:
        last += 1
    return float(bearings[first] + bearings[last]) / 2


@compiled
def _clear_arc(ranges: Floats, bearings: Floats, curvature: float, clear_m: float) -> float:
    """The nearest curvature whose arc keeps `clear_m` from everything, or else keeps the most."""
    near = (ranges < _AIM_M) & (ranges * np.cos(bearings) > clear_m)
    lefts_m, squares = (ranges * np.sin(bearings))[near], ranges[near] ** 2
    best, most_m = curvature, 0.0
    arcs = np.append(_ARCS, min(max(curvature, _ARCS[0]), _ARCS[-1]))
    for tried in arcs[np.argsort(np.abs(arcs - curvature))]:
        kept_m = np.append(np.abs(tried * squares / 2 - lefts_m), clear_m).min()
        if kept_m > most_m:
            best, most_m = tried, kept_m
    return best


@compiled
def _room_ahead(ranges: Floats, bearings: Floats, half_width_m: float) -> float:
    in_the_way = np.abs(ranges * np.sin(bearings)) < half_width_m
    return float(np.where(in_the_way, ranges * np.cos(bearings), math.inf).min())
