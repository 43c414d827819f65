"""`builtin:NAME`: entrants that bring no file, to measure the others against."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Ints
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.base.seeds import generator
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.protocol import Actions, Observations, Policy
from tournament_worker.vehicles.vehicle import Vehicle


class Straight(Policy):
    """Never steers."""

    def __init__(self, vehicle: Vehicle, speed_mps: float) -> None:
        self._command = (0.0, speed_mps)

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        return Actions(np.full((len(seats), 2), self._command))


class Random(Policy):
    """Draws a new steering angle at every step, from the seat's own seed."""

    def __init__(self, vehicle: Vehicle, speed_mps: float) -> None:
        self._lock_deg, self._speed_mps = vehicle.limits.max_steering_deg, speed_mps
        self._streams: dict[int, np.random.Generator] = {}

    def begin(self, seat: int, seed: int) -> None:
        self._streams[seat] = generator("builtin:random", seed)

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        commands = np.full((len(seats), 2), self._speed_mps, np.float64)
        for row, seat in enumerate(seats.tolist()):
            commands[row, 0] = self._streams[seat].uniform(-self._lock_deg, self._lock_deg)
        return Actions(commands)


def _centerline(vehicle: Vehicle, speed_mps: float) -> Policy:
    from tournament_worker.policies.centerline import Centerline  # It needs Numba.

    return Centerline(vehicle, speed_mps)


def _gap(vehicle: Vehicle, speed_mps: float) -> Policy:
    from tournament_worker.policies.follow_gap import FollowGap  # It needs Numba.

    return FollowGap(vehicle, speed_mps)


class _Baseline(NamedTuple):
    make: Callable[[Vehicle, float], Policy]
    sensors: tuple[str, ...] = ()
    speed_mps: float = 1.0
    """Unless its options give another."""


_BASELINES = {
    "centerline": _Baseline(_centerline, ("state",)),
    "gap": _Baseline(_gap, ("lidar",), 4.0),
    "random": _Baseline(Random),
    "straight": _Baseline(Straight),
}


class _Options(Section):
    speed: float = 1.0


def _resolve(submission: Submission) -> list[Entrant]:
    entry = submission.spec
    which = entry.model.partition(":")[2].strip().lower()
    if which not in _BASELINES:
        raise InputError(f"model: there is no {entry.model}.{did_you_mean(which, _BASELINES)}")
    options = {"speed": _BASELINES[which].speed_mps}
    options |= validate(_Options, entry.options, "options").model_dump(exclude_unset=True)
    name, model, sensors = entry.name or which, f"builtin:{which}", _BASELINES[which].sensors
    return [Entrant(name=name, kind=which, model=model, options=options, sensors=sensors)]


def _load(entrant: Entrant, vehicle: Vehicle) -> Policy:
    return _BASELINES[entrant.kind].make(vehicle, _Options.model_validate(entrant.options).speed)


def _misfit(entrant: Entrant, vehicle: Vehicle) -> str | None:
    lidar = vehicle.lidars.get("lidar")
    if entrant.kind == "gap" and lidar and not lidar.sees_ahead:
        return "builtin:gap needs a lidar that looks ahead, such as that of race.car: f1tenth."
    low, high = vehicle.limits.min_speed_mps, vehicle.limits.max_speed_mps
    if low <= (speed := _Options.model_validate(entrant.options).speed) <= high:
        return None
    return f"options: speed is {speed:g}; the car takes {low:g} to {high:g} m/s."


KIND = PolicyKind(_BASELINES, _resolve, _load, prefix="builtin:", misfit=_misfit)
