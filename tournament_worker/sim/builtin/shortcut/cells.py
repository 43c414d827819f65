"""The squares, on the road and beside it, in which a camera may take the shortcut."""

import math
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from tournament_worker.base.arrays import Floats, Ints
from tournament_worker.base.compiled import inlined
from tournament_worker.track.geometry import ALONG, Track

CELL_M = 0.4
OFF_CENTRE_M = CELL_M / math.sqrt(2)
"""No point of a cell is further from its centre."""
OUTSIDE = -1
_BESIDE_M = 0.45


class Cells(NamedTuple):
    least_x: float
    least_y: float
    numbers: NDArray[np.int32]
    """By row and column: a cell's index, or `OUTSIDE`."""
    centres: Floats

    def tiles_within(
        self, reach_m: float, tile_m: float
    ) -> tuple[tuple[float, float], list[tuple[int, int]]]:
        """The least corner of a grid of tiles, and the (row, column) of those near some cell."""
        least, near = _grid_near(self.centres, reach_m + OFF_CENTRE_M + tile_m * 0.71, tile_m)
        return least, [(row, column) for row, column in near.tolist()]


def cells_along(track: Track) -> Cells:
    along_m = np.arange(0, track.length_m, CELL_M / 2)
    points = np.column_stack(
        [np.interp(along_m, track.ribbon[:, ALONG], x) for x in track.centre.T]
    )
    least, near = _grid_near(points, float(np.median(track.widths_m)) / 2 + _BESIDE_M, CELL_M)
    numbers = np.full(near.max(axis=0) + 1, OUTSIDE, np.int32)
    numbers[*near.T] = range(len(near))
    return Cells(*least, numbers, least + (near[:, ::-1] + 0.5) * CELL_M)


@inlined
def cell_at(cells: Cells, x: float, y: float) -> int:
    row, column = (y - cells.least_y) / CELL_M, (x - cells.least_x) / CELL_M
    if 0 <= row < cells.numbers.shape[0] and 0 <= column < cells.numbers.shape[1]:
        return int(cells.numbers[int(row), int(column)])
    return OUTSIDE


def _grid_near(points: Floats, reach_m: float, side_m: float) -> tuple[tuple[float, float], Ints]:
    """A grid's least corner, and the (row, column) of each square whose centre is within reach."""
    x, y = (np.floor((points.min(axis=0) - reach_m) / side_m) * side_m).tolist()
    columns, rows = np.ceil((points.max(axis=0) + reach_m - (x, y)) / side_m).astype(int)
    places = np.indices((rows, columns)).reshape(2, -1).T
    distances_m, _ = scipy.spatial.KDTree(points).query((x, y) + (places[:, ::-1] + 0.5) * side_m)
    return (x, y), places[distances_m <= reach_m]
