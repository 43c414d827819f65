"""What standings and the report need of a heat: small enough to keep a whole league in memory."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias, get_args

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.race.record import HeatRecord, Outcome, Rule

RULES: tuple[str, ...] = get_args(Rule)
HITS = (None, "car", "obstacle", "bot")

INCIDENT = np.dtype(
    [
        ("trial", "<u2"),
        ("time_s", "<f4"),
        ("slot", "u1"),
        ("rule", "u1"),  # An index of `RULES`.
        ("penalty_s", "<f4"),
        ("hit", "u1"),  # An index of `HITS`.
        ("other_slot", "i1"),  # Or -1.
        ("x", "<f4"),
        ("y", "<f4"),
    ]
)


@dataclass(frozen=True, slots=True)
class CarSummary:
    name: str
    position: int
    status: Outcome
    total_time_s: float | None = None
    lap_times_s: tuple[float, ...] = ()
    completion: float = 0.0
    reason: str | None = None
    incidents: int = 0
    lap_gaps: tuple[int, ...] = ()
    """Indices of `lap_times_s` before which a lap was left unfinished."""
    simtrace: str | None = None
    metrics: str | None = None
    videos: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class HeatSummary:
    cars: tuple[CarSummary, ...]
    """In slot order."""
    digest: str = ""
    sim_seconds: float = 0.0
    decisions: int = 0
    packed_incidents: bytes = b""

    @property
    def incidents(self) -> Table:
        return np.frombuffer(self.packed_incidents, INCIDENT)


HeatSummaries: TypeAlias = Mapping[str, HeatSummary]
"""The finished heats, by id."""


def summarize(record: HeatRecord) -> HeatSummary:
    return HeatSummary(
        cars=tuple(_car(record, slot) for slot in range(len(record.cars))),
        digest=record.digest,
        sim_seconds=record.sim_seconds,
        decisions=record.decisions,
        packed_incidents=incident_table(record).tobytes(),
    )


def incident_table(record: HeatRecord) -> Table:
    rows = [
        (
            incident.trial,
            incident.time_s,
            incident.slot,
            RULES.index(incident.rule),
            incident.penalty_s,
            HITS.index(incident.hit),
            -1 if incident.other_slot is None else incident.other_slot,
            incident.x,
            incident.y,
        )
        for incident in record.incidents
    ]
    return np.array(rows, INCIDENT)


def _car(record: HeatRecord, slot: int) -> CarSummary:
    car = record.cars[slot]
    gaps, laps = [], 0
    for trial in record.trials[:-1]:
        laps += len(trial.cars[slot].lap_times_s)
        if trial.cars[slot].status != "finished":
            gaps.append(laps)
    facts = car.model_dump(exclude={"name", "distance_m"})
    incidents = sum(incident.slot == slot for incident in record.incidents)
    return CarSummary(sys.intern(car.name), **facts, incidents=incidents, lap_gaps=tuple(gaps))
