"""Gazebo's process: it holds the two worlds, and answers its parent's calls one at a time."""

import atexit
import contextlib
import operator
import os
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection

from tournament_worker.sim.gazebo.installation import load_bindings
from tournament_worker.sim.gazebo.physics_world import PhysicsWorld
from tournament_worker.sim.gazebo.scene_world import SceneWorld
from tournament_worker.vehicles.vehicle import Vehicle


class Host:
    def __init__(self) -> None:
        self._gz = load_bindings()
        self.physics: PhysicsWorld | None = None
        self.scene: SceneWorld | None = None

    def open_scene(self, path: str, models: Sequence[str], topics: Sequence[str]) -> bool:
        """Returns whether Gazebo accepted it."""
        self.scene = SceneWorld(self._gz, path, models)
        if self.scene.loaded:
            self.scene.warm_up(topics)
        return self.scene.loaded

    def begin(self, vehicle: Vehicle, cars: int) -> None:
        """Load the physics world anew: nothing in the solver can outlive a trial."""
        if self.physics is not None:
            self.physics.close()
        if self.scene is not None:
            self.scene.forget()
        with _partition_of_its_own():
            self.physics = PhysicsWorld(self._gz, vehicle, cars)


@contextlib.contextmanager
def _partition_of_its_own() -> Iterator[None]:
    """Hide the physics world from Gazebo's window, which shows the first world that it finds."""
    partition = os.environ["GZ_PARTITION"]
    os.environ["GZ_PARTITION"] = f"{partition}-physics"
    yield
    os.environ["GZ_PARTITION"] = partition


def main() -> None:
    parent, host = Connection(int(sys.argv[1])), Host()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            method, arguments = parent.recv()
            parent.send(operator.attrgetter(method)(host)(*arguments))


if __name__ == "__main__":
    # Gazebo's threads may hang at exit, and the parent would then wait instead of seeing an error.
    atexit.register(os._exit, 1)
    main()
