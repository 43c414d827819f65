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
from tournament_worker.sim.builtin.backdrop import Eye, draw_backdrop
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.scenery import Scenery
from tournament_worker.sim.builtin.solids import Solids, draw_solids
from tournament_worker.vehicles.sensors import Camera

Scene: TypeAlias = tuple[Scenery, Solids, Table]
"""What there is to see. The table holds the bodies, by arena."""
Workspace: TypeAlias = tuple[Canvas, Table]
Lens: TypeAlias = tuple[float, ...]
_lens = operator.attrgetter("ahead_m", "left_m", "up_m", "yaw_rad", "pitch_rad", "focal_px")

_CHUNK_PIXELS = 80_000
"""Pictures are drawn a few at a time, so that they are converted while still in the cache."""


def photograph(camera: Camera, mounts: Floats, scene: Scene, arenas: Ints, hidden: Ints) -> Pixels:
    """One RGB picture from each (x, y, yaw) of `mounts`, in its arena, without its hidden body."""
    images = np.empty((len(mounts), camera.height, camera.width, 3), np.uint8)
    count = min(len(mounts), max(_CHUNK_PIXELS // (camera.height * camera.width), 1))
    for first in range(0, len(mounts), count or 1):
        chunk = slice(first, first + count)
        space = _workspace(len(images[chunk]), *images.shape[1:3], threading.get_ident())
        _draw(space, _lens(camera), mounts[chunk], scene, arenas[chunk], hidden[chunk])
        words = space[0].view(np.uint8).reshape(-1, camera.width, 4)
        cv2.cvtColor(words, cv2.COLOR_RGBA2RGB, dst=images[chunk].reshape(-1, camera.width, 3))
    return images


def video_frame(camera: Camera, mount: Floats, scene: Scene) -> Pixels:
    """One picture of the first arena, as it is drawn: RGB and a fourth byte that means nothing."""
    canvases = np.empty((1, camera.height, camera.width), np.uint32)
    _, nearness = _workspace(0, camera.height, camera.width, threading.get_ident())
    _draw((canvases, nearness), _lens(camera), mount[None], scene, np.array([0]), np.array([-1]))
    return canvases.view(np.uint8).reshape(camera.height, camera.width, 4)


@functools.lru_cache(maxsize=32)
def _workspace(count: int, height: int, width: int, thread: int) -> Workspace:
    """Buffers to draw in. They are reused, since fresh memory costs more than the drawing."""
    return np.empty((count, height, width), np.uint32), np.empty((height, width), np.float32)


@compiled
def _draw(
    space: Workspace, lens: Lens, mounts: Floats, scene: Scene, arenas: Ints, hidden: Ints
) -> None:
    (canvases, nearness), (scenery, solids, bodies) = space, scene
    ahead_m, left_m, up_m, yaw, pitch, focal_px = lens
    for i in range(len(canvases)):
        cos, sin = math.cos(mounts[i, 2]), math.sin(mounts[i, 2])
        x = mounts[i, 0] + ahead_m * cos - left_m * sin
        y = mounts[i, 1] + ahead_m * sin + left_m * cos
        cos, sin = math.cos(mounts[i, 2] + yaw), math.sin(mounts[i, 2] + yaw)
        eye = Eye(x, y, up_m, cos, sin, math.cos(pitch), math.sin(pitch), focal_px)
        draw_backdrop(canvases[i], eye, scenery.ground, scenery.walls)
        draw_solids(canvases[i], nearness, eye, solids, bodies[arenas[i]], hidden[i])
