"""Steps the physics world. This runs in Gazebo's process."""

import math
import tempfile
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import SimulatorError
from tournament_worker.sim.gazebo.chassis import STEERED, WHEELS, iteration_s, physics_world
from tournament_worker.sim.gazebo.installation import Bindings
from tournament_worker.vehicles.vehicle import Vehicle


class _Car:
    def __init__(self, gz: Bindings, ecm: Any, vehicle: Vehicle, slot: int) -> None:
        self._body, self._dt_s = vehicle.body, iteration_s(vehicle)
        world = gz.sim.World(gz.sim.world_entity(ecm))
        self._math = gz.math
        self._model = model = gz.sim.Model(world.model_by_name(ecm, f"racecar_{slot}"))
        self._chassis = gz.sim.Link(model.link_by_name(ecm, "chassis"))
        self._axles = [gz.sim.Joint(model.joint_by_name(ecm, f"{n}_axle")) for n in WHEELS]
        self._hinges = [gz.sim.Joint(model.joint_by_name(ecm, f"{n}_steering")) for n in STEERED]
        self._last = (0.0, 0.0, 0.0)
        self._chassis.enable_velocity_checks(ecm, True)
        for hinge in self._hinges:
            hinge.enable_position_check(ecm, True)

    def drive(self, ecm: Any, steering_rad: float, rim_mps: float) -> None:
        for axle in self._axles:
            axle.set_velocity(ecm, [rim_mps / self._body.wheel_radius_m])
        for hinge in self._hinges:
            (angle_rad,) = hinge.position(ecm) or [0.0]
            hinge.set_velocity(ecm, [(steering_rad - angle_rad) / self._dt_s])

    def hold(self, ecm: Any) -> None:
        """Put the car back in the middle of the ground, and cancel its momentum."""
        # By an impulse, since before Ionic a link's velocity command stays in force for ever.
        self.drive(ecm, 0.0, 0.0)
        yaw_inertia = self._chassis.world_inertia_matrix(ecm)(2, 2)
        spin = self._chassis.world_angular_velocity(ecm).z()
        self._chassis.add_world_wrench(
            ecm,
            self._chassis.world_linear_velocity(ecm) * (-self._body.mass_kg / self._dt_s),
            self._math.Vector3d(0, 0, -yaw_inertia * spin / self._dt_s),
        )
        pose = self._chassis.world_pose(ecm)
        home = self._math.Pose3d(self._math.Vector3d(0, 0, pose.z()), pose.rot())
        self._model.set_world_pose_cmd(ecm, home)

    def motion(self, ecm: Any) -> tuple[float, ...]:
        """How the car has moved since the last call, then its velocity and yaw rate."""
        pose = self._chassis.world_pose(ecm)
        (x, y, yaw), self._last = self._last, (pose.x(), pose.y(), pose.rot().yaw())
        east, north, cos, sin = pose.x() - x, pose.y() - y, math.cos(yaw), math.sin(yaw)
        velocity = pose.rot().rotate_vector_reverse(self._chassis.world_linear_velocity(ecm))
        yaw_rate = self._chassis.world_angular_velocity(ecm).z()
        moved = east * cos + north * sin, north * cos - east * sin, self._last[2] - yaw
        return *moved, velocity.x(), velocity.y(), yaw_rate


class PhysicsWorld:
    def __init__(self, gz: Bindings, vehicle: Vehicle, cars: int) -> None:
        self._gz, self._vehicle, self._count = gz, vehicle, cars
        self._cars: list[_Car] = []
        self._targets: list[list[list[float]]] = []
        self._motions: list[tuple[float, ...]] = []
        with tempfile.NamedTemporaryFile(suffix=".sdf") as file:
            file.write(physics_world(vehicle, cars))
            file.flush()
            self._fixture = gz.sim.TestFixture(file.name)
            self._fixture.on_pre_update(self._before)
            self._fixture.on_post_update(self._after)
            self._fixture.finalize()
            self.advance(np.zeros((2, cars, 2)))

    def advance(self, targets: Floats) -> Floats:
        """Run one iteration for each (cars, 2) row of steering angle and rim speed; NaN holds.

        Returns each car's motion ahead, left and round, then its speed in those three ways.
        """
        self._targets = targets[::-1].tolist()
        self._fixture.server().run(True, len(targets), False)
        if self._targets:
            raise SimulatorError("Gazebo's physics did not advance")
        return np.array(self._motions)

    def close(self) -> None:
        del self._fixture  # Its callbacks refer back to this object, out of the collector's sight.

    def _before(self, info: Any, ecm: Any) -> None:
        if info.paused:
            return
        self._cars = self._cars or [
            _Car(self._gz, ecm, self._vehicle, slot) for slot in range(self._count)
        ]
        for car, (steering_rad, rim_mps) in zip(self._cars, self._targets.pop(), strict=True):
            if math.isnan(rim_mps):
                car.hold(ecm)
            else:
                car.drive(ecm, steering_rad, rim_mps)

    def _after(self, _info: Any, ecm: Any) -> None:
        if not self._targets:
            self._motions = [car.motion(ecm) for car in self._cars]
