"""Puts a picture together from the floor, a panorama and the triangles nearby."""

import functools
import math
from typing import NamedTuple

import numpy as np

from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.eye import Eye, row_ray
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.shortcut.cells import OUTSIDE, Cells, cell_at, cells_along
from tournament_worker.sim.builtin.shortcut.floor import (
    REACH_M,
    Floor,
    distance_m,
    draw_floor,
    paint_floor,
)
from tournament_worker.sim.builtin.shortcut.panoramas import (
    NEAR_M,
    Panoramas,
    draw_panorama,
    floor_nearness,
    panorama_for,
    panoramas_for,
)
from tournament_worker.sim.builtin.triangles.coverage import Frame, Zone, cover_mesh
from tournament_worker.sim.builtin.triangles.samples import DOWN, NOBODY, SAMPLES
from tournament_worker.track.world.asset import WorldTrack
from tournament_worker.track.world.faces import Mesh, part_of
from tournament_worker.vehicles.sensors import Camera

_FLAT_M = 0.004
"""A face that rises no further above the road is part of the floor."""
_LONGEST_ROAD_M = 150.0
"""The floor takes about 2 MB for each metre."""
_WIDEST_RAD = math.radians(40)
"""How far from straight ahead the rays of a panorama's rows may go, sideways or upwards."""


class Layers(NamedTuple):
    cells: Cells
    floor: Floor
    flat: Mesh
    standing: Mesh


class Shortcut(NamedTuple):
    """For one camera in one thread."""

    layers: Layers
    panoramas: Panoramas
    far_rows: int
    """The rows that look past the floor's reach."""


def shortcut_for(track: WorldTrack, camera: Camera) -> Shortcut | None:
    """None unless the camera looks along the road from a little above it."""
    z, width, height, pitch = _road_z(track), camera.width, camera.height, camera.pitch_rad
    eye = Eye(0.0, 0.0, camera.up_m, 1.0, 0.0, math.cos(pitch), math.sin(pitch), camera.focal_px)
    if z is None or eye.z < z + 10 * _FLAT_M or track.length_m > _LONGEST_ROAD_M:
        return None
    rows = sum(distance_m(eye, z, row - height / 2, width) > REACH_M for row in range(height))
    rays = [row_ray(eye, row - height / 2) for row in (0, rows)]
    widest = max(math.atan2(max(width / 2, abs(fall)), ahead) for ahead, fall in rays)
    if not (0 < rows < height and widest < _WIDEST_RAD):
        return None
    layers = _layers(track, z)
    counts = len(layers.cells.centres), len(track.mesh.faces)
    panoramas = panoramas_for(eye, width, height, rows, *counts)
    return None if panoramas is None else Shortcut(layers, panoramas, rows)


@functools.lru_cache(maxsize=4)
def _road_z(track: WorldTrack) -> float | None:
    points = track.centre[:: len(track.centre) // 7 + 1]
    heights = [z for x, y in points if (z := track.ground_z(x, y)) is not None]
    return float(np.median(heights)) if heights else None


@functools.lru_cache(maxsize=4)
def _layers(track: WorldTrack, z: float) -> Layers:
    mesh, cells = track.mesh, cells_along(track)
    is_flat = mesh.faces["corners"][..., 2].max(axis=1) <= z + _FLAT_M
    flat = part_of(mesh, is_flat)
    return Layers(cells, paint_floor(flat, z, cells), flat, part_of(mesh, ~is_flat))


@compiled
def start_picture(canvas: Canvas, frame: Frame, eye: Eye, shortcut: Shortcut) -> int:
    """Draw the floor and the panorama, and cover the faces nearby, as `cover_mesh` does.

    Returns `OUTSIDE`, having done nothing, if the eye is in no cell.
    """
    (cells, floor, flat, standing), panoramas, rows = shortcut
    cell = cell_at(cells, eye.x, eye.y)
    if cell == OUTSIDE:
        return OUTSIDE
    zone = Zone(cells.centres[cell, 0], cells.centres[cell, 1], NEAR_M, 0.0)
    slot, own = panorama_for(panoramas, eye, cell, zone, flat, standing, floor.z)
    draw_panorama(canvas, frame.hidden, rows, eye, panoramas, slot, own, floor.z)
    draw_floor(canvas, rows, eye, floor)
    frame.hidden[rows:].fill(0)
    for row in range(frame.height):
        for i in range(SAMPLES):
            down = row + 0.5 + DOWN[i] - frame.height / 2
            frame.floor[row, i] = floor_nearness(eye, floor.z - _FLAT_M, down)
    return cover_mesh(frame, eye, standing, zone, NOBODY)
