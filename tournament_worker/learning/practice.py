"""The tournament's race loop, with some slots left for the caller to drive.

Every environment, the trainer and `drive` are thin layers over this. Its arrays have one row for
each learner of each lane, lane by lane.
"""

import logging
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tournament_worker.base.arrays import Bools, Floats, Ints, Pixels, Table
from tournament_worker.base.errors import InputError
from tournament_worker.learning.actions import ActionSpace
from tournament_worker.learning.rewards import FromFile, GroundGained, Reward
from tournament_worker.learning.senses import Observation, Senses
from tournament_worker.learning.setting import Setting
from tournament_worker.outputs.video.views import Views
from tournament_worker.policies.protocol import Actions
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import Decisions, LocalDrivers, Stable
from tournament_worker.race.heat import Heat
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.paddock import new_batch
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.factory import SimulatorKeeper
from tournament_worker.spec.conditions import Conditions

_CHASE_ROWS = 32
"""The chase camera has forgotten turns older than this, and a penalty's blinking repeats in it."""
_REPORTED = ("x", "y", "yaw", "speed", "distance_m", "progress", "lap", "all_wheels_on_track")
_STATUS_NAMES = np.array([status.name.lower() for status in Status], object)

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    rewards: Floats
    terminated: Bools
    """The car has finished or retired."""
    truncated: Bools
    """Its time is up."""


class Practice:
    """Call `begin` for every lane before the first `step`, and again whenever its episode ends."""

    def __init__(self, setting: Setting, lanes: int = 1) -> None:
        if lanes > 1 and setting.order.simulator == "gazebo":
            raise InputError(
                "Gazebo holds one race at a time. Ask for one environment, "
                "or for vectorization_mode='async'."
            )
        self.setting = setting
        self.actions, self.senses = ActionSpace(setting.metadata), Senses(setting.sources)
        self._simulators = SimulatorKeeper()
        self.batch = new_batch([setting.order] * lanes, self._simulators)
        self._lanes = np.repeat(np.arange(lanes), len(setting.slots))
        self._slots = np.tile(setting.slots, lanes)
        self._drivers = _Drivers(setting, self._lanes, self._slots)
        self._loop = RaceLoop(self.batch, self._drivers)
        asset = setting.reward_asset
        self._reward: Reward = FromFile(asset, self.batch) if asset else GroundGained()
        self._begun = np.zeros(lanes, bool)
        self._views: Views | None = None

    @property
    def rows(self) -> Table:
        """What the learners' cars logged last, as `CAR_STEP`. The next step may overwrite it."""
        slots = self.setting.slots
        return self.batch.rows[:, slots[0] : slots[-1] + 1].reshape(-1)

    def begin(self, lane: int, seed: int, conditions: Conditions | None = None) -> None:
        """Start the first trial of the heat with this seed."""
        order = self.setting.order
        changes = {"seed": int(seed), "conditions": conditions or order.conditions}
        self._loop.begin(lane, Heat(order.model_copy(update=changes)).trial(0))
        for slot in self.setting.slots:
            self._reward.begin(lane, slot)
        self._begun[lane] = True

    def observe(self, rows: Ints | slice = slice(None)) -> Observation:
        return self.senses.read(self.batch, self._lanes[rows], self._slots[rows])

    def step(self, actions: ArrayLike) -> Outcome:
        self.require_begun()
        self._drivers.answer = self.actions.decode(actions, len(self._lanes))
        before_m, was_done = self.rows["distance_m"].copy(), self.rows["done"].copy()
        self._loop.step()
        rows = self.rows
        rewards = self._reward.score(self._lanes, self._slots, rows, rows["distance_m"] - before_m)
        rewards[was_done] = 0.0
        late = rows["status"] == Status.TIME_UP.value
        return Outcome(rewards, rows["done"] & ~late, late)

    def report(self) -> dict[str, Table]:
        """The `info` of every learner, as one array for each key."""
        rows = self.rows
        return {key: rows[key].copy() for key in _REPORTED} | {
            "status": _STATUS_NAMES[rows["status"]]
        }

    def picture(self, lane: int, slot: int) -> Pixels:
        """The chase view, as in the tournament's videos."""
        self.require_begun()
        self._views = self._views or Views(self.setting.order)
        steps = self.batch.result(lane).steps
        first = max(len(steps.cars) // _CHASE_ROWS - 1, 0) * _CHASE_ROWS
        recent = TrialSteps(steps.cars[first:], steps.traffic[first:], steps.wall_clock[first:])
        (frame,) = self._views.chase(recent, slot, range(len(recent.cars))[-1:])
        return np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB), np.uint8)

    def close(self) -> None:
        self._reward.close()
        self._loop.close()
        self._drivers.close()
        self._simulators.close()

    def require_begun(self) -> None:
        if not self._begun.all():
            raise InputError("the race has not started. Call reset() first.")


def info_of(report: dict[str, Table], row: int) -> dict[str, Any]:
    return {key: values.item(row) for key, values in report.items()}


def heat_seed(seed: int | None, random: np.random.Generator) -> int:
    """The seed that `reset` was given, or else the next of the environment's own stream."""
    return int(random.integers(2**32)) if seed is None else seed


class _Drivers:
    """The opponents answer for themselves, and the caller for the learners."""

    def __init__(self, setting: Setting, lanes: Ints, slots: Ints) -> None:
        self.answer = Actions(np.zeros((len(lanes), 2)))
        self._setting, self._lanes, self._slots = setting, lanes, slots
        self._stable, order = Stable(), setting.order
        self._others = LocalDrivers(
            self._stable, len(order.entrants), order.race.decision_timeout_s
        )
        self._warned: set[int] = set()

    def begin(self, lane: int, trial: TrialOrder) -> None:
        self._others.end(lane)  # Each episode is a heat of its own.
        self._others.begin(lane, trial, without=frozenset(self._setting.slots))

    def decide(self, batch: Batch) -> Decisions:
        decisions = self._others.decide(batch)
        for (_, slot), fault in decisions.faults.items():
            if slot not in self._warned:
                self._warned.add(slot)
                name = self._setting.order.entrants[slot].name
                logger.warning("the opponent %s has left the track: %s", name, fault.reason)
        decisions.fill(self._lanes, self._slots, self.answer)
        return decisions

    def close(self) -> None:
        self._stable.close()
