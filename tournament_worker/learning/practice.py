"""The tournament's race loop, with some slots left for the caller to drive.

Every environment, the trainer and `drive` are thin layers over this. Its arrays have one row for
each learner of each arena, arena by arena.
"""

import logging
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tournament_worker.base.arrays import Bools, Floats, Ints, Pixels, Table
from tournament_worker.base.errors import InputError
from tournament_worker.learning.actions import ActionSpace
from tournament_worker.learning.config import EnvConfig
from tournament_worker.learning.rewards import FromFile, ground_reward
from tournament_worker.learning.senses import Observation, Senses
from tournament_worker.outputs.video.builtin_renderer import BuiltinRenderer
from tournament_worker.policies.protocol import Actions
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import Decisions, LocalDrivers, policy_seed
from tournament_worker.race.heat import Heat
from tournament_worker.race.heat_runner import new_batch
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.policy_cache import PolicyCache
from tournament_worker.race.steps import Status, TrialSteps
from tournament_worker.sim.factory import SimulatorCache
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
    """Call `begin` for every arena before the first `step`, and again whenever its episode ends."""

    def __init__(self, config: EnvConfig, arenas: int = 1) -> None:
        if arenas > 1 and config.order.simulator == "gazebo":
            raise InputError(
                "Gazebo holds one race at a time. Ask for one environment, "
                "or for vectorization_mode='async'."
            )
        self.config = config
        self.actions = ActionSpace(config.metadata)
        self.senses = Senses(config.sources, config.order.vehicle)
        self._simulators = SimulatorCache()
        self.batch = new_batch([config.order] * arenas, self._simulators)
        self._arenas = np.repeat(np.arange(arenas), len(config.slots))
        self._slots = np.tile(config.slots, arenas)
        self._drivers = _Drivers(config, self._arenas, self._slots)
        self._loop = RaceLoop(self.batch, self._drivers)
        self._reward = FromFile(config.reward_asset, self.batch) if config.reward_asset else None
        self._begun = np.zeros(arenas, bool)
        self._renderer: BuiltinRenderer | None = None

    @property
    def rows(self) -> Table:
        """What the learners' cars logged last, as `CAR_STEP`. The next step may overwrite it."""
        slots = self.config.slots
        return self.batch.rows[:, slots[0] : slots[-1] + 1].reshape(-1)

    def begin(self, arena: int, seed: int, conditions: Conditions | None = None) -> None:
        """Start the first trial of the heat with this seed."""
        order = self.config.order
        changes = {"seed": int(seed), "conditions": conditions or order.conditions}
        trial = Heat(order.model_copy(update=changes)).trial(0)
        self._loop.begin(arena, trial)
        for slot in self.config.slots:
            self.senses.begin(arena * self.batch.cars + slot, policy_seed(trial, slot))
            if self._reward:
                self._reward.begin(arena, slot)
        self._begun[arena] = True

    def observe(self, rows: Ints | slice = slice(None)) -> Observation:
        parts = self.observe_by_source(rows)
        return parts if len(parts) > 1 else next(iter(parts.values()))

    def observe_by_source(self, rows: Ints | slice = slice(None)) -> dict[str, Table]:
        return self.senses.read(self.batch, self._arenas[rows], self._slots[rows])

    def step(self, actions: ArrayLike) -> Outcome:
        self.advance(actions)
        return self.outcome()

    def advance(self, actions: ArrayLike) -> None:
        """The first half of `step`. A reward function works on until `outcome` is called."""
        self.require_begun()
        self._drivers.answer = self.actions.decode(actions, len(self._arenas))
        self._before = self.rows["distance_m"].copy(), self.rows["done"].copy()
        self._loop.step()
        if self._reward:
            self._reward.ask(self._arenas, self._slots, self.rows)

    def outcome(self) -> Outcome:
        rows, (before_m, was_done) = self.rows, self._before
        if self._reward:
            rewards = self._reward.collect()
        else:
            rewards = ground_reward(rows, rows["distance_m"] - before_m)
        rewards[was_done] = 0.0
        late = rows["status"] == Status.TIME_UP.value
        return Outcome(rewards, rows["done"] & ~late, late)

    def report(self) -> dict[str, Table]:
        """The `info` of every learner, as one array for each key."""
        rows, status = self.rows, _STATUS_NAMES[self.rows["status"]]
        return {key: rows[key].copy() for key in _REPORTED} | {"status": status}

    def picture(self, arena: int, slot: int) -> Pixels:
        """The chase view, as in the tournament's videos."""
        self.require_begun()
        self._renderer = self._renderer or BuiltinRenderer(self.config.order)
        steps = self.batch.result(arena).steps
        first = max(len(steps.cars) // _CHASE_ROWS - 1, 0) * _CHASE_ROWS
        recent = TrialSteps(steps.cars[first:], steps.traffic[first:], steps.wall_clock[first:])
        (frame,) = self._renderer.chase(recent, slot, range(len(recent.cars))[-1:])
        return np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGBA2RGB), np.uint8)

    def close(self) -> None:
        if self._reward:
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
    """Asks the opponents' policies for their commands, and takes the learners' from the caller."""

    def __init__(self, config: EnvConfig, arenas: Ints, slots: Ints) -> None:
        self.answer = Actions(np.zeros((len(arenas), 2)))
        self._config, self._arenas, self._slots = config, arenas, slots
        self._cache, order = PolicyCache(), config.order
        self._others = LocalDrivers(self._cache, len(order.entrants), order.race.decision_timeout_s)
        self._warned: set[int] = set()

    def begin(self, arena: int, trial: TrialOrder) -> None:
        self._others.end(arena)  # Each episode is a heat of its own.
        self._others.begin(arena, trial, without=frozenset(self._config.slots))

    def decide(self, batch: Batch) -> Decisions:
        decisions = self._others.decide(batch)
        for (_, slot), fault in decisions.faults.items():
            if slot not in self._warned:
                self._warned.add(slot)
                name = self._config.order.entrants[slot].name
                logger.warning("the opponent %s has left the track: %s", name, fault.reason)
        decisions.fill(self._arenas, self._slots, self.answer)
        return decisions

    def close(self) -> None:
        self._cache.close()
