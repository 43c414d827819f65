"""A map's cells, and where they lie."""

import math
from dataclasses import dataclass

import numpy as np

from tournament_worker.base.arrays import Bools, Floats, Ints
from tournament_worker.base.errors import InputError

MAX_IMAGE_CORNERS = 1_000_000


@dataclass(frozen=True)
class Grid:
    """Row 0 is the bottom of the image. A cell that is neither a wall nor free is unknown.

    A *place* is a column and a row, counted in cells from the lower-left corner of the image.
    """

    walls: Bools
    free: Bools
    cell_m: float
    origin: tuple[float, float, float]

    def points(self, places: Floats) -> Floats:
        """In metres in the map's frame, rounded so that every processor gives the same."""
        turned = _turned(places * self.cell_m, self.origin[2])
        return np.asarray(np.round(turned + self.origin[:2], 6) + 0.0, np.float64)

    def places(self, points: Floats) -> Floats:
        return _turned(points - self.origin[:2], -self.origin[2]) / self.cell_m


def values_at(cells: Bools | Ints | Floats, places: Floats) -> Floats:
    """The value of the cell at each place, and 0 outside the image."""
    inside = np.asarray(((places >= 0) & (places < cells.shape[::-1])).all(axis=1))
    columns, rows = np.where(inside[:, None], places, 0).astype(np.int64).T
    return np.where(inside, cells[rows, columns], 0.0)


def refuse_noise(cells: Bools, source: str) -> None:
    """Count the corners of their outline, which is quick. Tracing it takes far longer."""
    steps = cells[1:] ^ cells[:-1]
    if (corners := np.count_nonzero(steps[:, 1:] ^ steps[:, :-1])) > MAX_IMAGE_CORNERS:
        raise InputError(
            f"{source}: the shapes in the image have {corners:,} corners, and the limit is "
            f"{MAX_IMAGE_CORNERS:,}. Clean the specks from the image, or crop it."
        )


def _turned(vectors: Floats, yaw: float) -> Floats:
    cos, sin = round(math.cos(yaw), 12), round(math.sin(yaw), 12)
    x, y = vectors.T
    return np.column_stack([cos * x - sin * y, sin * x + cos * y])
