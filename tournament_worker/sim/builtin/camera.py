"""Perspective pictures of an arena, for the cars' sensors and for videos."""

import functools
import threading

import cv2
import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels, Table
from tournament_worker.sim.builtin.pixels import Canvas
from tournament_worker.sim.builtin.rendering import Scene, render
from tournament_worker.sim.builtin.scenery import Scenery
from tournament_worker.sim.builtin.shortcut.picture import Shortcut, shortcut_for
from tournament_worker.sim.builtin.softening import soften
from tournament_worker.sim.builtin.solids import NO_SOLIDS, Solids
from tournament_worker.sim.protocol import BODY
from tournament_worker.track.projection import pose_at
from tournament_worker.track.world.asset import WorldTrack
from tournament_worker.vehicles.sensors import Camera

_CHUNK_PIXELS = 80_000
"""Pictures are drawn a few at a time, so that they are converted while still in the cache."""
_TRIAL_POSES = 16
_MOST_SHORTCUT_ERROR = 4.0
"""In levels, over the trial's pictures. Ground that lies well below the road causes more."""


class Photographer:
    """Keeps its scenery and shortcuts, however many other tracks a process draws in between."""

    def __init__(self, scenery: Scenery, solids: Solids) -> None:
        self._scenery, self._solids = scenery, solids
        self._shortcuts: dict[tuple[Camera, int], Shortcut | None] = {}

    def take(
        self, camera: Camera, mounts: Floats, bodies: Table, arenas: Ints, hidden: Ints
    ) -> Pixels:
        """An RGB picture from each (x, y, yaw) of `mounts`, in its arena, less its hidden body."""
        world, thread = self._scenery.world, threading.get_ident()
        if world is not None and (camera, thread) not in self._shortcuts:
            centred = camera.model_copy(update={"left_m": 0.0})  # Two eyes share one.
            self._shortcuts[camera, thread] = _shortcut(world, centred, thread)
        scene = self._scenery, self._solids, bodies
        shortcut = self._shortcuts.get((camera, thread))
        return _develop(camera, mounts, scene, arenas, hidden, shortcut)


def video_frame(camera: Camera, mount: Floats, scene: Scene) -> Pixels:
    """One picture of the first arena, as it is drawn: RGB and a fourth byte that means nothing."""
    canvases = np.zeros((1, camera.height, camera.width), np.uint32)
    render(canvases, camera, mount[None], scene, np.array([0]), np.array([-1]), None)
    return canvases.view(np.uint8).reshape(camera.height, camera.width, 4)


def _develop(
    camera: Camera,
    mounts: Floats,
    scene: Scene,
    arenas: Ints,
    hidden: Ints,
    shortcut: Shortcut | None,
) -> Pixels:
    images = np.empty((len(mounts), camera.height, camera.width, 3), np.uint8)
    count = min(len(mounts), max(_CHUNK_PIXELS // (camera.height * camera.width), 1))
    for first in range(0, len(mounts), count or 1):
        chunk = slice(first, first + count)
        canvases = _canvases(len(images[chunk]), *images.shape[1:3], threading.get_ident())
        render(canvases, camera, mounts[chunk], scene, arenas[chunk], hidden[chunk], shortcut)
        soften(canvases)
        words = canvases.view(np.uint8).reshape(-1, camera.width, 4)
        cv2.cvtColor(words, cv2.COLOR_RGBA2RGB, dst=images[chunk].reshape(-1, camera.width, 3))
    return images


@functools.lru_cache(maxsize=32)
def _canvases(count: int, height: int, width: int, thread: int) -> Canvas:
    """Buffers are reused, since fresh memory costs more than the drawing."""
    return np.empty((count, height, width), np.uint32)


@functools.lru_cache(maxsize=4)
def _shortcut(world: WorldTrack, camera: Camera, thread: int) -> Shortcut | None:
    """The shortcut, if a trial along the road shows that it gives the right picture."""
    if (shortcut := shortcut_for(world, camera)) is None:
        return None
    along_m = np.linspace(0, world.length_m, _TRIAL_POSES, endpoint=False)
    mounts = np.array([pose_at(world.ribbon, each, 0.0) for each in along_m])
    scene = Scenery(None, world.mesh), NO_SOLIDS, np.zeros((1, 0), BODY)
    first = np.zeros(_TRIAL_POSES, np.int64)
    quick, exact = (_develop(camera, mounts, scene, first, first, way) for way in (shortcut, None))
    return shortcut if cv2.absdiff(quick, exact).mean() <= _MOST_SHORTCUT_ERROR else None
