"""Fills the `state` sensor from the referee's tables."""

import math

from tournament_worker.base.arrays import Floats, Ints, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.race.steps import Status
from tournament_worker.race.tables import Phase, Tables
from tournament_worker.track.geometry import ALONG
from tournament_worker.track.projection import is_closed, locate, segment_at, width_at


@compiled
def read_states(tables: Tables, which: Ints, slots: Ints, cars: Table, objects: Table) -> None:
    ribbon, _, rules, arenas, racers, traffic, bodies, rows, _ = tables
    for i in range(len(cars)):
        arena, slot = which[i], slots[i]
        _own(ribbon, rules[0], arenas[arena], rows[arena, slot], cars[i])
        if rules[0].vehicle.odometry:
            body = bodies[arena, slot]
            cars[i].speed, cars[i].yaw_rate = body.speed, body.yaw_rate
        count = _traffic(ribbon, traffic[arena], bodies[arena, racers.shape[1] :], objects[i])
        if not rules[0].unaware:
            count += _rivals(ribbon, racers[arena], bodies[arena], slot, objects[i, count:])
        _closest(ribbon, rules[0].vehicle.camera_field_rad, cars[i], objects[i, :count])


@compiled
def _on_lap(ribbon: Floats, along_m: float) -> float:
    return float(along_m % ribbon[-1, ALONG]) if is_closed(ribbon) else along_m


@compiled
def _own(ribbon: Floats, rules: Row, arena: Row, row: Row, car: Row) -> None:
    car.x = row.x + rules.vehicle.front_point_m * math.cos(row.yaw)
    car.y = row.y + rules.vehicle.front_point_m * math.sin(row.yaw)
    along_m, offset_m = locate(ribbon, car.x, car.y, row.distance_m + rules.start_m)
    segment = segment_at(ribbon, along_m)[0]
    car.heading = math.degrees(row.yaw)
    car.steering_angle, car.speed, car.progress = row.steering_deg, row.throttle_mps, row.progress
    car.steps, car.sim_time = arena.step + 1, arena.step * rules.vehicle.step_s
    car.distance_from_center, car.is_left_of_center = abs(offset_m), offset_m > 0
    car.projection_distance = _on_lap(ribbon, along_m)
    car.track_width, car.track_length = width_at(ribbon, along_m), ribbon[-1, ALONG]
    car.closest_waypoints[0], car.closest_waypoints[1] = segment, segment + 1
    car.all_wheels_on_track, car.is_reversed = row.all_wheels_on_track, rules.reverse
    car.is_crashed, car.is_offtrack = row.status == Status.CRASHED, row.status == Status.OFF_TRACK


@compiled
def _traffic(ribbon: Floats, traffic: Table, bodies: Table, objects: Table) -> int:
    for i in range(len(traffic)):
        _describe(ribbon, bodies[i], traffic[i].along_m, objects[i])
    return len(traffic)


@compiled
def _rivals(ribbon: Floats, racers: Table, bodies: Table, slot: int, objects: Table) -> int:
    """Describe the other racers that are still on the track. Returns how many."""
    count = 0
    for other in range(len(racers)):
        if other != slot and racers[other].phase not in (Phase.GONE, Phase.PARKED):
            _describe(ribbon, bodies[other], racers[other].along_m, objects[count])
            count += 1
    return count


@compiled
def _describe(ribbon: Floats, body: Row, near_m: float, thing: Row) -> None:
    along_m, offset_m = locate(ribbon, body.x, body.y, near_m)
    thing.present, thing.heading, thing.speed = True, body.yaw, body.speed
    thing.location[0], thing.location[1] = body.x, body.y
    thing.distance = _on_lap(ribbon, along_m)
    thing.distance_from_center, thing.left_of_center = abs(offset_m), offset_m > 0


@compiled
def _closest(ribbon: Floats, field_rad: float, car: Row, objects: Table) -> None:
    least, most = math.inf, -1.0
    for i in range(len(objects)):
        ahead_m = (objects[i].distance - car.projection_distance) % ribbon[-1, ALONG]
        if ahead_m > most:
            most, car.closest_objects[0] = ahead_m, i
        if ahead_m < least:
            least, car.closest_objects[1] = ahead_m, i
    if len(objects):
        place = objects[car.closest_objects[1]].location
        bearing = math.atan2(place[1] - car.y, place[0] - car.x) - math.radians(car.heading)
        car.object_in_camera = math.cos(bearing) > math.cos(field_rad / 2)
