"""How the ground's brightness changes with the direction that it is seen from."""

import math

import numpy as np
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Eye, on_map, row_ray
from tournament_worker.sim.builtin.pixels import Canvas, Word
from tournament_worker.track.world.faces import BEARINGS, SLOPES, Finish

_BANDS, _STRIPS = 15, 5
"""The table is read at the corners of this many cells, and blended in between."""
_MATTE, _GLOSSY = int(Finish.MATTE), int(Finish.GLOSSY)


@compiled
def glance(canvas: Canvas, eye: Eye, table: NDArray[float32]) -> None:
    """Correct the pixels whose fourth byte names a finish of the ground. See `Mesh.glance`."""
    if not table.size:
        return
    height, width = canvas.shape
    lines = np.empty((_BANDS + 1, 4, width), float32)
    for band in range(_BANDS + 1):
        _fill_line(lines[band], eye, table, (band / _BANDS - 0.5) * height)
    for row in range(uint64(height)):
        place = (row + 0.5) / height * _BANDS
        upper, lower, share = uint64(place), uint64(place + 1), float32(place % 1)
        for i in range(uint64(width)):
            pixel = canvas[row, i]
            finish = pixel >> uint32(24)
            matte_gain = _between(lines[upper, 0, i], lines[lower, 0, i], share)
            matte_base = _between(lines[upper, 1, i], lines[lower, 1, i], share)
            glossy_gain = _between(lines[upper, 2, i], lines[lower, 2, i], share)
            glossy_base = _between(lines[upper, 3, i], lines[lower, 3, i], share)
            gain = int32(glossy_gain if finish == _GLOSSY else matte_gain)
            base = int32(glossy_base if finish == _GLOSSY else matte_base)
            red, green = _changed(pixel, gain, base, 0), _changed(pixel, gain, base, 8)
            changed = red | green | _changed(pixel, gain, base, 16)
            canvas[row, i] = changed if (finish == _MATTE) | (finish == _GLOSSY) else pixel


@compiled
def _fill_line(line: NDArray[float32], eye: Eye, table: NDArray[float32], down: float) -> None:
    """The matte gain and base, then the glossy ones, in 256ths along one row."""
    width = line.shape[1]
    ahead, fall = row_ray(eye, down)
    knots = np.empty((_STRIPS + 1, 4), float32)
    for strip in range(_STRIPS + 1):
        x, y = on_map(eye, ahead, (strip / _STRIPS - 0.5) * width)
        column, u = _cell(math.atan2(y, x) / math.tau % 1, BEARINGS)
        row, v = _cell(abs(fall) / math.sqrt(x * x + y * y + fall * fall), SLOPES)
        for i in range(4):
            finish, term = i // 2, i % 2
            low = _between(
                table[finish, row, column, term], table[finish, row, column + 1, term], u
            )
            high = _between(
                table[finish, row + 1, column, term], table[finish, row + 1, column + 1, term], u
            )
            knots[strip, i] = 256 * _between(low, high, v) + 128 * term + 0.5
    for i in range(4):
        for strip in range(_STRIPS):
            first, stop = strip * width // _STRIPS, (strip + 1) * width // _STRIPS
            start, step = (
                knots[strip, i],
                (knots[strip + 1, i] - knots[strip, i]) / float32(stop - first),
            )
            for column in range(uint32(stop - first)):
                line[i, uint64(first) + column] = start + step * float32(column)


@inlined
def _cell(share: float, cells: int) -> tuple[int, float32]:
    cell = min(int(share * cells), cells - 1)
    return cell, float32(share * cells - cell)


@inlined
def _between(first: float32, second: float32, share: float32) -> float32:
    return first + (second - first) * share


@inlined
def _changed(pixel: Word, gain: int32, base: int32, shift: int) -> Word:
    total = int32(int32(pixel >> uint32(shift) & uint32(255)) * gain + base)
    return uint32(uint32(min(max(total, int32(0)), int32(0xFFFF)) >> int32(8)) << uint32(shift))
