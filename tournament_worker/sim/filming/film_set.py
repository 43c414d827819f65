"""All that a film's camera sees beside the scenery, as props that are posed for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.sim.filming.car_model import car, wheel
from tournament_worker.sim.filming.trackside import kerbs, start_line, trees
from tournament_worker.sim.protocol import BODY, Kind, WorldSpec
from tournament_worker.sim.shapes import BOX_COLOUR, Surface, surfaces_of
from tournament_worker.spec.looks import Colour
from tournament_worker.track.walled import WalledTrack
from tournament_worker.track.world.asset import WorldTrack

_BOT: Colour = (205, 208, 214)
"""Paler than any colour that an entrant is given."""


@dataclass(frozen=True)
class FilmSet:
    world_spec: WorldSpec
    car_colours: tuple[Colour, ...]
    start_m: float
    """Where the start line is, along the track."""

    @property
    def is_painted(self) -> bool:
        """Whether the track is drawn from its waypoints alone, without walls or a world."""
        return not isinstance(self.world_spec.track, WalledTrack | WorldTrack)

    def colour(self, body: int) -> Colour:
        if body < self.world_spec.cars:
            return self.car_colours[body]
        return BOX_COLOUR if self.world_spec.kinds[body] == Kind.BOX else _BOT

    def props(self, landscaped: bool) -> list[Sequence[Surface]]:
        """Each body, then each car's two front wheels, then what stands by the track."""
        world_spec, track = self.world_spec, self.world_spec.track
        size = world_spec.vehicle.body
        bodies = [
            surfaces_of(world_spec, body)
            if kind == Kind.BOX
            else car(size, self.colour(body), steers=kind == Kind.CAR)
            for body, kind in enumerate(world_spec.kinds)
        ]
        trackside = start_line(track, self.start_m)
        if landscaped and self.is_painted:
            trackside += kerbs(track) + trees(track)
        return [*bodies, *[wheel(size)] * (2 * world_spec.cars), trackside]

    def poses(self, bodies: Table, steering_rad: Floats) -> Table:
        """By frame: a `BODY` for each prop, from one for each body and each car's steering."""
        cars = bodies[:, : self.world_spec.cars]
        wheels = cars.repeat(2, axis=1)
        ahead, left = np.tile(self.world_spec.vehicle.body.wheels[:2], (cars.shape[1], 1)).T
        cos, sin = np.cos(wheels["yaw"]), np.sin(wheels["yaw"])
        wheels["x"] += ahead * cos - left * sin
        wheels["y"] += ahead * sin + left * cos
        wheels["yaw"] += steering_rad.repeat(2, axis=1)
        trackside = np.zeros((len(bodies), 1), BODY)
        trackside["shown"] = True
        return np.concatenate([bodies, wheels, trackside], axis=1, dtype=BODY)
