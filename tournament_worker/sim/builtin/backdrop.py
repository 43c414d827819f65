"""Draws the ground, walls and sky, a row of pixels at a time.

The camera never rolls, so a row of pixels meets a level plane in a straight line. Below the horizon
that plane is the ground; above it, the plane of the walls' tops. Where the line is inside the walls
the row shows ground or sky, and elsewhere it shows a wall.
"""

import math
from typing import NamedTuple

import numpy as np

from tournament_worker.arrays import Floats, Pixels
from tournament_worker.compiled import compiled
from tournament_worker.sim.builtin.ground import LEVEL_SIDES, LEVEL_STARTS, TILE_BITS, Ground
from tournament_worker.sim.builtin.scenery import Walls

_SUBROWS = 4
"""The walls' edges are smoothed by looking this many times in each row."""
_FRACTION_BITS = 16
_CHANNELS = np.uint64(0x000000FF00FF00FF)


class Eye(NamedTuple):
    """A camera in the world."""

    x: float
    y: float
    z: float
    cos_yaw: float
    sin_yaw: float
    cos_pitch: float
    sin_pitch: float
    focal_px: float


@compiled
def draw_backdrop(image: Pixels, eye: Eye, ground: Ground, walls: Walls) -> None:
    height, width = image.shape[:2]
    spans = np.empty((_SUBROWS, 2))
    for row in range(height):
        down = row + 0.5 - height / 2
        for subrow in range(_SUBROWS):
            first, last = _open_span(eye, walls, down + (subrow + 0.5) / _SUBROWS - 0.5)
            spans[subrow, 0] = min(max(first + width / 2, 0.0), width)
            spans[subrow, 1] = min(max(last + width / 2, spans[subrow, 0]), width)
        first, last = int(spans[:, 0].min()), math.ceil(spans[:, 1].max())
        ahead, fall = _ray(eye, down)
        if fall > 0:
            _draw_ground(image[row], first, last, eye, ground, ahead, fall)
        else:
            for column in range(first, last):
                for channel in range(3):
                    image[row, column, channel] = walls.sky[channel]
        clear_first = math.ceil(spans[:, 0].max())
        clear_last = max(int(spans[:, 1].min()), clear_first)
        _draw_walls(image[row], 0, clear_first, eye, walls, ahead, spans)
        _draw_walls(image[row], clear_last, width, eye, walls, ahead, spans)


@compiled
def _ray(eye: Eye, down_px: float) -> tuple[float, float]:
    """How far a row's rays go ahead and fall, in units that make a column one to the right."""
    return (
        eye.focal_px * eye.cos_pitch - down_px * eye.sin_pitch,
        eye.focal_px * eye.sin_pitch + down_px * eye.cos_pitch,
    )


@compiled
def _open_span(eye: Eye, walls: Walls, down_px: float) -> tuple[float, float]:
    """The columns, from the middle, between which a row sees no wall."""
    ahead, fall = _ray(eye, down_px)
    if fall == 0:
        return 0.0, 0.0
    reach = max((eye.z if fall > 0 else eye.z - walls.height_m) / fall, 0.0)
    first, last = -math.inf, math.inf
    for axis, middle, step in (
        (0, eye.x + reach * ahead * eye.cos_yaw, reach * eye.sin_yaw),
        (1, eye.y + reach * ahead * eye.sin_yaw, -reach * eye.cos_yaw),
    ):
        low, high = walls.box[axis] - middle, walls.box[axis + 2] - middle
        if step != 0:
            first, last = (
                max(first, min(low / step, high / step)),
                min(last, max(low / step, high / step)),
            )
        elif low > 0 or high < 0:
            return 0.0, 0.0
    return (first, last) if first < last else (0.0, 0.0)


@compiled
def _draw_ground(
    pixels: Pixels, first: int, last: int, eye: Eye, ground: Ground, ahead: float, fall: float
) -> None:
    across_m = eye.z / fall  # A pixel's footprint, sideways; `deep_m` is away from the camera.
    deep_m = across_m * eye.focal_px / fall
    blur = math.log2(math.sqrt(across_m * deep_m) / ground.texel_m)
    level = min(max(int(blur), 0), TILE_BITS)
    side, start, bits = LEVEL_SIDES[level], LEVEL_STARTS[level], TILE_BITS - level

    # Fixed point, in texels of this level.
    scale = (1 << _FRACTION_BITS) / (ground.texel_m * (1 << level))
    right = first + 0.5 - len(pixels) / 2
    x = int(
        (eye.x + across_m * (ahead * eye.cos_yaw + right * eye.sin_yaw) - ground.least_x) * scale
    )
    y = int(
        (eye.y + across_m * (ahead * eye.sin_yaw - right * eye.cos_yaw) - ground.least_y) * scale
    )
    step_x, step_y = round(across_m * eye.sin_yaw * scale), round(-across_m * eye.cos_yaw * scale)

    tile_of, texels = ground.tile_of, ground.texels
    rows, columns = np.uint64(tile_of.shape[0]), np.uint64(tile_of.shape[1])
    one, below = np.uint64(1), np.uint64(side)
    for column in range(
        np.uint64(first), np.uint64(last)
    ):  # Unsigned: no test for negative indices.
        i, j = y >> _FRACTION_BITS, x >> _FRACTION_BITS
        tile_row, tile_column = np.uint64(i >> bits), np.uint64(j >> bits)
        tile = np.uint64(0)
        if tile_row < rows and tile_column < columns:
            tile = np.uint64(tile_of[tile_row, tile_column])
        at = np.uint64(start + (i & (side - 2)) * side + (j & (side - 2)))
        u, v = (
            np.uint64((x >> (_FRACTION_BITS - 8)) & 255),
            np.uint64((y >> (_FRACTION_BITS - 8)) & 255),
        )
        low = _mix(_spread(texels[tile, at]), _spread(texels[tile, at + one]), u)
        high = _mix(_spread(texels[tile, at + below]), _spread(texels[tile, at + below + one]), u)
        colour = _mix(low, high, v)
        pixels[column, 0] = colour
        pixels[column, 1] = colour >> np.uint64(32)
        pixels[column, 2] = colour >> np.uint64(16)
        x += step_x
        y += step_y


@compiled
def _spread(texel: np.uint32) -> np.uint64:
    """Red, blue and green 16 bits apart, so that one multiplication scales all three."""
    wide = np.uint64(texel)
    return (wide | (wide << np.uint64(24))) & _CHANNELS


@compiled
def _mix(a: np.uint64, b: np.uint64, share_of_b: np.uint64) -> np.uint64:
    halves = np.uint64(0x0000008000800080)
    return (
        (a * (np.uint64(256) - share_of_b) + b * share_of_b + halves) >> np.uint64(8)
    ) & _CHANNELS


@compiled
def _draw_walls(
    pixels: Pixels, first: int, last: int, eye: Eye, walls: Walls, ahead: float, spans: Floats
) -> None:
    edge_first, edge_last = int(spans[:, 0].min()), math.ceil(spans[:, 1].max())
    box, colours = walls.box, walls.colours
    for column in range(first, last):
        right = column + 0.5 - len(pixels) / 2
        dx, dy = (
            ahead * eye.cos_yaw + right * eye.sin_yaw,
            ahead * eye.sin_yaw - right * eye.cos_yaw,
        )
        x_wall, y_wall = (2 if dx > 0 else 0), (3 if dy > 0 else 1)
        meets_x_first = abs((box[x_wall] - eye.x) * dy) < abs((box[y_wall] - eye.y) * dx)
        wall = x_wall if meets_x_first else y_wall
        clear = 0.0
        if edge_first <= column < edge_last:
            for subrow in range(_SUBROWS):
                clear += max(
                    min(column + 1.0, spans[subrow, 1]) - max(column, spans[subrow, 0]), 0.0
                )
            clear /= _SUBROWS
        for channel in range(3):
            behind = clear * pixels[column, channel]
            pixels[column, channel] = behind + (1 - clear) * colours[wall, channel] + 0.5
