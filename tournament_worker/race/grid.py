"""Where cars start, and where they park."""

import functools
import math

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.race.contact import overlap
from tournament_worker.sim.protocol import BODY
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.spec.race import Race
from tournament_worker.track import barriers
from tournament_worker.track.geometry import Track
from tournament_worker.track.projection import gap_m, locate, pose_at, steady_pose_at, width_at
from tournament_worker.vehicles.vehicle import Body, Vehicle

Pose = tuple[float, float, float]

_LEAST_SET_BACK_M = 0.1
_WALL_ROOM_M = 0.05
_PARK_SPARE_M = 0.18
_PARK_VERGE_M = 0.45


def grid_distance_m(track: Track, race: Race, slot: int, cars: int) -> float:
    """Where a slot lies along the track. On an open track, the last slot is on the start line."""
    place = race.grid_place(slot)
    if not track.closed:
        return race.grid_gap_m * (race.grid_places(cars) - 1 - place)
    return race.start_offset * track.length_m - race.grid_gap_m * place


def grid_mark(track: Track, race: Race, body: Body, slot: int, cars: int, back_m: float) -> Pose:
    """A slot's place. A lone car starts on the centre line; otherwise even slots start outside.

    Where a lane is too near a wall, the place moves towards the middle.
    """
    across = 0.0 if race.grid_places(cars) == 1 else track.lane("inner" if slot % 2 else "outer")
    along_m = grid_distance_m(track, race, slot, cars) - back_m
    if not len(track.barriers):
        return pose_at(track.ribbon, along_m, across)
    poses = [steady_pose_at(track.ribbon, along_m, across * s, body.length_m) for s in (1, 0.5, 0)]
    return next((pose for pose in poses if not near_wall(track, body, pose)), poses[-1])


def near_wall(track: Track, body: Body, pose: Pose, room_m: float = _WALL_ROOM_M) -> bool:
    halves = body.length_m / 2 + room_m, body.width_m / 2 + room_m
    return barriers.overlap(track.barriers, *pose, *halves)


def grid_pose(
    track: Track,
    race: Race,
    body: Body,
    conditions: DrawnConditions,
    slot: int,
    cars: int,
    back_m: float,
) -> Pose:
    """Where a slot's car stands in one trial."""
    x, y, yaw = grid_mark(track, race, body, slot, cars, back_m)
    ahead, left = conditions.start_along_m[slot], conditions.start_across_m[slot]
    return (
        x + ahead * math.cos(yaw) - left * math.sin(yaw),
        y + ahead * math.sin(yaw) + left * math.cos(yaw),
        math.remainder(yaw + math.radians(conditions.start_yaw_deg[slot]), math.tau),
    )


def set_back_m(
    track: Track,
    race: Race,
    conditions: DrawnConditions,
    vehicle: Vehicle,
    traffic: Table,
    bodies: Table,
) -> float:
    """How far the grid moves back so that no car starts inside traffic, or 0 if that cannot help.

    `bodies` holds the cars' rows, then those of the traffic, which has been placed.
    """
    if not len(traffic):
        return 0.0
    cars, figures, car = len(bodies) - len(traffic), vehicle.figures()[0], np.zeros(1, BODY)

    def further_m(slot: int, back_m: float) -> float:
        pose = grid_pose(track, race, vehicle.body, conditions, slot, cars, back_m)
        car[0] = (*pose, 0.0, 0.0, True)
        front_m = grid_distance_m(track, race, slot, cars) - back_m + vehicle.body.front_point_m
        for thing, body in zip(traffic, bodies[cars:], strict=True):
            if overlap(figures, car[0], body, thing["length_m"], thing["width_m"]):
                inside_m = gap_m(track.ribbon, thing["along_m"], front_m)
                return max(inside_m + race.reset_behind_m, _LEAST_SET_BACK_M)
        return 0.0

    back_m = 0.0
    while more_m := max(further_m(slot, back_m) for slot in range(cars)):
        back_m += more_m
        if not track.closed or back_m > track.length_m / 2:
            return 0.0
    return back_m


@functools.lru_cache(maxsize=8)
def park_poses(track: Track, race: Race, body: Body, cars: int) -> tuple[Pose, ...]:
    """Where finishers park: at the user's positions, then on the verge past the start line."""
    poses = [(x, y, _heading_near(track, x, y)) for x, y in race.park_positions[:cars]]
    start_m, bay_m = race.start_offset * track.length_m, body.length_m + _PARK_SPARE_M
    verge_m = max(_PARK_VERGE_M, 2 * body.width_m)
    for along_m in np.arange(start_m + bay_m, start_m + track.length_m, bay_m).tolist():
        if len(poses) == cars:
            break
        x, y, yaw = pose_at(track.ribbon, along_m, 2 * track.lane("outer"))
        left = math.copysign(verge_m, track.lane("outer"))
        x, y = x - left * math.sin(yaw), y + left * math.cos(yaw)
        is_free = all(math.dist((x, y), pose[:2]) > body.length_m for pose in poses)
        if is_free and _is_out_of_the_way(track, body, (x, y, yaw)):
            poses.append((x, y, yaw))
    # Outside these there is certainly no road.
    least_x, least_y, _, _ = track.wall_box.tolist() if len(track.barriers) else track.bounds
    poses += [(least_x + i * bay_m, least_y - verge_m, 0.0) for i in range(cars)]
    return tuple(poses[:cars])


def nearest_distance_m(track: Track, x: float, y: float) -> float:
    """The distance along the track of the closest point of the whole centre line."""
    nearest = int(np.argmin(np.hypot(*(track.centre - (x, y)).T)))
    return locate(track.ribbon, x, y, float(track.ribbon[nearest, -1]))[0]


def _heading_near(track: Track, x: float, y: float) -> float:
    return pose_at(track.ribbon, nearest_distance_m(track, x, y), 0.0)[2]


def _is_out_of_the_way(track: Track, body: Body, pose: Pose) -> bool:
    x, y, _ = pose
    if len(track.barriers):
        return not track.contains(x, y) and not near_wall(track, body, pose)
    along_m, offset_m = locate(track.ribbon, x, y, nearest_distance_m(track, x, y))
    return abs(offset_m) - width_at(track.ribbon, along_m) / 2 > 1.5 * body.width_m
