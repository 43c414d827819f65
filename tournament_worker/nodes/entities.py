"""A trial's bodies by name, as Gazebo's state interface shows them, and moves from outside."""

import math
from typing import NamedTuple

from geometry_msgs import msg as geometry

from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros.making import Message, pose_message
from tournament_worker.outputs.ros.names import WORLD_FRAME, body_names
from tournament_worker.race.batch import Batch
from tournament_worker.race.grid import Pose


class RefusedError(Exception):
    """A request names something that is not there, or asks for what cannot be."""


class State(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    yaw_rate: float = 0.0


class Entities:
    def __init__(self, batch: Batch, cars: list[str]) -> None:
        self._batch, self.world_spec = batch, batch.world_spec
        self._moves: dict[int, Pose] = {}
        self.names = body_names(self.world_spec, cars)

    def poses(self) -> dict[str, Pose]:
        return {name: (state.x, state.y, state.yaw) for name, state in self.states().items()}

    def states(self) -> dict[str, State]:
        """Each shown body's state, in the world's frame. A pending move shows already."""
        states, of_cars = {}, self._batch.simulator.velocities(0).tolist()
        for index, (x, y, yaw, speed, yaw_rate, shown) in enumerate(self._batch.bodies[0].tolist()):
            if index in self._moves:
                states[self.names[index]] = State(*self._moves[index])
            elif shown:
                ahead, left = of_cars[index] if index < len(of_cars) else (speed, 0.0)
                states[self.names[index]] = State(x, y, yaw, *_turned(ahead, left, yaw), yaw_rate)
        return states

    def get(self, name: str, frame: str) -> State:
        state, origin = self._find(name), self._origin(frame)
        x, y = _turned(state.x - origin.x, state.y - origin.y, -origin.yaw)
        vx, vy = _turned(state.vx - origin.vx, state.vy - origin.vy, -origin.yaw)
        yaw = math.remainder(state.yaw - origin.yaw, math.tau)
        return State(x, y, yaw, vx, vy, state.yaw_rate - origin.yaw_rate)

    def in_the_world(self, pose: Pose, frame: str) -> Pose:
        origin = self._origin(frame)
        east, north = _turned(*pose[:2], origin.yaw)
        return origin.x + east, origin.y + north, origin.yaw + pose[2]

    def move(self, name: str, pose: Pose, frame: str) -> None:
        """Ask for a car to be put somewhere, at rest, in the next step."""
        self._find(name)
        slot, (x, y, yaw) = self.names.index(name), self.in_the_world(pose, frame)
        if slot >= self._batch.cars or not (self._batch.racing[0] and self._batch.asking[0, slot]):
            raise RefusedError(f"{name} is not a car that is racing")
        if not self._batch.track.contains(x, y):
            raise RefusedError(f"({x:g}, {y:g}) is outside the walls")
        if not math.isfinite(yaw):
            raise RefusedError("the orientation is not a number")
        self._moves[slot] = (x, y, math.remainder(yaw, math.tau))

    def apply_moves(self) -> None:
        """Make the moves. Call this just before a step, so that no sensor sees one half made."""
        while self._moves:
            self._batch.move(0, *self._moves.popitem())

    def _origin(self, frame: str) -> State:
        return State() if frame in ("", WORLD_FRAME) else self._find(frame)

    def _find(self, name: str) -> State:
        states = self.states()
        if name not in states:
            raise RefusedError(f"there is no {name!r}, only {', '.join(states)}")
        return states[name]


def pose_of(state: State) -> Message:
    return pose_message(make, (state.x, state.y, state.yaw))


def twist_of(state: State) -> Message:
    linear, angular = geometry.Vector3(x=state.vx, y=state.vy), geometry.Vector3(z=state.yaw_rate)
    return geometry.Twist(linear=linear, angular=angular)


def yaw_of(rotation: Message) -> float:
    """The yaw of a quaternion, which need not have length 1."""
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    return x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)
