"""The rows that a trial logs: one for each car and step, as tables."""

import hashlib
import io
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.lib.recfunctions import require_fields

from tournament_worker.base.arrays import Floats, Table


class Status(IntEnum):
    """DeepRacer's episode statuses; the names in lower case are its spellings."""

    PREPARE = 0
    IN_PROGRESS = 1
    PAUSE = 2
    OFF_TRACK = 3
    REVERSED = 4
    IMMOBILIZED = 5
    CRASHED = 6
    LAP_COMPLETE = 7
    TIME_UP = 8
    PARK = 9
    GONE = 10
    """Not in DeepRacer: the car has forfeited or retired, and has left the track."""
    MOVED = 11
    """Not in DeepRacer: someone outside the race has put the car here."""


NOTHING, WALL = -1, -2
"""Values of a row's `hit`. Any other is a body: the cars by slot, then the traffic."""

CAR_STEP = np.dtype(
    [
        ("x", "<f8"),  # The car's origin.
        ("y", "<f8"),
        ("yaw", "<f8"),
        ("speed", "<f8"),  # Measured.
        ("steering_deg", "<f8"),  # The policy's answer to the previous row, before clamping.
        ("throttle_mps", "<f8"),
        ("choice", "<i4"),  # The index of a discrete action, or -1.
        ("distance_m", "<f8"),  # Of the front point, along the centre line from the start line.
        ("progress", "<f8"),  # Percent of the lap.
        ("pause_s", "<f8"),  # Penalty left to serve.
        ("lap", "<i4"),  # Laps finished before this row.
        ("closest_waypoint", "<i4"),
        ("hit", "<i4"),  # What it crashed into.
        ("status", "u1"),
        ("done", "?"),
        ("all_wheels_on_track", "?"),
        ("reward", "<f8"),
        ("obstacle_resets", "<u2"),  # In a row at one obstacle. Counted only for `mercy_resets`.
    ]
)

DIGESTED = [name for name in CAR_STEP.names or () if name not in ("reward", "obstacle_resets")]


@dataclass(frozen=True)
class TrialSteps:
    """Row 0 is the start signal, and row i is i steps later."""

    cars: Table
    """(rows, cars) of `CAR_STEP`."""
    traffic: Floats
    """(rows, obstacles + bots, 3): x, y and yaw."""
    wall_clock: Floats
    """(rows,): Unix seconds."""


def digest(trials: Sequence[TrialSteps]) -> str:
    """Hash every pose, action and ruling. Rewards and the wall clock are left out."""
    sha256 = hashlib.sha256()
    for trial in trials:
        for name in DIGESTED:
            sha256.update(trial.cars[name].tobytes())
        sha256.update(trial.traffic.tobytes())
    return sha256.hexdigest()


def pack(trials: Sequence[TrialSteps]) -> bytes:
    """The content of `steps.npz`."""
    arrays: dict[str, Table] = {}
    for index, trial in enumerate(trials):
        arrays |= {f"{name}_{index}": table for name, table in vars(trial).items()}
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> list[TrialSteps]:
    """Read `steps.npz`. A field that was added after the file was written reads as 0."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return [
            TrialSteps(
                require_fields(arrays[f"cars_{index}"], CAR_STEP),
                arrays[f"traffic_{index}"],
                arrays[f"wall_clock_{index}"],
            )
            for index in range(sum(name.startswith("cars_") for name in arrays))
        ]


def first_rows(trials: Sequence[TrialSteps]) -> list[int]:
    """Where each trial starts in heat time, counted in steps."""
    return [0, *itertools.accumulate(len(trial.cars) for trial in trials[:-1])]
