"""The `rays` sensor. It is plain geometry, so both simulators read it here."""

import numpy as np

from tournament_worker.base.arrays import Ints, Table
from tournament_worker.sim.builtin.lidar import ranges_to_bodies, ranges_to_walls
from tournament_worker.sim.effects import SensorEffects
from tournament_worker.sim.history import History
from tournament_worker.sim.protocol import Kind, WorldSpec
from tournament_worker.sim.shapes import sizes_m
from tournament_worker.track.walled import walled_at_borders
from tournament_worker.vehicles.sensors import RAY_SENSOR, RAYS


class RayCaster:
    def __init__(self, world_spec: WorldSpec, history: History, effects: SensorEffects) -> None:
        self._world, self._history, self._effects = world_spec, history, effects
        self._halves = sizes_m(world_spec)[:, :2] / 2
        kinds = np.array(world_spec.kinds)
        is_car = (kinds == Kind.BOT) | ((kinds == Kind.CAR) & (world_spec.contact != "none"))
        self._groups = (is_car, kinds == Kind.BOX)

    def read(self, bodies: Table, arenas: Ints, slots: Ints) -> Table:
        """(n, tags, rays). A ray has its range under the tag that it met, and else its reach."""
        road = walled_at_borders(self._world.track)
        by_tag = [ranges_to_walls(RAY_SENSOR, road, bodies, arenas, slots)]
        for is_member in self._groups:
            group = bodies.copy()
            group["shown"] &= is_member
            by_tag.append(ranges_to_bodies(RAY_SENSOR, self._halves, group, arenas, slots))
        exact_m, scans = np.stack(by_tag, axis=1), self._history.scans(RAY_SENSOR)
        met_m = self._effects.on_ranges(RAYS, RAY_SENSOR, exact_m.min(axis=1), scans, arenas, slots)
        is_met = exact_m.argmin(axis=1)[:, None] == np.arange(len(by_tag))[:, None]
        return np.where(is_met, met_m[:, None], np.float32(RAY_SENSOR.max_m))
