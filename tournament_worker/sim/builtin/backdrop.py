"""Draws the ground, walls and sky of a track without a world, a row of pixels at a time.

The camera never rolls, so a row of pixels meets a level plane in a straight line. Below the horizon
that plane is the ground; above it, the plane of the walls' tops. Where the line is inside the walls
the row shows ground or sky, and elsewhere it shows a wall.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.blocks import BLOCK, fill_block
from tournament_worker.sim.builtin.eye import Eye, on_map, row_ray
from tournament_worker.sim.builtin.ground import Ground
from tournament_worker.sim.builtin.pixels import Canvas, Word, mix, pixel
from tournament_worker.sim.builtin.plains import fill_line
from tournament_worker.sim.builtin.sampling import line_seen, sample_line
from tournament_worker.sim.builtin.scenery import Walls

Box: TypeAlias = tuple[float, float, float, float]
Span: TypeAlias = tuple[float, float]

_WALL_RUN = 2 * BLOCK


@compiled
def draw_backdrop(canvas: Canvas, eye: Eye, ground: Ground, walls: Walls) -> None:
    width = canvas.shape[1]
    scratch, spare = np.empty((2, width), uint64), np.empty(width + BLOCK, uint32)
    _draw_rows(canvas, eye, ground, walls, scratch, spare)


@inlined
def _draw_rows(
    canvas: Canvas, eye: Eye, ground: Ground, walls: Walls, scratch: NDArray[uint64], spare: Canvas
) -> None:
    """Counting references to each row's arrays would take a third of the time."""
    height, width = canvas.shape
    box = (walls.box[0], walls.box[1], walls.box[2], walls.box[3])
    sides, sky = walls.colours, pixel(walls.sky, 1.0)
    paints = (
        pixel(sides[0], 1.0),
        pixel(sides[1], 1.0),
        pixel(sides[2], 1.0),
        pixel(sides[3], 1.0),
    )
    for row in range(height):
        down, pixels = row + 0.5 - height / 2, canvas[row]
        spans = (  # Four looks in each row smooth the walls' edges.
            _open_span(eye, box, walls.height_m, down - 0.375, width),
            _open_span(eye, box, walls.height_m, down - 0.125, width),
            _open_span(eye, box, walls.height_m, down + 0.125, width),
            _open_span(eye, box, walls.height_m, down + 0.375, width),
        )
        first, last, clear_first, clear_last = _extents(spans, width)
        ahead, fall = row_ray(eye, down)
        if fall > 0 and first < last:
            across_m = eye.z / fall  # A pixel's footprint; `deep_m` is away from the camera.
            deep_m, right = across_m * eye.focal_px / fall, first + 0.5 - width / 2
            line = line_seen(ground, eye, ahead, right, across_m, math.sqrt(across_m * deep_m))
            if len(ground.clearances):
                fill_line(pixels[first:last], ground, line, spare)
            else:
                sample_line(pixels[first:last], ground, line, scratch)
        else:
            _paint(pixels, first, last, sky)
        _draw_walls(pixels, 0, first, eye, box, paints, ahead)
        _draw_walls(pixels, last, width, eye, box, paints, ahead)
        for start, stop in ((first, clear_first), (clear_last, last)):
            for column in range(start, stop):
                wall = paints[_wall_at(eye, box, ahead, column + 0.5 - width / 2)]
                pixels[column] = mix(wall, pixels[column], _openness(spans, column))


@compiled
def _open_span(eye: Eye, box: Box, height_m: float, down_px: float, width: int) -> Span:
    """The columns between which a row sees no wall. The first is the greater if there are none."""
    ahead, fall = row_ray(eye, down_px)
    reach = max((eye.z if fall > 0 else eye.z - height_m) / fall, 1e-12) if fall else 1e12
    first, last = 0.0, float(width)
    for low, high, middle, step in (
        (box[0], box[2], eye.x + reach * ahead * eye.cos_yaw, reach * eye.sin_yaw),
        (box[1], box[3], eye.y + reach * ahead * eye.sin_yaw, -reach * eye.cos_yaw),
    ):
        columns_per_m = 1 / step if step else 1e300
        one, other = (low - middle) * columns_per_m, (high - middle) * columns_per_m
        first = max(first, min(one, other) + width / 2)
        last = min(last, max(one, other) + width / 2)
    return (first, last) if first < last else (float(width), 0.0)


@compiled
def _extents(spans: tuple[Span, ...], width: int) -> tuple[int, int, int, int]:
    """The columns that are open in part, then those among them that are wholly open."""
    first, last, clear_first, clear_last = width, 0, 0, width
    for start, stop in spans:
        first, last = min(first, int(start)), max(last, math.ceil(stop))
        clear_first, clear_last = max(clear_first, math.ceil(start)), min(clear_last, int(stop))
    last = max(first, last)
    if clear_first < clear_last:
        return first, last, clear_first, clear_last
    return first, last, last, last


@compiled
def _openness(spans: tuple[Span, ...], column: int) -> Word:
    total = 0.0
    for start, stop in spans:
        total += max(min(column + 1.0, stop) - max(column, start), 0.0)
    return uint32(256 * total / len(spans))


@compiled
def _wall_at(eye: Eye, box: Box, ahead: float, right: float) -> int:
    dx, dy = on_map(eye, ahead, right)
    to_x, to_y = (box[2] if dx > 0 else box[0]) - eye.x, (box[3] if dy > 0 else box[1]) - eye.y
    if abs(to_x * dy) < abs(to_y * dx):
        return 2 if dx > 0 else 0
    return 3 if dy > 0 else 1


@inlined
def _paint(pixels: Canvas, first: int, stop: int, colour: Word) -> None:
    for column in range(uint64(first), uint64(stop)):
        pixels[column] = colour


@inlined
def _draw_walls(
    pixels: Canvas, first: int, last: int, eye: Eye, box: Box, paints: Word, ahead: float
) -> None:
    middle = len(pixels) / 2 - 0.5
    for start in range(first, last, _WALL_RUN):
        stop = min(start + _WALL_RUN, last)
        wall = _wall_at(eye, box, ahead, start - middle)
        if wall == _wall_at(eye, box, ahead, stop - 1 - middle):
            if stop - start == _WALL_RUN:
                fill_block(pixels, start, paints[wall])
                fill_block(pixels, start + BLOCK, paints[wall])
            else:
                _paint(pixels, start, stop, paints[wall])
        else:
            for column in range(start, stop):
                pixels[column] = paints[_wall_at(eye, box, ahead, column - middle)]
