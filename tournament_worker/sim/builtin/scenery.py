"""What never moves: the ground, the walls round it and the sky."""

import functools
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.sim.builtin.baked import baked_ground, baked_layout
from tournament_worker.sim.builtin.ground import Ground
from tournament_worker.sim.builtin.road_paint import paint_ground
from tournament_worker.spec.looks import Palette
from tournament_worker.track.geometry import WALL_HEIGHT_M, WALL_MARGIN_M, Track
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
        """With the walls moved out, for a camera that would otherwise stand behind one."""
        box = self.walls.box + by_m * np.array([-1, -1, 1, 1])
        return Scenery(self.ground, self.walls._replace(box=box))


@functools.lru_cache(maxsize=4)
def scenery_of(track: Track, palette: Palette) -> Scenery:
    if isinstance(track, WorldTrack):
        return Scenery(baked_ground(track.folder), walls_of(track, palette))
    return Scenery(paint_ground(track, palette), walls_of(track, palette))


def walls_of(track: Track, palette: Palette) -> Walls:
    if isinstance(track, WorldTrack):
        baked = baked_layout(track.folder)
        box, colours, sky = (np.array(baked[key], np.float64) for key in ("box", "colours", "sky"))
        return Walls(box, baked["height_m"], colours, sky)
    return Walls(
        box=np.array(track.bounds) + WALL_MARGIN_M * np.array([-1, -1, 1, 1]),
        height_m=WALL_HEIGHT_M,
        colours=np.outer(_WALL_LIGHT, palette.walls),
        sky=np.array(palette.sky, np.float64),
    )
