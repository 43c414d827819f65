"""DeepRacer's simtrace CSV."""

from collections.abc import Iterator, Sequence

import numpy as np

from tournament_worker.base.arrays import Table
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


def simtrace(record: HeatRecord, trials: Sequence[TrialSteps], slot: int) -> bytes:
    order, lines = record.order, [HEADER]
    lap_m, vehicle = load_track(order.track, order.race.reverse).length_m, order.vehicle
    for index, (trial, first) in enumerate(zip(trials, first_rows(trials), strict=True)):
        rows = trial.cars[:, slot]
        rows = rows[rows["status"] != Status.GONE]
        # Laps count as episodes in a continuous race, and trials do in any other.
        episodes = rows["lap"] if len(trials) == 1 else np.full(len(rows), index)
        lines += _lines(rows, episodes, first, trial.wall_clock, lap_m, vehicle)
    return "".join(lines).encode()


def _answers(rows: Table) -> Table:
    """The answer to each row's pose, which the step log keeps in the row that it led to.

    Nobody is asked about the pose that ends a car's trial, so that row repeats the answer before.
    """
    commands = rows[["steering_deg", "throttle_mps", "choice"]].copy()
    answered = np.flatnonzero(rows["status"][1:] != Status.PARK)
    commands[answered] = commands[answered + 1]
    return commands


def _lines(
    rows: Table, episodes: Table, first: int, wall_clock: Table, lap_m: float, vehicle: Vehicle
) -> Iterator[str]:
    commands = _answers(rows)
    columns = (
        episodes,
        np.arange(1, len(rows) + 1),
        rows["x"] + vehicle.body.front_point_m * np.cos(rows["yaw"]),
        rows["y"] + vehicle.body.front_point_m * np.sin(rows["yaw"]),
        np.degrees(rows["yaw"]),
        commands["steering_deg"],
        commands["throttle_mps"],
        commands["choice"],
        rows["reward"],
        rows["done"],
        rows["all_wheels_on_track"],
        rows["progress"],
        rows["closest_waypoint"],
        ((first + np.arange(len(rows))) * vehicle.step_s).round(6),
        _STATUS_NAMES[rows["status"]],
        rows["pause_s"].round(6),
        rows["obstacle_resets"],
        wall_clock[: len(rows)].round(6),
    )
    length = repr(lap_m)
    for row in zip(*(column.tolist() for column in columns), strict=True):
        episode, step, x, y, yaw, steering_deg, speed_mps, choice, reward, done, *rest = row
        on_track, progress, waypoint, stamp, status, pause_s, resets, now = rest
        steer, throttle = repr(steering_deg), repr(speed_mps)
        action = choice if choice >= 0 else f"[{steer} {throttle}]"
        yield (
            f"{episode},{step}.0,{x},{y},{yaw},{steer},{throttle},{action},{reward},{done},"
            f"{on_track},{100 if progress == 100 else progress},{waypoint},{length},{stamp},"
            f"{status},{pause_s},{resets},{now}\n"
        )
