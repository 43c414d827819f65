"""A world's flat faces, painted from above at several scales, and drawn row by row."""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Eye, row_ray
from tournament_worker.sim.builtin.ground import LEVEL_SIDES, TILE_TEXELS, Ground, build_ground
from tournament_worker.sim.builtin.pixels import Canvas, mix
from tournament_worker.sim.builtin.sampling import line_seen, sample_line
from tournament_worker.sim.builtin.shortcut.cells import Cells
from tournament_worker.sim.builtin.triangles.coverage import EVERYWHERE, cover_mesh, frame_for
from tournament_worker.sim.builtin.triangles.samples import NOBODY
from tournament_worker.sim.builtin.triangles.shading import shade
from tournament_worker.track.world.faces import Mesh

_TEXELS_M = (0.004, 0.008, 0.016, 0.032)
_REACHES_M = (0.45, 0.9, 1.8, 3.2)
"""Each scale is used this far from the camera, where its texel is about as wide as a pixel."""
REACH_M = _REACHES_M[-1]
_MOST_LOOKS = 4
_TEXELS_A_LOOK = 2.0


class Floor(NamedTuple):
    z: float
    scales: tuple[Ground, ...]


def paint_floor(flat: Mesh, z: float, cells: Cells) -> Floor:
    """Paint what a camera in any of the cells may see of some faces that lie at about `z`."""
    side = int(LEVEL_SIDES[0])
    frame = frame_for(side, side, len(flat.faces))

    def picture(x: float, y: float, texel_m: float) -> Pixels:
        canvas, focal_px = np.zeros((side, side), uint32), 2.0 * TILE_TEXELS
        eye = Eye(x, y, z + focal_px * texel_m, 0.0, 1.0, 0.0, 1.0, focal_px)
        cover_mesh(frame, eye, flat, EVERYWHERE, NOBODY)
        shade(canvas, frame, flat)
        return canvas.view(np.uint8).reshape(side, side, 4)[::-1]

    def scale(texel_m: float, reach_m: float) -> Ground:
        tile_m = texel_m * TILE_TEXELS
        (x, y), tiles = cells.tiles_within(reach_m, tile_m)
        return build_ground(
            (x, y),
            texel_m,
            lambda _: np.zeros((side, side, 4), np.uint8),
            tiles,
            lambda row, column: (
                lambda _: picture(x + (column + 0.5) * tile_m, y + (row + 0.5) * tile_m, texel_m)
            ),
            levels=1,
        )

    return Floor(z, tuple(map(scale, _TEXELS_M, _REACHES_M)))


@compiled
def distance_m(eye: Eye, z: float, down_px: float, width: int) -> float:
    """How far away the ends of a row meet the floor."""
    ahead, fall = row_ray(eye, down_px)
    return (eye.z - z) / fall * math.sqrt(ahead**2 + width**2 / 4) if fall > 0 else math.inf


@compiled
def draw_floor(canvas: Canvas, first_row: int, eye: Eye, floor: Floor) -> None:
    """A far pixel covers a long strip of the floor, so it takes the mean of several looks."""
    height, width = canvas.shape
    scratch, other = np.empty((2, width), uint64), np.empty(width, uint32)
    for row in range(first_row, height):
        top, pixels, scale = row - height / 2, canvas[row], 0
        while distance_m(eye, floor.z, top, width) > _REACHES_M[scale]:
            scale += 1
        ground, fall = floor.scales[scale], row_ray(eye, top + 0.5)[1]
        deep_m = (eye.z - floor.z) * eye.focal_px / fall**2
        looks = min(int(deep_m / ground.texel_m / _TEXELS_A_LOOK) + 1, _MOST_LOOKS)
        for look in range(looks):
            ahead, fall = row_ray(eye, top + (look + 0.5) / looks)
            across_m = (eye.z - floor.z) / fall
            line = line_seen(ground, eye, ahead, 0.5 - width / 2, across_m, ground.texel_m)
            sample_line(other if look else pixels, ground, line, scratch)
            if look:
                _blend(pixels, other, uint32(256 // (look + 1)))


@inlined
def _blend(pixels: Canvas, other: Canvas, of_other: uint32) -> None:
    for i in range(uint64(len(pixels))):
        pixels[i] = mix(pixels[i], other[i], of_other) | pixels[i] & uint32(0xFF000000)
