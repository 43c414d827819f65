"""Perspective pictures of a lane, for the cars' sensors and for videos."""

import math

import numpy as np

from tournament_worker.arrays import Floats, Ints, Pixels, Table
from tournament_worker.compiled import compiled
from tournament_worker.sim.builtin.backdrop import Canvas, Eye, draw_backdrop
from tournament_worker.sim.builtin.scenery import Scenery
from tournament_worker.sim.builtin.solids import Solids, draw_solids
from tournament_worker.sim.car import Camera


def photograph(
    camera: Camera,
    mounts: Floats,
    scenery: Scenery,
    solids: Solids,
    bodies: Table,
    lanes: Ints,
    hidden: Ints,
) -> Pixels:
    """One RGB picture from each (x, y, yaw) of `mounts`, in its lane, without its hidden body."""
    images = np.empty((len(mounts), camera.height, camera.width, 3), np.uint8)
    lens = (camera.ahead_m, camera.left_m, camera.up_m, camera.pitch_rad, camera.focal_px)
    _photograph(images, lens, mounts, scenery, solids, bodies, lanes, hidden)
    return images


@compiled
def _photograph(
    images: Pixels,
    lens: tuple[float, float, float, float, float],
    mounts: Floats,
    scenery: Scenery,
    solids: Solids,
    bodies: Table,
    lanes: Ints,
    hidden: Ints,
) -> None:
    ahead_m, left_m, up_m, pitch, focal_px = lens
    canvas = np.empty(images.shape[1:3], np.uint32)
    for i in range(len(images)):
        cos, sin = math.cos(mounts[i, 2]), math.sin(mounts[i, 2])
        x, y = (
            mounts[i, 0] + ahead_m * cos - left_m * sin,
            mounts[i, 1] + ahead_m * sin + left_m * cos,
        )
        eye = Eye(x, y, up_m, cos, sin, math.cos(pitch), math.sin(pitch), focal_px)
        draw_backdrop(canvas, eye, scenery.ground, scenery.walls)
        draw_solids(canvas, eye, solids, bodies[lanes[i]], hidden[i])
        _unpack(canvas.reshape(-1), images[i].reshape(-1))


@compiled
def _unpack(words: Canvas, channels: Pixels) -> None:
    for i in range(len(words)):
        channels[3 * i] = words[i]
        channels[3 * i + 1] = words[i] >> 8
        channels[3 * i + 2] = words[i] >> 16
