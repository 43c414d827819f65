"""Draws a ground that is mostly plain, by filling the stretches in which nothing changes.

A texel's *clearance* is how far away, along both axes, all others have its colour. Only the corners
of cells keep theirs, as a fourth byte beside the colour, so that they fit in the processor's cache.
"""

import numpy as np
from numpy import uint64

from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.blocks import BLOCK, fill_block, sample_block
from tournament_worker.sim.builtin.ground import (
    LEVEL_SIDES,
    LEVEL_STARTS,
    TILE_BITS,
    Ground,
)
from tournament_worker.sim.builtin.pixels import Canvas, Word
from tournament_worker.sim.builtin.sampling import FRACTION_BITS, Line

_ALL_CLEAR = 255
_COLOUR = 0xFFFFFF
_CELL_BITS = 2
_CELL = 1 << _CELL_BITS
_CELL_SIDES = (LEVEL_SIDES - 1) // _CELL + 1
_CELL_STARTS = np.concatenate([[0], np.cumsum(_CELL_SIDES**2)])


def with_clearances(ground: Ground) -> Ground:
    clearances = np.empty((len(ground.texels), _CELL_STARTS[-1]), np.uint32)
    for level, side in enumerate(LEVEL_SIDES.tolist()):
        for texels, cells in zip(ground.texels, clearances, strict=True):
            measured = texels[LEVEL_STARTS[level] : LEVEL_STARTS[level + 1]] | _ALL_CLEAR << 24
            _measure(measured, side)
            corners = measured.reshape(side, side)[::_CELL, ::_CELL]
            cells[_CELL_STARTS[level] : _CELL_STARTS[level + 1]] = corners.ravel()
    return ground._replace(clearances=clearances)


@compiled
def _measure(texels: Canvas, side: int) -> None:
    """A distance transform in two passes, from opposite corners. It looks within the tile alone."""
    for first, stop, step in ((0, side, 1), (side - 1, -1, -1)):
        for row in range(first, stop, step):
            for column in range(first, stop, step):
                texel: Word = np.int64(texels[row * side + column])
                colour, clearance = texel & _COLOUR, texel >> 24
                for y, x in ((0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1)):
                    if 0 <= row + y < side and 0 <= column + x < side:
                        other = np.int64(texels[(row + y) * side + column + x])
                        same = other & _COLOUR == colour
                        clearance = min(clearance, (other >> 24) + 1 if same else 0)
                texels[row * side + column] = colour | clearance << 24


@inlined
def fill_line(pixels: Canvas, ground: Ground, line: Line, spare: Canvas) -> None:
    """The same colours as `sample_line` gives. `spare` is at least a `BLOCK` longer."""
    x, y, step_x, step_y, level = line
    side, tile_bits = LEVEL_SIDES[level], FRACTION_BITS + TILE_BITS - level
    inside, (rows, columns) = (1 << tile_bits) - 1, ground.tile_of.shape
    per_x, per_y = 1 / (abs(step_x) + 1e-6), 1 / (abs(step_y) + 1e-6)
    needed = (max(abs(step_x), abs(step_y)) * BLOCK // 2 >> FRACTION_BITS) + _CELL // 2 + 2
    first, count = 0, len(pixels)
    while first < count:
        row, column = y >> tile_bits, x >> tile_bits
        tile = ground.tile_of[row, column] if 0 <= row < rows and 0 <= column < columns else 0
        texels = ground.texels[tile, LEVEL_STARTS[level] :]
        cells = ground.clearances[tile, _CELL_STARTS[level] :]
        u, v = x & inside, y & inside
        room_x = inside - u if step_x > 0 else u
        room_y = inside - v if step_y > 0 else v
        stop = min(first + 1 + int(min(room_x * per_x, room_y * per_y)), count)
        x, y = x + (stop - first) * step_x, y + (stop - first) * step_y
        while first < stop:
            steps = min(BLOCK, stop - first)
            middle_u, middle_v = u + (steps >> 1) * step_x, v + (steps >> 1) * step_y
            texel = cells[uint64(_nearest(middle_v) * _CELL_SIDES[level] + _nearest(middle_u))]
            if np.int64(texel) >> 24 >= needed:
                fill_block(spare, first, texel)
            else:
                sample_block(spare, first, steps, texels, side, (u, v, step_x, step_y))
            first, u, v = first + steps, u + steps * step_x, v + steps * step_y
    for pixel in range(uint64(count)):
        pixels[pixel] = spare[pixel]


@compiled
def _nearest(place: int) -> int:
    """The corner of a cell that is nearest to a fixed-point place."""
    return (place >> FRACTION_BITS + _CELL_BITS - 1) + 1 >> 1
