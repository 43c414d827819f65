"""Draws cars and obstacles over the backdrop: flat-shaded faces, with a depth buffer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Bools, Floats, Ints, Row, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.builtin.backdrop import Eye
from tournament_worker.sim.builtin.pixels import Canvas, Word, pixel
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.sim.shapes import Block, blocks_of

_NEAR_M = 0.02
_SUN = np.array([0.5, -0.1, 0.9]) / math.hypot(0.5, 0.1, 0.9)
_AMBIENT = 0.6


class Solids(NamedTuple):
    """The faces of all of an arena's bodies."""

    corners: Floats
    """(faces, 4, 3), each in its body's frame."""
    normals: Floats
    colours: Floats
    first_face: Ints
    """By body, and one more for the end."""
    radii_m: Floats
    """By body: no corner is further from its origin."""


def solids_of(world_spec: WorldSpec, extra: Sequence[Block] = ()) -> Solids:
    """With `extra` blocks there is one more body after the world's own."""
    by_body = [blocks_of(world_spec, body) for body in range(len(world_spec.kinds))]
    by_body += [list(extra)] if extra else []
    blocks = [block for body in by_body for block in body]
    corners = np.concatenate([block.faces() for block in blocks])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0])
    first_face = np.cumsum([0] + [5 * len(body) for body in by_body])
    return Solids(
        corners,
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        np.array([c for block in blocks for c in (block.top, *[block.sides] * 4)], np.float64),
        first_face,
        np.maximum.reduceat(np.linalg.norm(corners, axis=2).max(axis=1), first_face[:-1]),
    )


@compiled
def draw_solids(
    canvas: Canvas, nearness: Table, eye: Eye, solids: Solids, bodies: Table, hidden: int
) -> None:
    """Draw every shown body but `hidden`, which carries the camera. `nearness` is scratch."""
    cleared = np.zeros(len(canvas), np.bool_)  # Rows of `nearness`: most are never needed.
    corners, outline = np.empty((4, 3)), np.empty((8, 2))
    for index in range(len(bodies)):
        body = bodies[index]
        if (
            index == hidden
            or not body.shown
            or not _in_view(canvas, eye, body, solids.radii_m[index])
        ):
            continue
        cos, sin = math.cos(body.yaw), math.sin(body.yaw)
        for face in range(solids.first_face[index], solids.first_face[index + 1]):
            for i in range(4):
                x, y, z = _turned(solids.corners[face, i], cos, sin)
                seen = _seen(eye, body.x + x - eye.x, body.y + y - eye.y, z - eye.z)
                corners[i, 0], corners[i, 1], corners[i, 2] = seen
            x, y, z = _turned(solids.normals[face], cos, sin)
            light = _AMBIENT + (1 - _AMBIENT) * max(x * _SUN[0] + y * _SUN[1] + z * _SUN[2], 0.0)
            right, down, ahead = _seen(eye, x, y, z)
            distance = right * corners[0, 0] + down * corners[0, 1] + ahead * corners[0, 2]
            if distance < 0:  # It faces the camera.
                scale = distance * eye.focal_px
                slope = (right / scale, down / scale, ahead / distance)
                count = _project(corners, eye.focal_px, outline)
                colour = pixel(solids.colours[face], light)
                _fill(canvas, nearness, cleared, outline[:count], slope, colour)


@compiled
def _turned(point: Floats, cos: float, sin: float) -> tuple[float, float, float]:
    return point[0] * cos - point[1] * sin, point[0] * sin + point[1] * cos, point[2]


@compiled
def _seen(eye: Eye, x: float, y: float, z: float) -> tuple[float, float, float]:
    """A vector of the world as right, down and ahead of the camera."""
    level = x * eye.cos_yaw + y * eye.sin_yaw
    return (
        x * eye.sin_yaw - y * eye.cos_yaw,
        -level * eye.sin_pitch - z * eye.cos_pitch,
        level * eye.cos_pitch - z * eye.sin_pitch,
    )


@compiled
def _in_view(canvas: Canvas, eye: Eye, body: Row, radius_m: float) -> bool:
    right, _, ahead = _seen(eye, body.x - eye.x, body.y - eye.y, -eye.z)
    return bool(abs(right) - radius_m < (ahead + radius_m) * canvas.shape[1] / 2 / eye.focal_px)


@compiled
def _project(corners: Floats, focal_px: float, outline: Floats) -> int:
    """Cut a face at the near plane and project it. Returns how many corners are left."""
    count = 0
    for i in range(4):
        j = (i + 1) % 4
        here, there = corners[i, 2], corners[j, 2]
        if here >= _NEAR_M:
            for axis in range(2):
                outline[count, axis] = focal_px * corners[i, axis] / here
            count += 1
        if (here >= _NEAR_M) != (there >= _NEAR_M):
            share = (_NEAR_M - here) / (there - here)
            for axis in range(2):
                cut = corners[i, axis] + share * (corners[j, axis] - corners[i, axis])
                outline[count, axis] = focal_px * cut / _NEAR_M
            count += 1
    return count


@compiled
def _fill(
    canvas: Canvas,
    nearness: Table,
    cleared: Bools,
    outline: Floats,
    slope: tuple[float, float, float],
    colour: Word,
) -> None:
    """Fill a convex outline. `slope` gives 1 / depth as a linear function of the pixel."""
    if len(outline) < 3:
        return
    height, width = nearness.shape
    top = max(math.ceil(outline[:, 1].min() + height / 2 - 0.5), 0)
    bottom = min(math.ceil(outline[:, 1].max() + height / 2 - 0.5), height)
    for row in range(top, bottom):
        down, left, right = row + 0.5 - height / 2, width / 2, -width / 2
        for i in range(len(outline)):
            x0, y0, x1, y1 = outline[i - 1, 0], outline[i - 1, 1], outline[i, 0], outline[i, 1]
            if (y0 <= down) != (y1 <= down):
                crossing = x0 + (down - y0) * (x1 - x0) / (y1 - y0)
                left, right = min(left, crossing), max(right, crossing)
        if not cleared[row]:
            nearness[row].fill(0)
            cleared[row] = True
        first = max(math.ceil(left + width / 2 - 0.5), 0)
        for column in range(first, min(math.ceil(right + width / 2 - 0.5), width)):
            near = slope[0] * (column + 0.5 - width / 2) + slope[1] * down + slope[2]
            if near > nearness[row, column]:
                nearness[row, column] = near
                canvas[row, column] = colour
