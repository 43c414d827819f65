"""Perspective pictures of an arena, for the cars' sensors and for videos."""

import functools
import math
import operator
import threading
from typing import TypeAlias

import cv2
import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.backdrop import draw_backdrop
from tournament_worker.sim.builtin.eye import Eye
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.scenery import Backdrop, Scenery
from tournament_worker.sim.builtin.shortcut.cells import OUTSIDE
from tournament_worker.sim.builtin.shortcut.drawing import Shortcut, shortcut_for, start_picture
from tournament_worker.sim.builtin.softening import soften
from tournament_worker.sim.builtin.solids import Solids, cover_solids
from tournament_worker.sim.builtin.triangles.coverage import Frame, cover_world, frame_for
from tournament_worker.sim.builtin.triangles.glance import glance
from tournament_worker.sim.builtin.triangles.shading import shade
from tournament_worker.track.world.asset import WorldTrack
from tournament_worker.track.world.faces import Mesh
from tournament_worker.vehicles.sensors import Camera

Scene: TypeAlias = tuple[Scenery, Solids, Table]
"""What there is to see. The table holds the bodies, by arena."""
Lens: TypeAlias = tuple[float, ...]
_lens = operator.attrgetter("ahead_m", "left_m", "up_m", "yaw_rad", "pitch_rad", "focal_px")
_optics = operator.attrgetter("up_m", "pitch_rad", "focal_px")

_CHUNK_PIXELS = 80_000
"""Pictures are drawn a few at a time, so that they are converted while still in the cache."""


def photograph(
    camera: Camera, mounts: Floats, scene: Scene, arenas: Ints, hidden: Ints, exact: bool = False
) -> Pixels:
    """One RGB picture from each (x, y, yaw) of `mounts`, in its arena, without its hidden body.

    With `exact`, every triangle of a world is drawn, and the shortcut is not taken.
    """
    world, shortcut, thread = scene[0].world, None, threading.get_ident()
    if world is not None and not exact:
        shortcut = _shortcut(world, camera.height, camera.width, _optics(camera), thread)
    images = np.empty((len(mounts), camera.height, camera.width, 3), np.uint8)
    count = min(len(mounts), max(_CHUNK_PIXELS // (camera.height * camera.width), 1))
    for first in range(0, len(mounts), count or 1):
        chunk = slice(first, first + count)
        canvases = _canvases(len(images[chunk]), *images.shape[1:3], thread)
        _fill(canvases, camera, mounts[chunk], scene, arenas[chunk], hidden[chunk], shortcut)
        soften(canvases)
        words = canvases.view(np.uint8).reshape(-1, camera.width, 4)
        cv2.cvtColor(words, cv2.COLOR_RGBA2RGB, dst=images[chunk].reshape(-1, camera.width, 3))
    return images


def video_frame(camera: Camera, mount: Floats, scene: Scene) -> Pixels:
    """One picture of the first arena, as it is drawn: RGB and a fourth byte that means nothing."""
    canvases = np.zeros((1, camera.height, camera.width), np.uint32)
    _fill(canvases, camera, mount[None], scene, np.array([0]), np.array([-1]), None)
    return canvases.view(np.uint8).reshape(camera.height, camera.width, 4)


@functools.lru_cache(maxsize=32)
def _canvases(count: int, height: int, width: int, thread: int) -> Canvas:
    """Buffers are reused, since fresh memory costs more than the drawing."""
    return np.empty((count, height, width), np.uint32)


@functools.lru_cache(maxsize=8)
def _frame(height: int, width: int, faces: int, thread: int) -> Frame:
    return frame_for(width, height, faces)


@functools.lru_cache(maxsize=4)
def _shortcut(
    world: WorldTrack, height: int, width: int, optics: Lens, thread: int
) -> Shortcut | None:
    up_m, pitch, focal_px = optics
    return shortcut_for(
        world, _eye((0.0, 0.0, up_m, 0.0, pitch, focal_px), np.zeros(3)), width, height
    )


def _fill(
    canvases: Canvas,
    camera: Camera,
    mounts: Floats,
    scene: Scene,
    arenas: Ints,
    hidden: Ints,
    shortcut: Shortcut | None,
) -> None:
    (backdrop, mesh, _), solids, bodies = scene
    faces, lens = len(mesh.faces) + len(solids.faces), _lens(camera)
    frame = _frame(camera.height, camera.width, faces, threading.get_ident())
    if backdrop is not None:
        _draw_backdrops(canvases, lens, mounts, backdrop)
    _draw_triangles(canvases, frame, lens, mounts, (mesh, solids, bodies), arenas, hidden, shortcut)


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
    things: tuple[Mesh, Solids, Table],
    arenas: Ints,
    hidden: Ints,
    shortcut: Shortcut | None,
) -> None:
    mesh, solids, bodies = things
    for i in range(len(canvases)):
        eye, last = _eye(lens, mounts[i]), OUTSIDE
        if shortcut is not None:
            last = start_picture(canvases[i], frame, eye, shortcut)
        if last == OUTSIDE:
            last = cover_world(canvases[i], frame, eye, mesh)
        cover_solids(frame, eye, mesh, solids, bodies[arenas[i]], hidden[i], last)
        shade(canvases[i], frame, mesh)
        glance(canvases[i], eye, mesh.glance)
