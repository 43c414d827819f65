"""The lidar: rays in a level plane against the walls and the other bodies' rectangles."""

import functools
import math

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.sensors import Lidar

_BEYOND_M = 1.0
"""Noise may bring a wall this far out of range into it."""


def scan(
    lidar: Lidar, track: Track, halves: Floats, bodies: Table, arenas: Ints, slots: Ints
) -> Floats:
    """Exact ranges, (n, rays). `halves` holds half of each body's length and width."""
    ranges = ranges_to_walls(lidar, track, bodies, arenas, slots)
    return np.minimum(ranges, ranges_to_bodies(lidar, halves, bodies, arenas, slots), out=ranges)


def ranges_to_walls(lidar: Lidar, track: Track, bodies: Table, arenas: Ints, slots: Ints) -> Floats:
    poses = _poses(bodies, arenas, slots, lidar.ahead_m, lidar.left_m)
    return track.cast_rays(poses, _directions(lidar), lidar.up_m, lidar.max_m + _BEYOND_M)


def ranges_to_bodies(
    lidar: Lidar, halves: Floats, bodies: Table, arenas: Ints, slots: Ints
) -> Floats:
    poses = _poses(bodies, arenas, slots, lidar.ahead_m, lidar.left_m)
    ranges = np.full((len(arenas), lidar.rays), math.inf)
    _meet_bodies(ranges, poses, _directions(lidar), halves, bodies, arenas, slots)
    return ranges


@functools.cache
def _directions(lidar: Lidar) -> Floats:
    bearings = lidar.bearings_rad
    return np.array([np.cos(bearings), np.sin(bearings)])


@compiled
def _poses(bodies: Table, arenas: Ints, slots: Ints, ahead_m: float, left_m: float) -> Floats:
    poses = np.empty((len(arenas), 3))
    for i in range(len(arenas)):
        car = bodies[arenas[i], slots[i]]
        cos, sin = math.cos(car.yaw), math.sin(car.yaw)
        x, y = car.x + ahead_m * cos - left_m * sin, car.y + ahead_m * sin + left_m * cos
        poses[i, 0], poses[i, 1], poses[i, 2] = x, y, car.yaw
    return poses


@compiled
def _meet_bodies(
    ranges: Floats,
    poses: Floats,
    directions: Floats,
    halves: Floats,
    bodies: Table,
    arenas: Ints,
    slots: Ints,
) -> None:
    for i in range(len(arenas)):
        for other in range(bodies.shape[1]):
            if other != slots[i] and bodies[arenas[i], other].shown:
                _shorten(ranges[i], poses[i], directions, bodies[arenas[i], other], halves[other])


@compiled
def _shorten(ranges: Floats, pose: Floats, directions: Floats, body: Row, half: Floats) -> None:
    """Cut short the rays that meet one rectangle, working in its frame."""
    cos, sin = math.cos(body.yaw), math.sin(body.yaw)
    east, north = pose[0] - body.x, pose[1] - body.y
    x, y = east * cos + north * sin, north * cos - east * sin
    cos, sin = math.cos(pose[2] - body.yaw), math.sin(pose[2] - body.yaw)
    for ray in range(len(ranges)):
        ahead, left = directions[0, ray], directions[1, ray]
        dx, dy = cos * ahead - sin * left, sin * ahead + cos * left
        x0, x1 = (-half[0] - x) / dx, (half[0] - x) / dx
        y0, y1 = (-half[1] - y) / dy, (half[1] - y) / dy
        enters, leaves = max(min(x0, x1), min(y0, y1)), min(max(x0, x1), max(y0, y1))
        if 0 <= enters <= leaves:
            ranges[ray] = min(ranges[ray], enters)
