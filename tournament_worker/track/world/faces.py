"""Lit and textured triangles, as the built-in camera reads them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Bools, Floats, Ints, Table

FACE = np.dtype(
    [
        ("corners", "f4", (3, 3)),  # Anticlockwise, seen from the only side that shows.
        ("plane", "f4", (4,)),  # Its unit normal, then that normal's product with a corner.
        ("uvs", "f4", (3, 2)),
        ("shades", "f4", (3,)),  # By corner. A point shows (texel * gain + base) * shade.
        ("gain", "f4", (3,)),
        ("base", "f4", (3,)),
        ("texture", "i4"),
        ("mean", "u4"),  # Its mean texel, which will do for any other...
        ("plain_texels", "f4"),  # ...where a pixel holds at least this many.
        ("finish", "i4"),
        ("lead", "f4"),  # A factor on its nearness, so that the later of two in one plane shows.
    ]
)
WHITE = 0
"""Every mesh's first texture."""

MOST_FACES = 1_000_000
MOST_LEVELS = 12
TEXTURE = np.dtype(
    [
        ("width_bits", "i4"),  # Each side is a power of two, and halves from level to level.
        ("height_bits", "i4"),
        ("has_holes", "i4"),
        ("starts", "i4", (MOST_LEVELS,)),
    ]
)

CLUSTER = 16
BEARINGS, SLOPES = 48, 24


class Finish(IntEnum):
    STANDING = 0
    MATTE = 1
    GLOSSY = 2
    SKY = 3


class Mesh(NamedTuple):
    faces: Table
    spheres: Floats
    """The centre and radius round each `CLUSTER` faces, so that most can be passed over."""
    textures: Table
    texels: NDArray[np.uint32]
    """Every level of every texture, each with its first row and column repeated at the end."""
    glance: NDArray[np.float32]
    """A gain and a base for the ground's grey levels. They are indexed by matte or glossy, by the
    sine of a ray's slope in `SLOPES` steps, and by its bearing in `BEARINGS` steps."""


def empty_mesh() -> Mesh:
    white, no_glance = np.full(4, ~np.uint32()), np.empty((0, 0, 0, 0), np.float32)
    return Mesh(np.empty(0, FACE), np.empty((0, 4)), np.zeros(1, TEXTURE), white, no_glance)


def faces_at(corners: Floats) -> Table:
    """Black faces with (n, 3, 3) corners."""
    faces = np.zeros(len(corners), FACE)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    faces["plane"] = np.column_stack([normals, (normals * corners[:, 0]).sum(axis=1)])
    faces["corners"], faces["shades"], faces["lead"] = corners, 1, 1
    faces["mean"] = 0xFFFFFF
    return faces


def halved(points: Floats) -> Floats:
    """Split triangles across their longest side. Each corner is x, y, z and any further values."""
    turn = (side_lengths(points).argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(points, turn[..., None], axis=1).swapaxes(0, 1)
    return np.stack([a, (a + b) / 2, c, (a + b) / 2, b, c], axis=1).reshape(-1, *points.shape[1:])


def side_lengths(points: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points[..., :3] - np.roll(points[..., :3], -1, 1), axis=2))


def clustered(faces: Table) -> tuple[Table, Floats]:
    """The faces, ordered so that neighbours share a cluster, and each cluster's sphere."""
    corners = faces["corners"].astype(np.float64)
    order = _by_nearness(np.hstack([corners.min(axis=1), corners.max(axis=1)]))
    points, firsts = corners[order].reshape(-1, 3), np.arange(0, 3 * len(faces), 3 * CLUSTER)
    low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
    return faces[order], np.column_stack([(low + high) / 2, np.linalg.norm(high - low, axis=1) / 2])


def part_of(mesh: Mesh, chosen: Bools) -> Mesh:
    faces, spheres = clustered(mesh.faces[chosen])
    return mesh._replace(faces=faces, spheres=spheres)


def heights_at(mesh: Mesh, x: float, y: float) -> Floats:
    """The z of every face that is seen from above at a point."""
    near = np.hypot(*(mesh.spheres[:, :2] - (x, y)).T) <= mesh.spheres[:, 3]
    faces = mesh.faces[near.repeat(CLUSTER)[: len(mesh.faces)]]
    corners = faces["corners"][..., :2] - np.array([x, y])
    following = np.roll(corners, -1, axis=1)
    turns = corners[..., 0] * following[..., 1] - corners[..., 1] * following[..., 0]
    a, b, c, d = faces["plane"][(turns >= 0).all(axis=1) & (faces["plane"][:, 2] > 1e-3)].T
    return np.asarray((d - a * x - b * y) / c, np.float64)


def _by_nearness(boxes: Floats) -> Ints:
    if len(boxes) <= CLUSTER:
        return np.arange(len(boxes))
    order = np.argsort(boxes[:, np.ptp(boxes, axis=0).argmax()], kind="stable")
    halves = np.split(order, [-(-len(boxes) // (2 * CLUSTER)) * CLUSTER])
    return np.concatenate([half[_by_nearness(boxes[half])] for half in halves])
