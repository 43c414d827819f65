"""What never moves: a world's own mesh, or a painted ground inside four walls."""

import functools
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.sim.builtin.floor_paint import paint_floor
from tournament_worker.sim.builtin.ground import Ground
from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.sim.builtin.wall_mesh import wall_mesh
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import WALL_HEIGHT_M, Track
from tournament_worker.track.walled import WalledTrack
from tournament_worker.track.world.asset import WorldTrack
from tournament_worker.track.world.faces import Mesh, empty_mesh

_WALL_LIGHT = np.array([0.42, 0.5, 1.0, 0.92])
"""In DeepRacer's frames the walls that face the sun are about twice as bright as the others."""
_HALL_MARGIN_M = 5.0
_HALL_HEIGHT_M = 3.0
"""The room round a track that has walls of its own."""


class Walls(NamedTuple):
    box: Floats
    """The least x and y, then the greatest."""
    height_m: float
    colours: Floats
    """(4, 3) RGB, in the order of `box`."""
    sky: Floats


class Backdrop(NamedTuple):
    ground: Ground
    walls: Walls


class Scenery(NamedTuple):
    """A world is a mesh without a backdrop. Any other track is a backdrop and a mesh of its own
    walls, which is empty if it has none.
    """

    backdrop: Backdrop | None
    mesh: Mesh
    world: WorldTrack | None = None

    def widened(self, by_m: float) -> "Scenery":
        """A copy with the walls moved out, for a camera that would otherwise stand behind one."""
        if self.backdrop is None:  # A world's walls show from one side only.
            return self
        ground, walls = self.backdrop
        box = walls.box + by_m * np.array([-1, -1, 1, 1])
        return self._replace(backdrop=Backdrop(ground, walls._replace(box=box)))


@functools.lru_cache(maxsize=4)
def scenery_of(track: Track, palette: Palette) -> Scenery:
    if isinstance(track, WorldTrack):
        return Scenery(None, track.mesh, track.forward)
    if isinstance(track, WalledTrack):
        hall = walls_of(track, palette)._replace(height_m=_HALL_HEIGHT_M)
        backdrop = Backdrop(paint_floor(track.floor, palette), hall)
        return Scenery(backdrop, wall_mesh(track, palette)).widened(_HALL_MARGIN_M)
    return Scenery(Backdrop(paint_ground(track, palette), walls_of(track, palette)), empty_mesh())


def walls_of(track: Track, palette: Palette) -> Walls:
    colours, sky = np.outer(_WALL_LIGHT, palette.walls), np.array(palette.sky, np.float64)
    return Walls(track.wall_box, WALL_HEIGHT_M, colours, sky)
