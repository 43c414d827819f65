"""Samples the ground's texture along a straight line, with bilinear filtering.

This is the simulator's hottest code. It fetches in one loop and filters in another, so that the
second is vectorised. Indices are unsigned, which spares a test for negative ones.
"""

import math
from typing import NamedTuple

from numpy import uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Eye, on_map
from tournament_worker.sim.builtin.ground import LEVEL_SIDES, LEVEL_STARTS, TILE_BITS, Ground
from tournament_worker.sim.builtin.pixels import Canvas, Word, mix

FRACTION_BITS = 16


class Line(NamedTuple):
    """The first sample's place and the step to the next: fixed point, in texels of `level`."""

    x: int
    y: int
    step_x: int
    step_y: int
    level: int


@inlined
def line_seen(
    ground: Ground, eye: Eye, ahead: float, right: float, across_m: float, footprint_m: float
) -> Line:
    """A row of pixels `across_m` apart, from the one `right` columns from the middle.

    `ahead` is from `row_ray`. The level of detail suits a sample's footprint.
    """
    level = min(max(int(math.log2(footprint_m / ground.texel_m)), 0), TILE_BITS)
    scale = (1 << FRACTION_BITS) / (ground.texel_m * (1 << level))
    east, north = on_map(eye, ahead, right)
    x, y = eye.x + across_m * east - ground.least_x, eye.y + across_m * north - ground.least_y
    step_x, step_y = across_m * eye.sin_yaw, -across_m * eye.cos_yaw
    return Line(
        round(x * scale), round(y * scale), round(step_x * scale), round(step_y * scale), level
    )


@inlined
def sample_line(pixels: Canvas, ground: Ground, line: Line, scratch: NDArray[uint64]) -> None:
    """Fill `pixels`, the fourth byte unfiltered. `scratch` has two rows, at least as long."""
    _fetch(scratch[0], scratch[1], len(pixels), ground, line)
    _filter(pixels, scratch[0].view(uint32), scratch[1].view(uint32), line)


@inlined
def _fetch(
    below: NDArray[uint64], above: NDArray[uint64], count: int, ground: Ground, line: Line
) -> None:
    """The pair of texels below each sample and the pair above it, a tile's stretch at a time."""
    x, y, step_x, step_y, level = line
    side, tile_bits = LEVEL_SIDES[level], FRACTION_BITS + TILE_BITS - level
    span, (rows, columns) = 1 << tile_bits, ground.tile_of.shape
    first = 0
    while first < count:
        row, column = y >> tile_bits, x >> tile_bits
        tile = ground.tile_of[row, column] if 0 <= row < rows and 0 <= column < columns else 0
        texels = ground.texels[tile, LEVEL_STARTS[level] :]
        u, v = x & (span - 1), y & (span - 1)
        stretch = min(count - first, _steps_within(span, u, step_x), _steps_within(span, v, step_y))
        for sample in range(uint64(first), uint64(first + stretch)):
            at = (v >> FRACTION_BITS) * side + (u >> FRACTION_BITS)
            below[sample], above[sample] = texel_pair(texels, at), texel_pair(texels, at + side)
            u, v = u + step_x, v + step_y
        first, x, y = first + stretch, x + stretch * step_x, y + stretch * step_y


@compiled
def _steps_within(span: int, start: int, step: int) -> int:
    """How many of `start`, `start + step`, ... lie in `range(span)`."""
    if step == 0:
        return 1 << 62
    return (span - 1 - start) // step + 1 if step > 0 else start // -step + 1


@compiled
def texel_pair(texels: Canvas, at: int) -> Word:
    """Two neighbouring texels as one word, which the compiler reads with a single load."""
    return uint64(texels[uint64(at)]) | uint64(texels[uint64(at + 1)]) << uint64(32)


@inlined
def _filter(pixels: Canvas, below: Canvas, above: Canvas, line: Line) -> None:
    x, y = uint32(line.x), uint32(line.y)  # Only their fractions matter.
    for sample in range(uint64(len(pixels))):
        fourth = below[uint64(2 * sample)] & uint32(0xFF000000)
        pixels[sample] = bilinear(below, above, sample, x, y) | fourth
        x, y = uint32(x + uint32(line.step_x)), uint32(y + uint32(line.step_y))


@compiled
def bilinear(below: Canvas, above: Canvas, sample: Word, x: Word, y: Word) -> Word:
    """Blend the two pairs of texels that were fetched for a sample at a fixed-point place."""
    left, right, u = uint64(2 * sample), uint64(2 * sample + 1), _fraction(x)
    low, high = mix(below[left], below[right], u), mix(above[left], above[right], u)
    return mix(low, high, _fraction(y))


@compiled
def _fraction(place: Word) -> Word:
    """The fractional part of a fixed-point place, in 256ths."""
    return uint32(place >> uint32(FRACTION_BITS - 8) & uint32(255))
