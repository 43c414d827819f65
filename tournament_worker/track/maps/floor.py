"""The ground that a car can reach on a map, as a polygon along the cells' edges.

Each corner is cut from the middle of one edge to the middle of the next. A slanting wall is then
smooth, as the real one was, and has no staircase for a passing car to catch on.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage

from tournament_worker.base.arrays import Bools, Floats
from tournament_worker.base.errors import InputError
from tournament_worker.track.maps.grid import Grid, values_at

MAX_CORNERS = 200_000


def reachable_cells(grid: Grid, centre: Floats) -> Bools:
    """The region between walls that holds most of a line. A shared corner connects nothing."""
    regions = ndimage.label(~grid.walls)[0]
    visits = np.bincount(values_at(regions, grid.places(centre)).astype(np.int64), minlength=2)
    return np.asarray(regions == 1 + visits[1:].argmax())


def floor_of(grid: Grid, cells: Bools, source: str) -> shapely.Polygon:
    """The outline of one connected region. It is empty if there are no cells."""
    padded = np.pad(cells, 1).astype(np.int8)
    edges = np.concatenate([_level_edges(padded), _level_edges(padded.T)[..., ::-1]])
    if len(edges) > MAX_CORNERS:
        raise InputError(
            f"{source}: the walls round the track have {len(edges):,} corners, and the limit is "
            f"{MAX_CORNERS:,}. Clean the specks from the image."
        )
    inwards = np.sign(edges[:, ::-1] - edges) / 2
    straights = (edges + inwards)[np.abs(np.diff(edges, axis=1)).sum(axis=(1, 2)) > 1]
    lines = shapely.linestrings(np.concatenate([straights, *_corner_cuts(padded)]))
    faces = shapely.get_parts(shapely.polygonize(lines))
    # The other faces fill the floor's holes, so their outlines enclose less.
    floor = max(faces, key=lambda face: face.envelope.area, default=shapely.Polygon())
    plain = shapely.simplify(shapely.normalize(floor), 0, preserve_topology=False)
    return shapely.transform(shapely.normalize(plain), grid.points)


def _corner_cuts(padded: NDArray[np.int8]) -> Iterator[Floats]:
    """(n, 2, 2) for each of four directions. Wall cells that share only a corner stay joined."""
    before, after = slice(None, -1), slice(1, None)
    sides = (before, after, -0.5), (after, before, 0.5)
    for (rows, other_rows, down), (columns, other_columns, right) in itertools.product(
        sides, sides
    ):
        cell, opposite = padded[rows, columns], padded[other_rows, other_columns]
        juts = (cell != padded[rows, other_columns]) & (cell != padded[other_rows, columns])
        corners = np.argwhere(juts & ((cell | opposite) == 1))[:, None, ::-1]
        yield corners + np.array([[right, 0], [0, down]])


def _level_edges(padded: NDArray[np.int8]) -> Floats:
    """(n, 2, 2): the ends of each longest stretch along a row with the floor on one side."""
    sides = np.diff(padded, axis=0)
    changes = sides[:, 1:] != sides[:, :-1]
    starts = np.argwhere(changes & (sides[:, 1:] != 0))
    ends = np.argwhere(changes & (sides[:, :-1] != 0))
    return np.stack([starts, ends], axis=1)[..., ::-1].astype(np.float64)
