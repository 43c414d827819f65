"""The second pass over triangles: colours each pixel after the owners of its samples.

Most pixels have one owner. They are fetched in runs, and then filtered and lit in a loop that is
vectorised. A pixel on an edge takes one texel from each owner, or a plain owner's mean colour.
Indices are unsigned, which spares a test for negative ones.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.arrays import Row
from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.pixels import Canvas, Word
from tournament_worker.sim.builtin.sampling import FRACTION_BITS, bilinear, texel_pair
from tournament_worker.sim.builtin.triangles.coverage import Frame
from tournament_worker.sim.builtin.triangles.samples import DOWN, NOBODY, RIGHT, SAMPLES
from tournament_worker.sim.builtin.triangles.texturing import (
    VARIED,
    gathered,
    level_of,
    lit,
    nearest_texel,
    place_in,
    spread,
)
from tournament_worker.track.world.faces import Mesh

Span: TypeAlias = tuple[int, int]

_EVEN = 0.03
"""Along a run whose depth changes by less than this share, texels are taken to be evenly spaced."""
_SHORTEST_RUN = 6
_RIGHT, _DOWN = np.array(RIGHT, float32), np.array(DOWN, float32)
_VECTOR = 32
"""A loop over a multiple of this has no slow remainder."""


class Scratch(NamedTuple):
    """For one row. All but the last are by pixel."""

    below: NDArray[uint64]
    above: NDArray[uint64]
    places: NDArray[uint32]
    """The fractions of u and v in the low two bytes, and the shade above them."""
    gains: NDArray[uint32]
    bases: NDArray[uint32]
    colours: NDArray[uint32]
    edges: NDArray[uint32]
    """The columns that have several owners."""


@compiled
def shade(canvas: Canvas, frame: Frame, mesh: Mesh) -> None:
    """Paint the triangles over the canvas, with their finish in the fourth byte.

    It leaves `frame` ready for another picture.
    """
    spans, size = frame.samples.spans, frame.width + _VECTOR
    long, short = np.zeros((2, size), uint64), np.zeros((5, size), uint32)
    scratch = Scratch(long[0], long[1], short[0], short[1], short[2], short[3], short[4])
    pairs, texels = frame.samples.owners.view(uint64), long.view(uint32)
    for row in range(frame.height):
        span, y = (
            (spans[row, 0], min(spans[row, 1], frame.width)),
            float32(row + 0.5 - frame.height / 2),
        )
        if span[1]:
            spans[row, 0] = spans[row, 1] = 0
            edges = _fetch_runs(scratch, pairs[row], span, frame, mesh, y)
            _light_runs(scratch, texels[0], texels[1], span)
            _blend_edges(canvas[row], scratch, edges, frame.samples.owners[row], frame, mesh, y)
            _keep_owned(canvas[row], scratch.colours, pairs[row], span)


@inlined
def _fetch_runs(
    scratch: Scratch, pairs: NDArray[uint64], span: Span, frame: Frame, mesh: Mesh, y: float32
) -> int:
    """`pairs` holds a row's owners, two to a word. Returns how many pixels are on edges."""
    (column, stop), edges = span, 0
    while column < stop:
        owner = uint32(pairs[uint64(2 * column)])
        twice, end = uint64(owner) * uint64(0x1_0000_0001), column
        while end < stop and not (
            pairs[uint64(2 * end)] ^ twice | pairs[uint64(2 * end + 1)] ^ twice
        ):
            end += 1
        if end == column:
            scratch.edges[uint64(edges)], edges, end = column, edges + 1, column + 1
        elif owner != NOBODY:
            while column < end:
                x = float32(column + 0.5 - frame.width / 2)
                column = _fetch_run(scratch, column, end, frame.patches[owner], mesh, x, y)
        column = end
    return edges


@inlined
def _fetch_run(
    scratch: Scratch, first: int, stop: int, patch: Row, mesh: Mesh, x: float32, y: float32
) -> int:
    """Fetch as many of these pixels as are evenly spaced. Returns the next."""
    start, change = place_in(patch, x, y), abs(patch.near[0])
    if change * (stop - first) > _EVEN * start.near:
        stop = min(first + max(int(_EVEN * start.near / change), _SHORTEST_RUN), stop)
    end = place_in(patch, x + float32(stop - first - 1), y)
    scale, half = float32(1 << (FRACTION_BITS - start.level)), 1 << (FRACTION_BITS - 1)
    u, v, step = int(start.u * scale) - half, int(start.v * scale) - half, scale
    step /= float32(max(stop - first - 1, 1))
    step_u, step_v = int((end.u - start.u) * step), int((end.v - start.v) * step)
    origin, columns, rows = level_of(mesh.textures[uint32(patch.texture)], start.level)
    light, gains, bases = (start.shade + end.shade) >> 1 << 16, patch.gains, patch.bases
    for pixel in range(uint64(first), uint64(stop)):
        at = origin + (v >> FRACTION_BITS & rows) * (columns + 2) + (u >> FRACTION_BITS & columns)
        scratch.below[pixel] = texel_pair(mesh.texels, at)
        scratch.above[pixel] = texel_pair(mesh.texels, at + columns + 2)
        scratch.places[pixel] = u >> 8 & 0xFF | v & 0xFF00 | light
        scratch.gains[pixel], scratch.bases[pixel] = gains, bases
        u, v = u + step_u, v + step_v
    return stop


@inlined
def _light_runs(scratch: Scratch, below: Canvas, above: Canvas, span: Span) -> None:
    for pixel in range(uint64(span[0]), uint64(span[0]) + _whole_vectors(span[1] - span[0])):
        place, gains = scratch.places[pixel], scratch.gains[pixel]
        texel = bilinear(below, above, pixel, uint32(place << uint32(8)), place)
        colour = lit(texel, gains, scratch.bases[pixel], int32(place >> uint32(16)))
        scratch.colours[pixel] = colour | _finish_of(gains)


@inlined
def _blend_edges(
    pixels: Canvas,
    scratch: Scratch,
    edges: int,
    owners: NDArray[uint32],
    frame: Frame,
    mesh: Mesh,
    y: float32,
) -> None:
    for edge in range(uint64(edges)):
        total, column = uint64(0x0002_0002_0002), scratch.edges[edge]
        first, x = uint64(column * SAMPLES), float32(column) + float32(0.5 - frame.width / 2)
        for i in range(uint64(SAMPLES)):
            total += frame.colours[owners[first + i]]
        if total >= VARIED:
            previous, colour = uint32(NOBODY), spread(pixels[column])
            for i in range(uint64(SAMPLES)):
                owner = owners[first + i]
                if frame.colours[owner] != VARIED:
                    continue
                if owner == NOBODY:
                    colour = spread(pixels[column])
                elif owner != previous:
                    colour = _colour_at(frame.patches[owner], mesh, x + _RIGHT[i], y + _DOWN[i])
                total, previous = total + colour, owner
        blend = gathered(total >> uint64(2)) | _finish_of(frame.patches[owners[first]].gains)
        pixels[column] = scratch.colours[column] = blend


@inlined
def _colour_at(patch: Row, mesh: Mesh, x: float32, y: float32) -> Word:
    place = place_in(patch, x, y)
    texel = nearest_texel(mesh.texels, mesh.textures[uint32(patch.texture)], place)
    return spread(lit(texel, patch.gains, patch.bases, place.shade))


@inlined
def _keep_owned(pixels: Canvas, colours: Canvas, pairs: NDArray[uint64], span: Span) -> None:
    for column in range(uint64(span[0]), uint64(span[1])):
        old, new = pixels[column], colours[column]
        pixels[column] = old if pairs[uint64(2) * column] == NOBODY else new


@compiled
def _whole_vectors(count: int) -> Word:
    return uint64((count + _VECTOR - 1) & -_VECTOR)


@compiled
def _finish_of(gains: Word) -> Word:
    return uint32(gains >> uint32(30) << uint32(24))
