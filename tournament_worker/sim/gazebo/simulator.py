"""Gazebo as a one-arena `Simulator`."""

import time

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.sim.effects import SensorEffects
from tournament_worker.sim.gazebo import rigs
from tournament_worker.sim.gazebo.abilities import check_gazebo_can_race
from tournament_worker.sim.gazebo.chassis import iterations
from tournament_worker.sim.gazebo.drivetrain import Drivetrain, moved
from tournament_worker.sim.gazebo.gui import Window, require_display
from tournament_worker.sim.gazebo.scene import model_names, model_poses, open_scene, write_scene
from tournament_worker.sim.gazebo.server import Server
from tournament_worker.sim.history import History
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.sim.rays import RayCaster
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.vehicles.sensors import Lidar, Rays, Sensor

_WINDOW_WAIT_S = 60.0


class GazeboSimulator:
    """Gazebo runs only while one of these methods does, so not calling them is a true pause."""

    def __init__(self, world_spec: WorldSpec, sensors: frozenset[str], gui: bool = False) -> None:
        check_gazebo_can_race(world_spec.vehicle, world_spec.track, world_spec.contact)
        if gui:
            require_display()
        self._world_spec, self._vehicle = world_spec, world_spec.vehicle
        self._effects = SensorEffects(1)
        self._drivetrain: Drivetrain | None = None
        self._history = History(world_spec, 1)
        self._rays = RayCaster(world_spec, self._history, self._effects)
        sensors = frozenset(name for name in sensors if not self._is_rays(name))
        self._velocities = np.zeros((world_spec.cars, 2))
        self._posed: Floats | None = None
        """The models' poses, as the scene last had them in this trial."""
        self._asked: dict[str, set[str]] = {}
        """By sensor: the topics that this trial has read."""
        self._readings: dict[str, Table] = {}
        """By topic, for this step. Sensors differ in age, and each age takes a rendering."""
        self._watched = self._vehicle.sensors.get(min(sensors, default=""))
        """The window keeps this sensor's time, or else the scene would jump back for it."""
        self._window: Window | None = None
        self.server = Server()
        self._topics = [
            topic
            for slot in range(world_spec.cars)
            for sensor in sorted(sensors)
            for topic in rigs.topics(world_spec.vehicle, slot, sensor)
        ]
        try:
            if self._topics or gui:
                path, models = write_scene(world_spec, sensors, gui), model_names(world_spec)
                open_scene(self.server, world_spec.track, path, models, self._topics)
            if gui:
                self._open_window()
        except BaseException:
            self.close()
            raise

    def begin(self, arena: int, bodies: Table, conditions: DrawnConditions, seed: int) -> None:
        dynamics = self._vehicle.dynamics.scaled(conditions.grip, conditions.mass, conditions.motor)
        vehicle = self._vehicle.model_copy(update={"dynamics": dynamics})
        self._drivetrain = Drivetrain(self.server, vehicle, self._world_spec.cars)
        self._effects.begin(arena, conditions, seed)
        self._history.begin(arena, bodies)
        self._posed, self._asked, self._readings = None, {}, {}
        self._velocities = np.zeros_like(self._velocities)

    def step(self, bodies: Table, controls: Table) -> None:
        assert self._drivetrain is not None, "begin comes first"
        cars, driving = bodies[0, : self._world_spec.cars], controls[0]["driving"]
        motions = self._drivetrain.advance(controls[0], iterations(self._vehicle))
        poses = moved(np.column_stack([cars["x"], cars["y"], cars["yaw"]]), motions)
        for field, values in zip(("x", "y", "yaw"), poses.T, strict=True):
            cars[field][driving] = values[driving]
        rates = np.where(driving, motions.T[3:], 0.0)
        cars["speed"], _, cars["yaw_rate"] = rates
        self._velocities = rates[:2].T
        self._effects.step()
        self._history.step(bodies, controls)
        self._readings = {}
        if self._window is not None and self._window.is_open:
            self._read(self._watched, bodies, [])
            self._window.wait_a_step()

    def sense(self, sensor: str, bodies: Table, arenas: Ints, slots: Ints) -> Table:
        if self._is_rays(sensor):
            return self._rays.read(bodies, arenas, slots)
        topics = [t for slot in slots.tolist() for t in rigs.topics(self._vehicle, slot, sensor)]
        if not set(topics) <= set(self._topics):
            raise ValueError(f"this simulator was built without the sensor {sensor}")
        device = self._vehicle.sensors[sensor]
        if not set(topics) <= self._readings.keys():
            self._asked.setdefault(sensor, set()).update(topics)
            asked = sorted(self._asked[sensor])
            self._readings.update(zip(asked, self._read(device, bodies, asked), strict=True))
        readings = np.array([self._readings[topic] for topic in topics])
        if isinstance(device, Lidar):
            scans = self._history.scans(device)
            return self._effects.on_ranges(sensor, device, readings, scans, arenas, slots)
        readings = readings.reshape(len(slots), *device.shape)
        return self._effects.on_pictures(sensor, readings, arenas, slots)

    def velocities(self, arena: int) -> Floats:
        return self._velocities

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
        self.server.close()

    def _is_rays(self, sensor: str) -> bool:
        return isinstance(self._vehicle.sensors.get(sensor), Rays)

    def _read(self, sensor: Sensor | None, bodies: Table, topics: list[str]) -> list[Table]:
        """Pose the scene as the sensor sees it, unless it stands so already, and read there."""
        (seen,) = self._history.seen_by(sensor, bodies) if sensor else bodies
        shells = model_poses(seen)
        poses = np.concatenate([shells, shells[: self._world_spec.cars] * [1, 1, 0, 1]])
        unmoved = self._posed is not None and np.array_equal(poses, self._posed)
        self._posed = poses
        return list(self.server.call("scene.read", None if unmoved else poses, topics))

    def _open_window(self) -> None:
        """Wait until it has the scene, so that the watcher does not miss the start."""
        self._window = Window(self.server.network, self._vehicle.step_s)
        deadline = time.monotonic() + _WINDOW_WAIT_S
        while self._window.is_open and time.monotonic() < deadline:
            if self.server.call("scene.has_viewer"):
                return
            self._window.wait_a_step()
