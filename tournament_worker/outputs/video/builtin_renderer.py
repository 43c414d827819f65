"""The `Renderer` that draws with the built-in simulator's camera."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from tournament_worker.base.arrays import Floats, Pixels, Table
from tournament_worker.outputs.logged_bodies import logged_bodies
from tournament_worker.outputs.video.plan_view import PlanView
from tournament_worker.outputs.video.size import HEIGHT, WIDTH
from tournament_worker.race.batch import world_spec_of
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.scoring import last_racing_row
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.builtin.camera import video_frame
from tournament_worker.sim.builtin.scenery import Scenery, scenery_of
from tournament_worker.sim.builtin.solids import solids_of
from tournament_worker.sim.protocol import BODY
from tournament_worker.sim.shapes import SHELL_M, start_line
from tournament_worker.track.projection import pose_at, width_at
from tournament_worker.track.walled import WalledTrack
from tournament_worker.vehicles.sensors import Camera

_FOLLOWING = 0.25
"""The share of the car's turn that the chase camera makes up in each step."""
_BLINK_STEPS = 4
_PACE_HZ = 15
"""Between walls, those two count steps of this rate, and so look the same at any other."""
_CHASE = Camera(
    width=WIDTH, height=HEIGHT, field_rad=1.13, ahead_m=-1.5, up_m=1, pitch_rad=math.radians(18)
)
_TOP = Camera(width=WIDTH, height=HEIGHT, field_rad=0.5, up_m=1, pitch_rad=math.pi / 2)


class BuiltinRenderer:
    def __init__(self, order: HeatOrder) -> None:
        world_spec = world_spec_of(order)
        self.track, scale = world_spec.track, order.vehicle.body.length_m / SHELL_M[0]
        place = {"ahead_m": _CHASE.ahead_m * scale, "up_m": _CHASE.up_m * scale}
        self._chase = _CHASE.model_copy(update=place)
        self._world_spec = world_spec
        self._start_m = start_m = order.race.start_offset * self.track.length_m
        self._start_line = pose_at(self.track.ribbon, start_m, 0.0)
        self._solids = solids_of(world_spec, start_line(width_at(self.track.ribbon, start_m)))
        walled = isinstance(self.track, WalledTrack)
        pace = order.vehicle.control_rate_hz / _PACE_HZ if walled else 1
        self._following = 1 - (1 - _FOLLOWING) ** (1 / pace)
        self._blink_steps = math.ceil(_BLINK_STEPS * pace)

    @functools.cached_property
    def _scenery(self) -> Scenery:
        return scenery_of(self.track, self._world_spec.palette)

    def chase(self, steps: TrialSteps, slot: int, rows: range) -> Iterator[Pixels]:
        scenery = self._scenery.widened(-self._chase.ahead_m)
        bodies, mounts = self._bodies(steps), _chase_mounts(steps.cars[:, slot], self._following)
        for row in rows:
            yield video_frame(self._chase, mounts[row], (scenery, self._solids, bodies[row, None]))

    def top(self, steps: TrialSteps, rows: range) -> Iterator[Pixels]:
        if isinstance(self.track, WalledTrack):
            plan = PlanView(self.track, self._world_spec, self._start_m)
            return plan.frames(self._bodies(steps), rows)
        return self._from_above(steps, rows)

    def _from_above(self, steps: TrialSteps, rows: range) -> Iterator[Pixels]:
        x0, y0, x1, y1 = self.track.bounds
        wide = x1 - x0 >= y1 - y0
        long_m, short_m = max(x1 - x0, y1 - y0) + 1.5, min(x1 - x0, y1 - y0) + 1.5
        across_m = max(long_m, short_m * WIDTH / HEIGHT)
        up_m = across_m / 2 / math.tan(_TOP.field_rad / 2)
        camera = _TOP.model_copy(update={"up_m": up_m})
        mount = np.array([(x0 + x1) / 2, (y0 + y1) / 2, math.pi / 2 if wide else 0.0])
        scenery, bodies = self._scenery.widened(across_m), self._bodies(steps)
        for row in rows:
            yield video_frame(camera, mount, (scenery, self._solids, bodies[row, None]))

    def _bodies(self, steps: TrialSteps) -> Table:
        """By row: the cars, the traffic and the start line. A car under penalty blinks."""
        rows, cars = steps.cars.shape
        bodies = logged_bodies(steps, self._world_spec.vehicle.step_s)
        dark = (np.arange(rows) // self._blink_steps % 2 == 1)[:, None]
        bodies["shown"][:, :cars] &= ~((steps.cars["status"] == Status.PAUSE) & dark)
        line = np.full((rows, 1), np.array((*self._start_line, 0.0, 0.0, True), BODY))
        return np.concatenate([bodies, line], axis=1, dtype=BODY)


def _chase_mounts(rows: Table, following: float) -> Floats:
    """The camera's pose in each row. It turns smoothly after the car, and stops at the finish."""
    mounts = np.column_stack([rows["x"], rows["y"], rows["yaw"]])
    for row in range(1, len(mounts)):
        behind = math.remainder(mounts[row, 2] - mounts[row - 1, 2], math.tau)
        mounts[row, 2] = mounts[row - 1, 2] + following * behind
    last = last_racing_row(rows)
    mounts[last:] = mounts[last]
    return mounts
