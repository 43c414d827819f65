"""DeepRacer's simtrace CSV."""

from collections.abc import Sequence

import numpy as np
from pydantic_core import to_json

from tournament_worker.base.arrays import Bools, Table
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import Status, TrialSteps, first_rows
from tournament_worker.track.library import load_track
from tournament_worker.vehicles.vehicle import Vehicle

HEADER = (
    "episode,steps,X,Y,yaw,steer,throttle,action,reward,done,all_wheels_on_track,progress,"
    "closest_waypoint,track_len,tstamp,episode_status,pause_duration,obstacle_crash_counter,"
    "wall_clock\n"
)

_STATUS_NAMES = np.array(["pause" if s == Status.MOVED else s.name.lower() for s in Status], object)
_TRUTHS = np.array(["False", "True"], object)
_WITHOUT_EXPONENT = (1e-4, 1e15)
"""JSON and Python spell a number of such a size alike."""


def simtrace(record: HeatRecord, trials: Sequence[TrialSteps], slot: int) -> bytes:
    order, parts = record.order, [HEADER.encode()]
    lap_m, vehicle = load_track(order.track, order.race.reverse).length_m, order.vehicle
    for index, (trial, first) in enumerate(zip(trials, first_rows(trials), strict=True)):
        rows = trial.cars[:, slot]
        rows = rows.compress(rows["status"] != Status.GONE)
        # Laps count as episodes in a continuous race, and trials do in any other.
        episodes = rows["lap"] if len(trials) == 1 else np.full(len(rows), index)
        if len(rows):
            parts.append(_lines(rows, episodes, first, trial.wall_clock, lap_m, vehicle))
    return b"".join(parts)


def _answering_rows(rows: Table) -> Table:
    """Where the answer to each row's pose is: the step log keeps it in the row that it led to.

    Nobody is asked about the pose that ends a car's trial, so that row repeats the answer before.
    """
    is_answered: Bools = np.append(rows["status"][1:] != Status.PARK, False)
    return np.arange(len(rows)) + is_answered


def _lines(
    rows: Table, episodes: Table, first: int, wall_clock: Table, lap_m: float, vehicle: Vehicle
) -> bytes:
    """Spelling floats is most of the work, and a JSON encoder is five times as fast as `repr`."""
    answers = _answering_rows(rows)
    steer, throttle = (_cells(rows[name][answers]) for name in ("steering_deg", "throttle_mps"))
    progress = _cells(rows["progress"])
    for row in np.flatnonzero(rows["progress"] == 100):
        progress[row] = 100
    columns = (
        episodes.tolist(),
        np.arange(1.0, len(rows) + 1).tolist(),
        _cells(rows["x"] + vehicle.body.front_point_m * np.cos(rows["yaw"])),
        _cells(rows["y"] + vehicle.body.front_point_m * np.sin(rows["yaw"])),
        _cells(np.degrees(rows["yaw"])),
        steer,
        throttle,
        _actions(rows["choice"][answers], steer, throttle),
        _cells(rows["reward"]),
        _TRUTHS[rows["done"].astype(int)].tolist(),
        _TRUTHS[rows["all_wheels_on_track"].astype(int)].tolist(),
        progress,
        rows["closest_waypoint"].tolist(),
        [repr(lap_m)] * len(rows),
        _cells(((first + np.arange(len(rows))) * vehicle.step_s).round(6)),
        _STATUS_NAMES[rows["status"]].tolist(),
        _cells(rows["pause_s"].round(6)),
        rows["obstacle_resets"].tolist(),
        _cells(wall_clock[: len(rows)].round(6)),
    )
    table = to_json(list(zip(*columns, strict=True)))
    return table[2:-2].replace(b"],[", b"\n").translate(None, b'"') + b"\n"


def _cells(values: Table) -> list[float | str]:
    """The values, with Python's own spelling in place of those that JSON would spell otherwise."""
    cells, sizes, (least, most) = values.tolist(), np.abs(values), _WITHOUT_EXPONENT
    for row in np.flatnonzero(~((least <= sizes) & (sizes < most)) & (sizes != 0)):
        cells[row] = repr(cells[row])
    return list(cells)


def _actions(
    choices: Table, steer: list[float | str], throttle: list[float | str]
) -> list[int | str]:
    """The index of a discrete action, or else `[steer throttle]`."""
    actions: list[int | str] = choices.tolist()
    if continuous := np.flatnonzero(choices < 0).tolist():
        pairs = to_json([(steer[row], throttle[row]) for row in continuous]).decode()
        spelt = pairs[1:-1].replace('"', "").replace("],", "]\n").replace(",", " ").split("\n")
        for row, action in zip(continuous, spelt, strict=True):
            actions[row] = action
    return actions
