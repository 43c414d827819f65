"""The first pass over triangles: finds the nearest one at every sample."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from tournament_worker.base.arrays import Row, Table
from tournament_worker.base.compiled import compiled, inlined
from tournament_worker.sim.builtin.eye import Eye, Vector, seen_from
from tournament_worker.sim.builtin.pixels import Canvas, Word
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
from tournament_worker.sim.builtin.triangles.samples import (
    BLOCK,
    DOWN,
    NOBODY,
    RIGHT,
    SAMPLES,
    Samples,
    claim,
    samples_for,
)
from tournament_worker.sim.builtin.triangles.texturing import (
    PATCH,
    VARIED,
    describe,
    lit,
    nearest_texel,
    place_in,
    spread,
)
from tournament_worker.track.world.faces import CLUSTER, Mesh


class Frame(NamedTuple):
    """A picture between the two passes."""

    samples: Samples
    patches: Table
    """One `PATCH` for each triangle that may own a sample. `owners` holds their indices."""
    colours: NDArray[uint64]
    """By patch: its `spread` colour if it looks plain, or else `VARIED`."""
    hidden: NDArray[float32]
    """By pixel: the nearness of what the canvas already shows."""
    floor: NDArray[float32]
    """By row and sample: the nearness of a level plane that the canvas already shows."""
    width: int
    height: int


class Zone(NamedTuple):
    """The faces that come within a distance of a point on the ground."""

    x: float
    y: float
    radius_m: float
    least_depth_m: float
    """The parts of them that are less far ahead of the eye are cut away."""


EVERYWHERE = Zone(0.0, 0.0, math.inf, 0.0)


def frame_for(width: int, height: int, faces: int) -> Frame:
    patches, colours = np.zeros(faces + 1, PATCH), np.full(faces + 1, VARIED)
    hidden, floor = np.zeros((height, width), float32), np.zeros((height, SAMPLES), float32)
    return Frame(samples_for(height, width), patches, colours, hidden, floor, width, height)


@compiled
def cover_world(canvas: Canvas, frame: Frame, eye: Eye, mesh: Mesh, blank: bool) -> int:
    """Start a picture with all of a mesh, which may be empty. Returns the last patch in use.

    With `blank`, the canvas holds no backdrop to draw over.
    """
    if blank:
        canvas.fill(0)  # Nothing of an earlier picture may show through a crack.
    if frame.floor.any():  # The last picture took the shortcut.
        frame.hidden.fill(0)
        frame.floor.fill(0)
    return cover_mesh(frame, eye, mesh, EVERYWHERE, NOBODY)


@compiled
def cover_mesh(frame: Frame, eye: Eye, mesh: Mesh, zone: Zone, last: int) -> int:
    """Add a mesh's faces in a zone after the patch `last`. Returns the last patch in use."""
    faces, spheres = mesh.faces, mesh.spheres
    for cluster in range(len(spheres)):
        x, y, z = spheres[cluster, 0], spheres[cluster, 1], spheres[cluster, 2]
        radius_m, first = spheres[cluster, 3], cluster * CLUSTER
        if (x - zone.x) ** 2 + (y - zone.y) ** 2 > (radius_m + zone.radius_m) ** 2:
            continue
        if in_view(frame.width, frame.height, eye, (x, y, z), radius_m):
            stop = min(first + CLUSTER, len(faces))
            last = cover(frame, eye, mesh, zone, faces, first, stop, last)
    return last


@compiled
def in_view(width: int, height: int, eye: Eye, centre: Vector, radius_m: float) -> bool:
    right, down, ahead = seen_from(eye, *centre)
    return abs(right) - ahead * width / 2 < radius_m * math.sqrt(
        eye.focal_px**2 + width**2 / 4
    ) and abs(down) - ahead * height / 2 < radius_m * math.sqrt(eye.focal_px**2 + height**2 / 4)


@inlined
def cover(
    frame: Frame, eye: Eye, mesh: Mesh, zone: Zone, faces: Table, first: int, stop: int, last: int
) -> int:
    """Add some faces, whose textures are the mesh's, after the patch `last`. Returns the last."""
    (nearness, owners, spans), patches, colours, _, _, width, height = frame
    textures, nearest = mesh.textures, float32(1 / zone.least_depth_m)
    for index in range(first, stop):
        face = faces[index]
        plane, at = face.plane, face.corners
        if plane[0] * eye.x + plane[1] * eye.y + plane[2] * eye.z <= plane[3]:
            continue
        if zone.radius_m < math.inf and not _reaches(at, zone):
            continue
        a = seen_from(eye, at[0, 0], at[0, 1], at[0, 2])
        b = seen_from(eye, at[1, 0], at[1, 1], at[1, 2])
        c = seen_from(eye, at[2, 0], at[2, 1], at[2, 2])
        least_x, least_y, most_x, most_y = bounds(a, b, c)
        top, bottom = pixel_range(least_y, most_y, height)
        left, right = pixel_range(least_x, most_x, width)
        if top >= bottom or left >= right:
            continue
        ab = cross(a, b)
        volume = ab[0] * c[0] + ab[1] * c[1] + ab[2] * c[2]
        if not volume < 0:
            continue
        # Each is one corner's share of a point, over that point's depth.
        edges = over(cross(b, c), volume), over(cross(c, a), volume), over(ab, volume)
        last += 1
        patch = patches[last]
        describe(patch, face, edges, volume, textures)
        plain = patch.density * max(min(a[2], b[2], c[2]), 0.0) ** 3 >= face.plain_texels
        colours[last] = _mean_colour(face, patch) if plain else VARIED
        has_holes = textures[face.texture].has_holes
        lead = patch.near[0] * face.lead, patch.near[1] * face.lead, patch.near[2] * face.lead
        limits = limit_of(edges[0]), limit_of(edges[1]), limit_of(edges[2])
        for row in range(top, bottom):
            y = row + 0.5 - height / 2
            start, end = span_of(limits, y, left, right, width)
            if start >= end:
                continue
            if start < spans[row, 0] or end > spans[row, 1]:
                _widen(frame, row, start, end)
            planes = (
                on_row(edges[0], y) + on_row(edges[1], y) + on_row(edges[2], y) + on_row(lead, y)
            )
            if has_holes:
                _claim_solid(frame, row, start, end, last, edges, mesh, nearest)
                continue
            origin, x = row * owners.shape[1], float32((start & -BLOCK) + 0.5 - width / 2)
            for column in range(start & -BLOCK, end, BLOCK):
                claim(nearness, owners, origin + column * SAMPLES, x, planes, uint32(last), nearest)
                x += float32(BLOCK)
    return last


@inlined
def _mean_colour(face: Row, patch: Row) -> Word:
    shade = int32((face.shades[0] + face.shades[1] + face.shades[2]) / 3 * 256.5)
    return spread(lit(face.mean, patch.gains, patch.bases, shade))


@inlined
def _reaches(corners: NDArray[float32], zone: Zone) -> bool:
    """Whether the box round a face does."""
    total = 0.0
    for axis, middle in enumerate((zone.x, zone.y, 0.0)):
        a, b, c = corners[0, axis], corners[1, axis], corners[2, axis]
        total += max(min(a, b, c) - middle, middle - max(a, b, c), 0.0) ** 2
    return total < zone.radius_m**2


@inlined
def _widen(frame: Frame, row: int, start: int, end: int) -> None:
    """Bring more of a row into use."""
    spans, start, end = frame.samples.spans, start & -BLOCK, end + BLOCK - 1 & -BLOCK
    first, last = (spans[row, 0], spans[row, 1]) if spans[row, 1] else (start, start)
    _clear(frame, row, start, first)
    _clear(frame, row, last, end)
    spans[row, 0], spans[row, 1] = min(first, start), max(last, end)


@inlined
def _clear(frame: Frame, row: int, start: int, end: int) -> None:
    nearness, owners, hidden = (
        frame.samples.nearness[row],
        frame.samples.owners[row],
        frame.hidden[row],
    )
    planes = frame.floor[row, 0], frame.floor[row, 1], frame.floor[row, 2], frame.floor[row, 3]
    for column in range(uint64(start), uint64(min(end, frame.width))):
        near = hidden[column]
        for i in range(SAMPLES):
            nearness[uint64(SAMPLES) * column + uint64(i)] = near if near > planes[i] else planes[i]
    for sample in range(uint64(start * SAMPLES), uint64(end * SAMPLES)):
        owners[sample] = NOBODY


@compiled
def _claim_solid(
    frame: Frame,
    row: int,
    start: int,
    end: int,
    owner: int,
    edges: Triple,
    mesh: Mesh,
    nearest: float32,
) -> None:
    """Like `claim`, for a span of a texture with holes."""
    nearness, owners, _ = frame.samples
    for sample in range(start * SAMPLES, end * SAMPLES):
        x = sample // SAMPLES + 0.5 - frame.width / 2 + RIGHT[sample % SAMPLES]
        y = row + 0.5 - frame.height / 2 + DOWN[sample % SAMPLES]
        near = _nearness_if_solid(frame.patches[owner], edges, x, y, mesh)
        if nearest > near > nearness[row, sample]:
            nearness[row, sample], owners[row, sample] = near, owner


@inlined
def _nearness_if_solid(patch: Row, edges: Triple, x: float, y: float, mesh: Mesh) -> float:
    """0 outside the triangle, and in a hole of its texture."""
    for a, b, c in edges:
        if a * x + b * y + c < 0:
            return 0.0
    place = place_in(patch, float32(x), float32(y))
    texel = nearest_texel(mesh.texels, mesh.textures[patch.texture], place)
    return float(place.near) if texel >> 24 >= 128 else 0.0
