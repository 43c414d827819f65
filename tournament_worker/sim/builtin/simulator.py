"""The built-in simulator: fitted car dynamics, a software camera and a ray-cast lidar."""

import functools
from typing import cast

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels, Table
from tournament_worker.sim.builtin.camera import Photographer
from tournament_worker.sim.builtin.dynamics import Fleet
from tournament_worker.sim.builtin.lidar import scan
from tournament_worker.sim.builtin.rendering import poses_in_view
from tournament_worker.sim.builtin.scenery import scenery_of
from tournament_worker.sim.builtin.solids import Solids, solids_of
from tournament_worker.sim.effects import SensorEffects
from tournament_worker.sim.history import History
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.sim.rays import RayCaster
from tournament_worker.sim.shapes import sizes_m
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.vehicles.sensors import Camera, Lidar, Rays


class BuiltinSimulator:
    def __init__(self, world_spec: WorldSpec, arenas: int) -> None:
        self._world = world_spec
        barriers = world_spec.track.barriers if world_spec.contact == "physical" else None
        self._fleet = Fleet(world_spec.vehicle, arenas * world_spec.cars, barriers)
        self._effects = SensorEffects(arenas)
        self._history = History(world_spec, arenas)
        self._rays = RayCaster(world_spec, self._history, self._effects)
        self._half_sizes = sizes_m(world_spec)[:, :2] / 2
        vehicle = world_spec.vehicle
        self._devices = {name: list(vehicle.devices(name).values()) for name in vehicle.sensors}

    def begin(self, arena: int, bodies: Table, conditions: DrawnConditions, seed: int) -> None:
        self._effects.begin(arena, conditions, seed)
        self._history.begin(arena, bodies)
        for car in range(arena * self._world.cars, (arena + 1) * self._world.cars):
            self._fleet.reset(car, conditions.grip, conditions.mass, conditions.motor)

    def step(self, bodies: Table, controls: Table) -> None:
        self._fleet.step(bodies, controls)
        self._effects.step()
        self._history.step(bodies, controls)

    def sense(self, sensor: str, bodies: Table, arenas: Ints, slots: Ints) -> Table:
        first, *others = self._devices[sensor]
        if isinstance(first, Rays):
            return self._rays.read(bodies, arenas, slots)
        bodies, scenes = self._scenes(self._history.seen_by(first, bodies), arenas, slots)
        if isinstance(first, Lidar):
            ranges = scan(first, self._world.track, self._half_sizes, bodies, scenes, slots)
            scans = self._history.scans(first)
            return self._effects.on_ranges(sensor, first, ranges, scans, arenas, slots)
        pictures = self._look(first, bodies, scenes, slots)
        for eye in cast(list[Camera], others):
            pictures = np.stack([pictures, self._look(eye, bodies, scenes, slots)], axis=1)
        return self._effects.on_pictures(sensor, pictures, arenas, slots)

    def sight(self, sensor: str, bodies: Table, arenas: Ints, slots: Ints) -> Floats:
        """A row for each car. Where two rows are the same, so is what `sense` gives.

        A camera's row costs far less than its picture, and leaves out all that is not in view.
        """
        eyes = self._devices[sensor]
        if not isinstance(eyes[0], Camera):
            return self.sense(sensor, bodies, arenas, slots).reshape(len(arenas), -1).astype(float)
        bodies, scenes = self._scenes(self._history.seen_by(eyes[0], bodies), arenas, slots)
        rows = [self._effects.looks(arenas, slots)]
        for eye in cast(list[Camera], eyes):
            mounts, hidden = _viewpoints(eye, bodies, scenes, slots)
            rows += [mounts, poses_in_view(eye, mounts, self._solids, bodies, scenes, hidden)]
        return np.hstack(rows)

    def velocities(self, arena: int) -> Floats:
        return self._fleet.velocities().reshape(-1, self._world.cars, 2)[arena, ...]

    def close(self) -> None:
        """There is nothing to release."""

    def _scenes(self, bodies: Table, arenas: Ints, slots: Ints) -> tuple[Table, Ints]:
        """Rows of bodies, and the row that each car sees. Without contact it sees no other car."""
        if self._world.contact != "none":
            return bodies, arenas
        own, cars = bodies[arenas], self._world.cars
        own["shown"][:, :cars] &= np.arange(cars) == slots[:, None]
        return own, np.arange(len(arenas))

    def _look(self, camera: Camera, bodies: Table, arenas: Ints, slots: Ints) -> Pixels:
        mounts, hidden = _viewpoints(camera, bodies, arenas, slots)
        return self._photographer.take(camera, mounts, bodies, arenas, hidden)

    @functools.cached_property
    def _solids(self) -> Solids:
        return solids_of(self._world)

    @functools.cached_property
    def _photographer(self) -> Photographer:
        return Photographer(scenery_of(self._world.track, self._world.palette), self._solids)


def _viewpoints(camera: Camera, bodies: Table, arenas: Ints, slots: Ints) -> tuple[Floats, Ints]:
    """Each car's x, y and yaw, and the body that its camera does not show."""
    cars = bodies[arenas, slots]
    mounts = np.column_stack([cars["x"], cars["y"], cars["yaw"]])
    return mounts, np.full_like(slots, -1) if camera.sees_own_car else slots
