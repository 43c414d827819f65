"""Paints the floor of a track with walls: square slabs, so that motion shows."""

import functools

import cv2
import numpy as np
import shapely

from tournament_worker.base.arrays import Floats, Pixels
from tournament_worker.sim.builtin.ground import (
    LEVEL_SIDES,
    LEVELS,
    TILE_TEXELS,
    Ground,
    Painter,
    build_ground,
)
from tournament_worker.spec.looks import Colour, Palette

_SMALLEST_TILE_M = 2.0
"""A tile holds four slabs."""
_MOST_TILES = 1000
"""90 MB. A larger floor gets larger tiles instead of more."""
_UNDER_WALLS_M = 0.05
_SLAB_CONTRAST = 0.11
_GRAIN = 0.08
_SUBTEXEL_BITS = 6


def paint_floor(floor: shapely.Polygon, palette: Palette) -> Ground:
    paved = shapely.buffer(shapely.simplify(floor, _UNDER_WALLS_M), _UNDER_WALLS_M, quad_segs=1)
    least, tile_m = np.array(paved.bounds[:2]), _SMALLEST_TILE_M
    while len(places := _tiles_under(paved, tile_m)) > _MOST_TILES:
        tile_m *= 1.5
    slabs, verge = _texture(palette.road, _SLAB_CONTRAST), _texture(palette.grass, 0.0)

    def paint(mask: Pixels, level: int) -> Pixels:
        side = int(LEVEL_SIDES[level])
        share = cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)[..., None] / 255
        return np.asarray(verge[level] + share * (slabs[level] - verge[level]) + 0.5, np.uint8)

    def painter(row: int, column: int) -> Painter:
        return functools.partial(
            paint, _mask(paved, least + tile_m * np.array([column, row]), tile_m)
        )

    elsewhere = functools.partial(paint, np.zeros((TILE_TEXELS + 1,) * 2, np.uint8))
    return build_ground((least[0], least[1]), tile_m / TILE_TEXELS, elsewhere, places, painter)


def _tiles_under(paved: shapely.Polygon, tile_m: float) -> list[tuple[int, int]]:
    x0, y0, x1, y1 = paved.bounds
    x, y = np.meshgrid(np.arange(x0, x1, tile_m), np.arange(y0, y1, tile_m))
    shapely.prepare(paved)
    touched = shapely.intersects(paved, shapely.box(x, y, x + tile_m, y + tile_m))
    return [(row, column) for row, column in np.argwhere(touched).tolist()]


def _mask(paved: shapely.Polygon, corner: Floats, tile_m: float) -> Pixels:
    """How much of each of a tile's finest samples is floor, from 0 to 255."""
    mask = np.zeros((TILE_TEXELS + 1,) * 2, np.uint8)
    near = shapely.clip_by_rect(paved, *(corner - tile_m / 8), *(corner + 9 * tile_m / 8))
    scale = (TILE_TEXELS << _SUBTEXEL_BITS) / tile_m
    rings = [
        ((shapely.get_coordinates(ring) - corner) * scale).astype(np.int32)
        for ring in shapely.get_rings(shapely.get_parts(near))
    ]
    cv2.fillPoly(mask, rings, (255,), cv2.LINE_AA, _SUBTEXEL_BITS)
    return mask


def _texture(colour: Colour, contrast: float) -> list[Floats]:
    """Each level of a tile of one material. Its last row and column repeat the first."""
    half = np.arange(TILE_TEXELS) < TILE_TEXELS // 2
    light = 1 + contrast * np.where(half[:, None] == half, 1, -1)
    light = light + _GRAIN * np.random.default_rng(0).uniform(-1, 1, light.shape)
    levels = []
    for level in range(LEVELS):
        size = 1 << level
        centred = np.roll(light, size // 2, (0, 1))  # Samples lie on the corners of texels.
        means = centred.reshape(TILE_TEXELS // size, size, -1, size).mean(axis=(1, 3))
        levels.append(np.minimum(np.pad(means, (0, 1), "wrap")[..., None] * colour, 255))
    return levels
