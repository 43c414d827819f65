"""The ground's texture, in square tiles that exist only where there is something to see."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Pixels

TILE_BITS = 7
TILE_TEXELS = 1 << TILE_BITS
LEVELS = TILE_BITS + 1

LEVEL_SIDES = np.array([(TILE_TEXELS >> level) + 1 for level in range(LEVELS)])
"""Samples lie on texel corners, so neighbouring tiles repeat an edge and filtering stays in one."""
LEVEL_STARTS = np.concatenate([[0], np.cumsum(LEVEL_SIDES**2)])

Painter: TypeAlias = Callable[[int], Pixels]
"""Gives one level of a tile as (side, side, 3 or 4) bytes, rows by rising y. 0 is the finest."""


class Ground(NamedTuple):
    least_x: float
    least_y: float
    texel_m: float
    tile_of: NDArray[np.int32]
    """By tile row and column: an index of `texels`. Tile 0 covers all the rest of the plane."""
    texels: NDArray[np.uint32]
    """By tile: its levels one after another, each sample red in the low byte."""
    clearances: NDArray[np.uint32] = np.empty((0, 0), np.uint32)
    """By tile, if `plains.with_clearances` has measured them."""


def build_ground(
    least: tuple[float, float],
    texel_m: float,
    elsewhere: Painter,
    tiles: Iterable[tuple[int, int]],
    painter: Callable[[int, int], Painter],
    levels: int = LEVELS,
) -> Ground:
    """Paint the tiles at some (row, column) places, counted from the corner `least`."""
    places = sorted(tiles)
    tile_of = np.zeros(np.max(places, axis=0) + 1, np.int32)
    texels = np.zeros((len(places) + 1, LEVEL_STARTS[levels], 4), np.uint8)
    _fill(texels[0], elsewhere, levels)
    for tile, place in enumerate(places, start=1):
        tile_of[place] = tile
        _fill(texels[tile], painter(*place), levels)
    return Ground(*least, texel_m, tile_of, texels.view("<u4")[..., 0])


def _fill(tile: Pixels, paint: Painter, levels: int) -> None:
    for level in range(levels):
        samples = paint(level).reshape(LEVEL_SIDES[level] ** 2, -1)
        tile[LEVEL_STARTS[level] : LEVEL_STARTS[level + 1], : samples.shape[1]] = samples
