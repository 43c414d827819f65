"""Races heats in the test's own process."""

import contextlib

import numpy as np

from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.race.batch import Batch, world_spec_of
from tournament_worker.race.heat import Heat
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.order import HeatOrder
from tournament_worker.sim.builtin.simulator import BuiltinSimulator
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.race import Race
from tournament_worker.track.library import resolve_track
from tournament_worker.track.projection import pose_at

EXACT = Conditions(start_along_m=0, start_across_m=0, start_yaw_deg=0, command_jitter_s=0)


def entrant(model, name=None, **options):
    entry = EntrantSpec(model=str(model), name=name, options=options)
    return resolve_entrants([entry], ".", allow_code=True)[0]


def pace_car(speed=1.0):
    return entrant("builtin:centerline", f"pace {speed}", speed=speed)


def order_of(*entrants, track="oval", seed=1, conditions=None, **race):
    return HeatOrder(
        id=f"heat-{seed}",
        seed=seed,
        track=resolve_track(str(track), ".", None),
        entrants=entrants,
        race=Race(**{"laps": 1, **race}),
        conditions=conditions or Conditions(),
    )


def race(*orders, arenas=None, known=None):
    """The finished heats, in the order given. With `known`, they share their repeated steps."""
    waiting = list(orders)

    def take(count):
        return [waiting.pop(0) for _ in range(min(count, len(waiting)))]

    with contextlib.closing(HeatRunner(known)) as runner:
        heats = {h.record.order.id: h for h in runner.race(take(arenas or len(orders)), take)}
    return [heats[order.id] for order in orders]


def batch_of(order, simulator=None):
    """One arena, on the grid of the order's first trial."""
    world_spec = world_spec_of(order)
    batch = Batch(world_spec, order.race, simulator or BuiltinSimulator(world_spec, 1), 1)
    batch.begin(0, Heat(order).trial(0))
    return batch


class Puppets:
    """Puts the cars where a test says, so that the referee can be shown any situation."""

    def __init__(self, cars=1, **settings):
        names = [entrant("builtin:straight", f"car {slot}") for slot in range(cars)]
        self.order = order_of(*names, conditions=EXACT, **settings)
        self._poses = []
        self.batch = batch_of(self.order, simulator=self)
        self.track = self.batch.track

    def begin(self, arena, bodies, conditions, seed):
        pass

    def step(self, bodies, controls):
        for slot, pose in enumerate(self._poses):
            if controls["driving"][0, slot]:
                bodies[["x", "y", "yaw"]][0, slot] = pose

    def at(self, along_m, across=0.0):
        return pose_at(self.track.ribbon, float(along_m), float(across))

    def put(self, *poses):
        """One step. Returns the cars' rows."""
        self._poses = poses
        cars = self.batch.cars
        self.batch.step(np.ones((1, cars, 2)), np.full((1, cars), -1))
        return self.batch.rows[0].copy()

    def drive(self, *stretches, across=(0.0,), steps=None):
        """Each car from one distance to another, in equal steps."""
        steps = steps or int(max(abs(end - start) for start, end in stretches) / 0.1) + 1
        for share in np.arange(1, steps + 1) / steps:
            places = [start + share * (end - start) for start, end in stretches]
            rows = self.put(*map(self.at, places, across))
        return rows

    def record(self):
        while self.batch.racing[0]:
            self.put()
        heat = Heat(self.order)
        heat.add(self.batch.result(0))
        return heat.finish().record
