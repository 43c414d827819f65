"""How often a model's answers are the actions that a trace logged."""

from dataclasses import dataclass

import numpy as np

from tournament_worker.base.arrays import Bools, Floats
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.network.description import Control, read_description
from tournament_worker.vehicles.vehicle import Limits

RANGE_SHARE = 0.05
"""Two continuous values are the same action if they differ by at most this share of their range."""
_ROUNDING = 0.006
"""A log has two decimals."""
_SHUFFLES = 20


@dataclass(frozen=True)
class Agreement:
    rows: int
    share: float
    by_chance: float
    """The share if the same answers had come in any order. It is high if one action dominates."""
    foreign: int
    """The rows whose logged action the model does not have."""


def agreement(entrant: Entrant, limits: Limits, logged: Floats, answers: Floats) -> Agreement:
    """Both arrays hold a steering angle and a speed for each row."""
    controls = _controls(entrant)
    ranges = [2 * limits.max_steering_deg, limits.max_speed_mps - limits.min_speed_mps]
    if controls:
        ranges = [float(np.ptp(one.values)) * _is_continuous(one) for one in controls]
    tolerances = np.maximum(RANGE_SHARE * np.array(ranges), _ROUNDING)

    def share(given: Floats) -> float:
        return float((np.abs(given - logged) <= tolerances).all(axis=1).mean())

    random = np.random.default_rng(0)
    by_chance = float(np.mean([share(random.permutation(answers)) for _ in range(_SHUFFLES)]))
    foreign = int((~_in_action_space(*controls, logged)).sum()) if controls else 0
    return Agreement(len(logged), round(share(answers), 4), round(by_chance, 4), foreign)


def _controls(entrant: Entrant) -> tuple[Control, Control] | None:
    """Only a network declares its actions."""
    if not (entrant.asset and entrant.inputs_sha256) or entrant.kind == "course":
        return None
    description = read_description(entrant.asset)
    return description.steering, description.speed


def _is_continuous(control: Control) -> bool:
    return control.rule in ("clip", "tanh")


def _in_action_space(steering: Control, speed: Control, logged: Floats) -> Bools:
    angles, speeds = _matches(steering, logged[:, 0]), _matches(speed, logged[:, 1])
    one_list = (steering.rule, steering.column) == (speed.rule, speed.column)
    return np.asarray((angles & speeds).any(1) if one_list else angles.any(1) & speeds.any(1))


def _matches(control: Control, values: Floats) -> Bools:
    """By row and by the control's choice. A range is one choice."""
    known = np.array(control.values)
    if _is_continuous(control):
        known = values.clip(known.min(), known.max())[:, None]
    return np.asarray(np.abs(values[:, None] - known) <= _ROUNDING)
