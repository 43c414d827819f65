"""What never moves: the ground, the walls round it and the sky."""

import functools
from typing import NamedTuple

import numpy as np

from tournament_worker.arrays import Floats
from tournament_worker.sim.builtin.ground import Ground
from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import WALL_HEIGHT_M, WALL_MARGIN_M, Track

_WALL_LIGHT = np.array([0.42, 0.5, 1.0, 0.92])
"""In DeepRacer's frames the walls that face the sun are about twice as bright as the others."""


class Walls(NamedTuple):
    box: Floats
    """The least x and y, then the greatest."""
    height_m: float
    colours: Floats
    """(4, 3) RGB, in the order of `box`."""
    sky: Floats


class Scenery(NamedTuple):
    ground: Ground
    walls: Walls

    def widened(self, by_m: float) -> "Scenery":
        """With the walls moved out, for a camera that would otherwise stand behind one."""
        box = self.walls.box + by_m * np.array([-1, -1, 1, 1])
        return Scenery(self.ground, self.walls._replace(box=box))


@functools.lru_cache(maxsize=4)
def scenery_of(track: Track, palette: Palette) -> Scenery:
    walls = Walls(
        box=np.array(track.bounds) + WALL_MARGIN_M * np.array([-1, -1, 1, 1]),
        height_m=WALL_HEIGHT_M,
        colours=np.outer(_WALL_LIGHT, palette.walls),
        sky=np.array(palette.sky, np.float64),
    )
    return Scenery(paint_ground(track, palette), walls)
