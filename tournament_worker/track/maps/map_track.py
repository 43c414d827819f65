"""A walled track whose walls are a map's occupied cells."""

import shapely

from tournament_worker.base.arrays import Floats
from tournament_worker.track.walled import WalledTrack


class MapTrack(WalledTrack):
    def __init__(self, waypoints: Floats, name: str, floor: shapely.Polygon, cell_m: float) -> None:
        super().__init__(waypoints, name, floor)
        self.cell_m = cell_m

    def reversed(self) -> "MapTrack":
        return MapTrack(self.waypoints[::-1], self.name, self.floor, self.cell_m)

    def cast_rays(self, poses: Floats, directions: Floats, up_m: float, reach_m: float) -> Floats:
        """A cell is occupied because beams end within it: on average, half a cell deep."""
        return super().cast_rays(poses, directions, up_m, reach_m) + self.cell_m / 2
