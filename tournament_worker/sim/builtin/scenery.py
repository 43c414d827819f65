"""What never moves: the ground, the walls round it and the sky."""

import functools
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.sim.builtin.baked import baked_ground
from tournament_worker.sim.builtin.ground import Ground
from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import WALL_HEIGHT_M, Track
from tournament_worker.track.world.asset import WorldTrack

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
        """A copy with the walls moved out, for a camera that would otherwise stand behind one."""
        box = self.walls.box + by_m * np.array([-1, -1, 1, 1])
        return Scenery(self.ground, self.walls._replace(box=box))


@functools.lru_cache(maxsize=4)
def scenery_of(track: Track, palette: Palette) -> Scenery:
    if isinstance(track, WorldTrack):
        return Scenery(baked_ground(track), walls_of(track, palette))
    return Scenery(paint_ground(track, palette), walls_of(track, palette))


def walls_of(track: Track, palette: Palette) -> Walls:
    if isinstance(track, WorldTrack):
        colours, sky = (np.array(track.layout[key], np.float64) for key in ("colours", "sky"))
        return Walls(track.wall_box, track.layout["height_m"], colours, sky)
    colours, sky = np.outer(_WALL_LIGHT, palette.walls), np.array(palette.sky, np.float64)
    return Walls(track.wall_box, WALL_HEIGHT_M, colours, sky)
