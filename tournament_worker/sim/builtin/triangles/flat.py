"""Draws faces of one colour each over a canvas that hides none of them.

It needs no textures, so a sample holds its colour in place of its owner.
"""

import math

from numpy import float32, uint32, uint64

from tournament_worker.base.arrays import Row, Table
from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Eye, Vector, seen_from
from tournament_worker.sim.builtin.pixels import Canvas, Word, pixel
from tournament_worker.sim.builtin.triangles.outline import (
    Triple,
    bounds,
    cross,
    limit_of,
    on_row,
    over,
    pixel_range,
    span_of,
)
from tournament_worker.sim.builtin.triangles.samples import BLOCK, NOBODY, SAMPLES, Samples, claim

_OWNED = 1 << 24
"""Added to a colour, so that black is not `NOBODY`."""


@inlined
def cover_flat(
    samples: Samples, size: tuple[int, int], eye: Eye, faces: Table, sun: Vector, ambient: float
) -> None:
    """Add faces to `samples`, which are blank at the start of a picture."""
    width, height = size
    for index in range(len(faces)):
        face = faces[index]
        plane, at = face.plane, face.corners
        if plane[0] * eye.x + plane[1] * eye.y + plane[2] * eye.z <= plane[3]:
            continue
        a = seen_from(eye, at[0, 0], at[0, 1], at[0, 2])
        b = seen_from(eye, at[1, 0], at[1, 1], at[1, 2])
        c = seen_from(eye, at[2, 0], at[2, 1], at[2, 2])
        least_x, least_y, most_x, most_y = bounds(a, b, c)
        rows, columns = pixel_range(least_y, most_y, height), pixel_range(least_x, most_x, width)
        ab = cross(a, b)
        volume = ab[0] * c[0] + ab[1] * c[1] + ab[2] * c[2]
        if rows[0] < rows[1] and columns[0] < columns[1] and volume < 0:
            edges = over(cross(b, c), volume), over(cross(c, a), volume), over(ab, volume)
            _claim_face(samples, size, rows, columns, edges, _colour(face, sun, ambient))


@inlined
def _colour(face: Row, sun: Vector, ambient: float) -> Word:
    sunlit = face.plane[0] * sun[0] + face.plane[1] * sun[1] + face.plane[2] * sun[2]
    return uint32(pixel(face.base, ambient + (1 - ambient) * max(sunlit, 0.0)) | _OWNED)


@inlined
def _claim_face(
    samples: Samples,
    size: tuple[int, int],
    rows: tuple[int, int],
    columns: tuple[int, int],
    edges: Triple,
    colour: Word,
) -> None:
    (nearness, owners, spans), (width, height), (a, b, c) = samples, size, edges
    near = a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]
    limits = limit_of(a), limit_of(b), limit_of(c)
    is_wide = columns[1] - (columns[0] & -BLOCK) > 3 * BLOCK
    for row in range(rows[0], rows[1]):
        y = row + 0.5 - height / 2
        start, end = span_of(limits, y, columns[0], columns[1], width) if is_wide else columns
        span = spans[uint64(row)]
        span[0], span[1] = min(span[0], columns[0]), max(span[1], columns[1])
        planes = on_row(a, y) + on_row(b, y) + on_row(c, y) + on_row(near, y)
        column = start & -BLOCK
        origin, x = row * owners.shape[1], float32(column + 0.5 - width / 2)
        while column < end:
            claim(nearness, owners, origin + column * SAMPLES, x, planes, colour, float32(math.inf))
            column, x = column + BLOCK, x + float32(BLOCK)


@compiled
def blank(samples: Samples) -> None:
    samples.nearness.fill(0)
    samples.owners.fill(NOBODY)
    for span in samples.spans:
        span[0], span[1] = samples.owners.shape[1], 0


@inlined
def paint_flat(canvas: Canvas, samples: Samples) -> None:
    """Give each pixel the mean of its samples, and leave them blank for the next picture."""
    nearness, owners, spans = samples
    for row in range(len(canvas)):
        first, stop = spans[row, 0] & -16, min(spans[row, 1] + 15 & -16, canvas.shape[1])
        if first < stop:
            own = owners[row, first * SAMPLES : stop * SAMPLES]
            _average(canvas[row, first:stop], own)
            near = nearness[row, first * SAMPLES : stop * SAMPLES]
            for sample in range(uint64(len(own))):
                own[sample] = NOBODY
            for sample in range(uint64(len(near))):
                near[sample] = 0
            spans[row, 0], spans[row, 1] = owners.shape[1], 0


@inlined
def _average(pixels: Canvas, colours: Canvas) -> None:
    red_blue, green = uint32(0xFF00FF), uint32(0x00FF00)
    for column in range(uint64(len(pixels))):
        behind, outer, middle = pixels[column], uint32(0x020002), uint32(0x000200)
        for i in range(uint64(SAMPLES)):
            colour = colours[uint64(SAMPLES) * column + i]
            colour = behind if colour == NOBODY else colour
            outer, middle = uint32(outer + (colour & red_blue)), uint32(middle + (colour & green))
        pixels[column] = outer >> uint32(2) & red_blue | middle >> uint32(2) & green
