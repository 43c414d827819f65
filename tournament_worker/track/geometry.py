"""A track as a ribbon: a centre line between two borders, measured by distance along it."""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Ints

WALL_MARGIN_M = 1.0
WALL_HEIGHT_M = 1.0

# Columns of `Track.ribbon`.
X, Y, LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, ALONG = range(7)


def distinct_rows(table: Floats) -> Ints:
    """The indices of the rows whose centre point differs from that of the row before."""
    return np.flatnonzero(np.r_[True, np.hypot(*np.diff(table[:, :2], axis=0).T) > 1e-9])


def distances_along(line: Floats) -> Floats:
    """From a line's first point to each of its points."""
    return np.asarray(np.r_[0.0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))])


class Track:
    """Built from DeepRacer's N x 6 waypoints: centre, inner and outer border, in driving order.

    The loop is closed when the last row repeats the first. Rows that repeat the centre point
    before them are dropped, as DeepRacer does.
    """

    def __init__(self, waypoints: Floats, name: str = "track") -> None:
        rows = np.array(waypoints[distinct_rows(waypoints)], np.float64)
        self.closed = math.dist(waypoints[0, :2], waypoints[-1, :2]) <= 1e-9
        if self.closed:
            rows[-1] = rows[0]
        self.name = name
        self.waypoints: Floats = rows
        self.centre: Floats = np.ascontiguousarray(rows[:, :2])

        steps = np.diff(self.centre, axis=0)
        along = distances_along(self.centre)
        self.length_m = float(along[-1])
        inward = (rows[:, 2:4] - rows[:, 4:6])[:-1]
        self.inner_is_left = bool(
            np.sum(steps[:, 0] * inward[:, 1] - steps[:, 1] * inward[:, 0]) > 0
        )
        borders = rows[:, [2, 3, 4, 5] if self.inner_is_left else [4, 5, 2, 3]]
        self.ribbon: Floats = np.ascontiguousarray(np.column_stack([self.centre, borders, along]))
        """The track as compiled code reads it: see the column names above."""
        self.wall_box: Floats = self.bounds + WALL_MARGIN_M * np.array([-1, -1, 1, 1])
        """The least x and y, then the greatest, of the four walls round the road."""
        ends = np.array([[0, 1, 0, 3], [0, 3, 2, 3], [2, 3, 2, 1], [2, 1, 0, 1]])
        self._four_walls: Floats = self.wall_box[ends]

    @property
    def barriers(self) -> Floats:
        """The walls that cars can hit, as `track.barriers` reads them. A plain track has none."""
        return np.empty((0, 0))

    @property
    def widths_m(self) -> Floats:
        return np.asarray(np.hypot(*(self.waypoints[:, 2:4] - self.waypoints[:, 4:6]).T))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The least x and y, then the greatest, of the road."""
        points = self.waypoints.reshape(-1, 2)
        (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        return x0, y0, x1, y1

    def thinned_ribbon(self, most: int) -> Floats:
        """At most this many rows of `ribbon`, evenly picked, with the first and the last."""
        kept: Ints = np.unique(np.linspace(0, len(self.ribbon) - 1, most).round().astype(int))
        return self.ribbon[kept]

    def contains(self, x: float, y: float) -> bool:
        """Whether a point is inside the walls."""
        x0, y0, x1, y1 = self.wall_box.tolist()
        return bool(x0 <= x <= x1 and y0 <= y <= y1)

    def walls(self, up_m: float) -> Floats:
        """(n, 4): the ends of each wall at a height. A wall shows only on its right-hand side."""
        return self._four_walls

    def cast_rays(self, poses: Floats, directions: Floats, up_m: float, reach_m: float) -> Floats:
        """(n, rays) distances to the walls, from n poses along unit vectors in their frames.

        The vectors are evenly spread, anticlockwise. A ray that meets none within `reach_m` may
        be infinite.
        """
        from tournament_worker.track.walls import cast_rays  # It needs Numba.

        return cast_rays(self.walls(up_m), poses, directions, reach_m)

    def lane(self, name: str) -> float:
        """A lane's place across the road, from -1 at the right border to 1 at the left."""
        return 0.5 if (name == "inner") == self.inner_is_left else -0.5
