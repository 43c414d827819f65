"""A track between walls that cars can hit: a ROS map, or a road that is walled at its borders."""

import functools

import numpy as np
import shapely

from tournament_worker.base.arrays import Floats
from tournament_worker.track.geometry import LEFT_X, RIGHT_X, Track

BARRIER_HEIGHT_M = 0.33
"""As pictures show the walls. A lidar meets them at any height."""
_RUN_OFF_M = 5.0
"""An open road goes on this far beyond each end, so that cars can line up and stop."""
_SLIVER_M = 1e-4


class WalledTrack(Track):
    """`floor` is all the ground that a car can reach. Its outline is the walls."""

    def __init__(self, waypoints: Floats, name: str, floor: shapely.Polygon) -> None:
        self.floor = shapely.geometry.polygon.orient(floor, sign=-1)
        super().__init__(waypoints, name)
        self.outlines: list[Floats] = [
            np.array(ring.coords) for ring in (self.floor.exterior, *self.floor.interiors)
        ]
        """Closed lines with the floor on their right: the outer wall, then each island."""

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Of the whole floor."""
        x0, y0, x1, y1 = self.floor.bounds
        return x0, y0, x1, y1

    def reversed(self) -> "WalledTrack":
        return WalledTrack(self.waypoints[::-1], self.name, self.floor)

    @functools.cached_property
    def barriers(self) -> Floats:
        from tournament_worker.track.barriers import bundled  # It needs Numba.

        return bundled(self.outlines)

    def contains(self, x: float, y: float) -> bool:
        return bool(shapely.contains_xy(self.floor, x, y))

    def walls(self, up_m: float) -> Floats:
        return np.vstack([np.hstack([line[:-1], line[1:]]) for line in self.outlines])

    def cast_rays(self, poses: Floats, directions: Floats, up_m: float, reach_m: float) -> Floats:
        from tournament_worker.track.barriers import cast_fan

        return cast_fan(self.barriers, poses, directions, reach_m)


@functools.lru_cache(maxsize=128)
def walled_at_borders(track: Track) -> WalledTrack:
    """The track itself if it has walls, and else its road with a wall along each border."""
    if isinstance(track, WalledTrack):
        return track
    return WalledTrack(track.waypoints, track.name, floor_between_borders(track))


def floor_between_borders(track: Track) -> shapely.Polygon:
    """The road's surface. Where a border folds over itself in a tight turn, the fold is road."""
    rungs = track.ribbon[:, LEFT_X : RIGHT_X + 2].reshape(-1, 2, 2)
    if not track.closed:
        ends = [track.centre[0] - track.centre[1], track.centre[-1] - track.centre[-2]]
        back, on = (_RUN_OFF_M * end / np.hypot(*end) for end in ends)
        rungs = np.concatenate([[rungs[0] + back], rungs, [rungs[-1] + on]])
    corners = np.concatenate([rungs[:-1], rungs[1:]], axis=1)
    pieces = shapely.convex_hull(shapely.multipoints(corners))
    road = shapely.union_all(shapely.buffer(pieces, _SLIVER_M, join_style="bevel"))
    return shapely.simplify(road, 10 * _SLIVER_M)
