"""Where the bodies were a moment ago, for sensors whose readings are older than the step."""

import math

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.vehicles.sensors import Camera, Lidar, Sensor


class History:
    """Each arena's last few steps. Times count in steps from the start of its trial.

    A body that is put somewhere has always been there, so no sensor sees it on its way.
    """

    def __init__(self, world_spec: WorldSpec, arenas: int) -> None:
        vehicle = world_spec.vehicle
        self._rate_hz = vehicle.control_rate_hz
        oldest_s = max(map(_oldest_s, vehicle.sensors.values()), default=0.0)
        depth = math.ceil(oldest_s * self._rate_hz) + 2
        self._poses = np.zeros((arenas, len(world_spec.kinds), depth, 3))
        """A ring, which the step indexes."""
        self._steps = np.zeros(arenas, np.int64)

    def begin(self, arena: int, bodies: Table) -> None:
        self._steps[arena] = 0
        for axis, name in enumerate(("x", "y", "yaw")):
            self._poses[arena, :, :, axis] = bodies[name][arena, :, None]

    def step(self, bodies: Table, controls: Table) -> None:
        """Note the poses that `Simulator.step` has just left in `bodies`."""
        _record(self._poses, self._steps, bodies, controls)

    def follow(self, bodies: Table, controls: Table) -> None:
        """For a single arena, a step for each row. Only those that the ring can hold cost time."""
        forgotten = max(len(bodies) - self._poses.shape[2], 0)
        self._steps += forgotten
        for row in range(forgotten, len(bodies)):
            self.step(bodies[row : row + 1], controls[row : row + 1])

    def scans(self, lidar: Lidar) -> Ints:
        """By arena: which of the lidar's scans is the latest, counted from 0."""
        return (self._steps * self._scan_rate_hz(lidar) / self._rate_hz + 1e-9).astype(np.int64)

    def seen_by(self, sensor: Sensor, bodies: Table) -> Table:
        """A copy of `bodies`, as they stood when the sensor's latest reading was taken."""
        if isinstance(sensor, Camera):
            times = self._steps - sensor.delay_s * self._rate_hz
        else:
            times = self.scans(sensor) * self._rate_hz / self._scan_rate_hz(sensor)
        return _rewound(self._poses, self._steps, bodies, np.asarray(times))

    def _scan_rate_hz(self, lidar: Lidar) -> float:
        return min(lidar.rate_hz or math.inf, self._rate_hz)


def _oldest_s(sensor: Sensor) -> float:
    return sensor.delay_s if isinstance(sensor, Camera) else 1 / (sensor.rate_hz or math.inf)


@compiled
def _record(poses: Floats, steps: Ints, bodies: Table, controls: Table) -> None:
    depth, cars = poses.shape[2], controls.shape[1]
    for arena in range(len(steps)):
        steps[arena] += 1
        for index in range(bodies.shape[1]):
            body = bodies[arena, index]
            moving = controls[arena, index].driving if index < cars else body.speed != 0
            for back in range(1 if moving else depth):
                pose = poses[arena, index, (steps[arena] - back) % depth]
                pose[0], pose[1], pose[2] = body.x, body.y, body.yaw


@compiled
def _rewound(poses: Floats, steps: Ints, bodies: Table, times: Floats) -> Table:
    seen, depth = bodies.copy(), poses.shape[2]
    for arena in range(len(steps)):
        time = max(times[arena], 0.0)
        if time >= steps[arena]:
            continue
        step, share = int(time), time % 1
        for index in range(bodies.shape[1]):
            body, ring = seen[arena, index], poses[arena, index]
            before, after = ring[step % depth], ring[(step + 1) % depth]
            turn = (after[2] - before[2] + math.pi) % math.tau - math.pi
            body.x = before[0] + share * (after[0] - before[0])
            body.y = before[1] + share * (after[1] - before[1])
            body.yaw = before[2] + share * turn
    return seen
