"""A batch of trials, stepped together. One trial is a batch of one.

Trials in a batch share their track, rules and number of cars, and nothing else: no lane can see
another, so a result never depends on what shares its batch.
"""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Bools, Floats, Ints, Table
from tournament_worker.base.seeds import derive_seed, generator
from tournament_worker.policies.states import CAR_STATE, OBJECT_STATE, States
from tournament_worker.race.commands import apply_commands
from tournament_worker.race.grid import Pose, grid_distance_m, grid_pose, nearest_distance_m
from tournament_worker.race.order import HeatOrder, TrialOrder
from tournament_worker.race.referee import judge_lanes
from tournament_worker.race.state_sensor import read_states
from tournament_worker.race.step_log import StepLog
from tournament_worker.race.steps import CAR_STEP, TrialSteps
from tournament_worker.race.tables import LANE, RACER, RULES, TRAFFIC, Phase
from tournament_worker.race.traffic import body_kinds, lay_out, place_traffic
from tournament_worker.sim.protocol import BODY, CONTROL, Simulator, Venue
from tournament_worker.spec.race import Race
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import load_track
from tournament_worker.track.projection import gap_m
from tournament_worker.vehicles.car import (
    FRONT_POINT_M,
    STEP_S,
)
from tournament_worker.vehicles.sensors import Sensor

_DELAY_DRAWS = 1024
"""Each car's command delays are drawn at the start of a trial, and repeat after this many steps."""


@dataclass(frozen=True)
class TrialResult:
    steps: TrialSteps
    forfeits: dict[int, str]
    """The reason, by slot."""
    timed_out: bool = False
    """Whether one of them missed a deadline, which may have been the machine's fault."""
    warnings: tuple[str, ...] = ()


def venue_of(order: HeatOrder) -> Venue:
    track = load_track(order.track, order.race.reverse)
    kinds = body_kinds(order.race, len(order.entrants))
    return Venue(track, order.palette, order.race.car, kinds)


def whole_steps(seconds: float) -> int:
    return math.ceil(seconds / STEP_S - 1e-9)


class Batch:
    """Call `begin` for a free lane; then `observe` the cars that are `asking`, and `step`."""

    def __init__(self, venue: Venue, race: Race, simulator: Simulator, lanes: int) -> None:
        self.track, self.race, self.simulator = venue.track, race, simulator
        self.size, self.cars = lanes, venue.cars
        bodies = len(venue.kinds)
        self.bodies: Table = np.zeros((lanes, bodies), BODY)
        self.rows: Table = np.zeros((lanes, self.cars), CAR_STEP)
        """What each car logged in the last step."""
        self._rules = _rules(self.track, race)
        self._lanes = np.zeros(lanes, LANE)
        self._racers = np.zeros((lanes, self.cars), RACER)
        self._traffic = np.zeros((lanes, bodies - self.cars), TRAFFIC)
        self._touching = np.zeros((lanes, self.cars, bodies), bool)
        self._controls = np.zeros((lanes, self.cars), CONTROL)
        self._delays_s = np.zeros((lanes, self.cars, _DELAY_DRAWS))
        self._forfeits: list[dict[int, str]] = [{} for _ in range(lanes)]
        self._log = StepLog(lanes, self.cars, bodies - self.cars)

    @property
    def racing(self) -> Bools:
        """By lane: whether its trial is under way."""
        return np.array(self._lanes["racing"])

    @property
    def asking(self) -> Bools:
        """By lane and slot: whether the next step needs this car's command."""
        phases = self._racers["phase"]
        return np.asarray((phases != Phase.GONE.value) & (phases != Phase.PARKED.value))

    def begin(self, lane: int, trial: TrialOrder) -> None:
        """Put a trial's cars on the grid, and log the start signal."""
        seed, drawn = trial.heat.seed, trial.conditions
        for table in (self._lanes, self._racers, self.bodies, self.rows, self._touching):
            table[lane] = 0
        state = self._lanes[lane]
        state["laps"], state["last_step"] = trial.laps, whole_steps(trial.time_limit_s)
        state["park_poses"][: self.cars] = trial.park_poses
        self._forfeits[lane] = dict(trial.forfeits)
        for slot, entrant in enumerate(trial.heat.entrants):
            racer, racing = self._racers[lane, slot], slot not in trial.forfeits
            pose = grid_pose(self.track, self.race, drawn, slot, self.cars)
            self.bodies[lane, slot] = (*pose, 0.0, 0.0, racing)
            racer["phase"] = Phase.RUNNING if racing else Phase.GONE
            along_m = grid_distance_m(self.track, self.race, slot, self.cars)
            racer["along_m"] = along_m + FRONT_POINT_M
            racer["speed_scale"] = entrant.speed_scale
            self._delays_s[lane, slot] = generator(seed, trial.index, slot, "delay").normal(
                drawn.command_delay_s, drawn.command_jitter_s, _DELAY_DRAWS
            )
        self._traffic[lane] = lay_out(self.track, self.race, self.cars, seed, trial.index)
        place_traffic(self.track.ribbon, self._traffic[lane], self.bodies[lane, self.cars :])
        self.simulator.begin(lane, self.bodies, drawn, derive_seed(seed, trial.index, "sensors"))
        self.rows["choice"][lane] = -1
        self._log.clear(lane)
        self._judge(np.array([lane]))

    def observe(self, sensor: Sensor, lanes: Ints, slots: Ints) -> Any:
        if sensor != "state":
            return self.simulator.sense(sensor, self.bodies, lanes, slots)
        cars = np.zeros(len(lanes), CAR_STATE)
        objects = np.zeros((len(lanes), self.bodies.shape[1] - 1), OBJECT_STATE)
        read_states(*self._tables(), self.rows, lanes, slots, cars, objects)
        return States(cars, objects, self.track.centre)

    def forfeit(self, lane: int, slot: int, reason: str) -> None:
        """Take a car off the track from the next step on."""
        self._racers["phase"][lane, slot] = Phase.GONE
        self._forfeits[lane][slot] = reason

    def move(self, lane: int, slot: int, pose: Pose) -> None:
        """Put a racing car somewhere in the next step, at rest: an intervention."""
        racer = self._racers[lane, slot]
        along_m = nearest_distance_m(self.track, *pose[:2])
        racer["along_m"] += gap_m(self.track.ribbon, racer["along_m"], along_m)
        racer["phase"] = Phase.MOVED
        racer["hold_x"], racer["hold_y"], racer["hold_yaw"] = pose

    def step(self, commands: Floats, choices: Ints) -> None:
        """Advance every racing lane. The arguments are those of `Decisions`."""
        lanes = np.flatnonzero(self._lanes["racing"])
        apply_commands(
            *self._tables(), self.rows, commands, choices, self._delays_s, self._controls
        )
        self.simulator.step(self.bodies, self._controls)
        self._judge(lanes)

    def set_reward(self, lane: int, slot: int, reward: float) -> None:
        """Replace the built-in reward of the last step."""
        self.rows["reward"][lane, slot] = reward
        self._log.amend(lane, self.rows[lane])

    def result(self, lane: int) -> TrialResult:
        return TrialResult(self._log.steps(lane), self._forfeits[lane])

    def _judge(self, lanes: Ints) -> None:
        judge_lanes(*self._tables(), self.rows, self._touching, lanes)
        self._log.append(lanes, self.rows, self.bodies, time.time())

    def _tables(self) -> tuple[Floats, Table, Table, Table, Table, Table]:
        return self.track.ribbon, self._rules, self._lanes, self._racers, self._traffic, self.bodies


def _rules(track: Track, race: Race) -> Table:
    rules = np.zeros(1, RULES)
    rules["start_m"] = race.start_offset * track.length_m
    rules["max_resets"] = min(2**62 if race.max_resets is None else race.max_resets, 2**62)
    rules["off_track_steps"] = whole_steps(race.off_track_penalty_s)
    rules["collision_steps"] = whole_steps(race.collision_penalty_s)
    rules["bot_stop_steps"] = whole_steps(race.bots.penalty_s)
    rules["reset_behind_m"] = race.reset_behind_m
    rules["reset_ahead_m"] = race.reset_ahead_m
    rules["mercy_resets"] = race.mercy_resets or 0
    rules["reverse_steps"] = race.reverse_steps
    rules["first_ends"] = race.done_condition == "any"
    rules["lane_change_m"] = race.bots.lane_change_distance_m
    rules["reverse"] = race.reverse
    return rules
