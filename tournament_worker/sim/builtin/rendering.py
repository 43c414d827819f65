"""Draws a scene on canvases: the backdrop or the shortcut first, then triangles over that."""

import functools
import math
import operator
import threading
from typing import TypeAlias

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.backdrop import draw_backdrop
from tournament_worker.sim.builtin.eye import Eye
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.scenery import Backdrop, Scenery
from tournament_worker.sim.builtin.shortcut.cells import OUTSIDE
from tournament_worker.sim.builtin.shortcut.picture import Shortcut, start_picture
from tournament_worker.sim.builtin.solids import Solids, cover_solids, may_show
from tournament_worker.sim.builtin.triangles.coverage import Frame, cover_world, frame_for
from tournament_worker.sim.builtin.triangles.glance import glance
from tournament_worker.sim.builtin.triangles.shading import shade
from tournament_worker.track.world.faces import Mesh
from tournament_worker.vehicles.sensors import Camera

Scene: TypeAlias = tuple[Scenery, Solids, Table]
"""What there is to see. The table holds the bodies, by arena."""
Lens: TypeAlias = tuple[float, ...]
_lens = operator.attrgetter("ahead_m", "left_m", "up_m", "yaw_rad", "pitch_rad", "focal_px")


def render(
    canvases: Canvas,
    camera: Camera,
    mounts: Floats,
    scene: Scene,
    arenas: Ints,
    hidden: Ints,
    shortcut: Shortcut | None,
) -> None:
    """Fill a canvas from each (x, y, yaw) of `mounts`, in its arena, without its hidden body."""
    (backdrop, mesh, _), solids, bodies = scene
    faces, lens = len(mesh.faces) + len(solids.faces), _lens(camera)
    frame = _frame(camera.height, camera.width, 1 << faces.bit_length(), threading.get_ident())
    if backdrop is not None:
        _draw_backdrops(canvases, lens, mounts, backdrop)
    things = mesh, solids, bodies, backdrop is None
    _draw_triangles(canvases, frame, lens, mounts, things, arenas, hidden, shortcut)


def poses_in_view(
    camera: Camera, mounts: Floats, solids: Solids, bodies: Table, arenas: Ints, hidden: Ints
) -> Floats:
    """For each mount, x, y and yaw of each body that `render` would draw, and NaN for the rest."""
    size = camera.width, camera.height
    poses = _poses_in_view(size, _lens(camera), mounts, solids, bodies, arenas, hidden)
    return poses.reshape(len(mounts), -1)


@compiled
def _poses_in_view(
    size: tuple[int, int],
    lens: Lens,
    mounts: Floats,
    solids: Solids,
    bodies: Table,
    arenas: Ints,
    hidden: Ints,
) -> Floats:
    poses = np.full((len(mounts), bodies.shape[1], 3), np.nan)
    for i in range(len(mounts)):
        eye, own = _eye(lens, mounts[i]), bodies[arenas[i]]
        for index in range(len(own)):
            if index != hidden[i] and may_show(size[0], size[1], eye, solids, own, index):
                pose, body = poses[i, index], own[index]
                pose[0], pose[1], pose[2] = body.x, body.y, body.yaw
    return poses


@compiled
def _eye(lens: Lens, mount: Floats) -> Eye:
    ahead_m, left_m, up_m, yaw, pitch, focal_px = lens
    cos, sin = math.cos(mount[2]), math.sin(mount[2])
    x, y = mount[0] + ahead_m * cos - left_m * sin, mount[1] + ahead_m * sin + left_m * cos
    cos, sin = math.cos(mount[2] + yaw), math.sin(mount[2] + yaw)
    return Eye(x, y, up_m, cos, sin, math.cos(pitch), math.sin(pitch), focal_px)


@compiled
def _draw_backdrops(canvases: Canvas, lens: Lens, mounts: Floats, backdrop: Backdrop) -> None:
    for i in range(len(canvases)):
        draw_backdrop(canvases[i], _eye(lens, mounts[i]), backdrop.ground, backdrop.walls)


@compiled
def _draw_triangles(
    canvases: Canvas,
    frame: Frame,
    lens: Lens,
    mounts: Floats,
    things: tuple[Mesh, Solids, Table, bool],
    arenas: Ints,
    hidden: Ints,
    shortcut: Shortcut | None,
) -> None:
    mesh, solids, bodies, blank = things
    for i in range(len(canvases)):
        eye, last = _eye(lens, mounts[i]), OUTSIDE
        if shortcut is not None:
            last = start_picture(canvases[i], frame, eye, shortcut)
        if last == OUTSIDE:
            last = cover_world(canvases[i], frame, eye, mesh, blank)
        cover_solids(frame, eye, mesh, solids, bodies[arenas[i]], hidden[i], last)
        shade(canvases[i], frame, mesh)
        glance(canvases[i], eye, mesh.glance)


@functools.lru_cache(maxsize=8)
def _frame(height: int, width: int, faces: int, thread: int) -> Frame:
    return frame_for(width, height, faces)
