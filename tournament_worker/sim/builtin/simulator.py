"""The built-in simulator: fitted car dynamics, a software camera and a ray-cast lidar."""

import dataclasses

import numpy as np

from tournament_worker.base.arrays import Ints, Pixels, Table
from tournament_worker.sim.builtin import lidar
from tournament_worker.sim.builtin.camera import photograph
from tournament_worker.sim.builtin.dynamics import Fleet
from tournament_worker.sim.builtin.scenery import scenery_of, walls_of
from tournament_worker.sim.builtin.solids import solids_of
from tournament_worker.sim.effects import SensorEffects
from tournament_worker.sim.profiles import car_profile
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.vehicles.car import CAMERA, STEREO_BASELINE_M, TOPDOWN, Camera
from tournament_worker.vehicles.sensors import Sensor

_EYES = [dataclasses.replace(CAMERA, left_m=side * STEREO_BASELINE_M / 2) for side in (1, -1)]


class BuiltinSimulator:
    def __init__(self, world_spec: WorldSpec, arenas: int) -> None:
        self._world_spec = world_spec
        self._fleet = Fleet(car_profile(world_spec.car), arenas * world_spec.cars)
        self._effects = SensorEffects(arenas)
        self._walls = walls_of(world_spec.track, world_spec.palette)
        self._solids = solids_of(world_spec.kinds)
        self._half_sizes = lidar.half_sizes(world_spec.kinds)

    def begin(self, arena: int, bodies: Table, conditions: DrawnConditions, seed: int) -> None:
        self._effects.begin(arena, conditions, seed)
        for car in range(arena * self._world_spec.cars, (arena + 1) * self._world_spec.cars):
            self._fleet.reset(car)
            self._fleet.set_handling(car, conditions.grip, conditions.mass, conditions.motor)

    def step(self, bodies: Table, controls: Table) -> None:
        self._fleet.step(bodies, controls)
        self._effects.step()

    def sense(self, sensor: Sensor, bodies: Table, arenas: Ints, slots: Ints) -> Table:
        if sensor == "lidar":
            ranges = lidar.scan(self._walls.box, self._half_sizes, bodies, arenas, slots)
            return self._effects.on_ranges(ranges, arenas, slots)
        if sensor == "stereo":
            pictures = np.stack([self._look(eye, bodies, arenas, slots) for eye in _EYES], axis=1)
        else:
            camera = {"camera": CAMERA, "topdown": TOPDOWN}[sensor]
            pictures = self._look(camera, bodies, arenas, slots)
        return self._effects.on_pictures(sensor, pictures, arenas, slots)

    def close(self) -> None:
        """There is nothing to release."""

    def _look(self, camera: Camera, bodies: Table, arenas: Ints, slots: Ints) -> Pixels:
        cars = bodies[arenas, slots]
        mounts = np.column_stack([cars["x"], cars["y"], cars["yaw"]])
        hidden = np.full_like(slots, -1) if camera is TOPDOWN else slots
        scenery = scenery_of(
            self._world_spec.track, self._world_spec.palette
        )  # Painted on first use.
        return photograph(camera, mounts, scenery, self._solids, bodies, arenas, hidden)
