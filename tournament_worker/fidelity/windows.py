"""Replays a trace's commands open loop, and compares the motion over windows of one second.

The car drives each episode once, from rest, and never sees where the real one went. A window
takes the logged pose at its first row, and adds the motion that the simulated car made from there.
So its velocity and its actuators' state come from earlier commands alone, in any simulator.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tournament_worker.base.arrays import Bools, Floats, Ints, Table
from tournament_worker.base.errors import InputError
from tournament_worker.fidelity.trace import Trace
from tournament_worker.sim.protocol import SCRIPT
from tournament_worker.vehicles.vehicle import Body, Limits

WINDOW_ROWS = 15
LEAD_ROWS = 3
STRIDE_ROWS = 5
LONGEST_ROW_S = 10.0
"""A longer gap between stamps is cut to this, so that a wild stamp cannot take hours to replay."""

_HELD = ("prepare", "pause", "park")
_HELD_WITHIN_M = 0.0005
"""A car that DeepRacer holds still trembles by less than this."""


def window_starts(trace: Trace, stride: int = STRIDE_ROWS) -> Ints:
    """Each i divisible by `stride` whose rows i-3 to i+15 are in progress, with rising stamps."""
    span = LEAD_ROWS + WINDOW_ROWS
    starts = np.arange(LEAD_ROWS, len(trace.status) - WINDOW_ROWS)
    if len(starts):
        racing = sliding_window_view(trace.status == "in_progress", span + 1).all(axis=1)
        rising = sliding_window_view(np.diff(trace.stamps_s) > 0, span).all(axis=1)
        starts = starts[racing & rising & (starts % stride == 0)]
    if not len(starts):
        raise InputError(
            f"{trace.source} has no window to measure. Give a trace with at least "
            f"{span + stride} rows on end with episode_status in_progress and a rising tstamp."
        )
    return starts


def script_of(trace: Trace, limits: Limits, speed_scale: float = 1.0) -> Table:
    """One row of `SCRIPT` for each row of the trace: the step that ends at that row's pose."""
    script = np.zeros(len(trace.status), SCRIPT)
    steps = script[1:]
    steps["duration_s"], steps["driving"] = _durations_s(trace), _driven(trace)
    steps["steering_rad"] = np.radians(
        trace.steering_deg[:-1].clip(-limits.max_steering_deg, limits.max_steering_deg)
    )
    steps["speed_mps"] = (
        trace.speed_mps[:-1].clip(limits.min_speed_mps, limits.max_speed_mps) * speed_scale
    )
    return script


def _durations_s(trace: Trace) -> Floats:
    """How long each row's command acted, but for the last row's: up to the row's own stamp."""
    gaps_s = np.diff(trace.stamps_s).clip(0, LONGEST_ROW_S)
    # No stamp tells when an episode's first step began, so it is taken to last as the second does.
    opens = np.diff(trace.steps[:-1], prepend=np.inf) < 0
    return np.where(opens, gaps_s, np.roll(gaps_s, 1))


def _driven(trace: Trace) -> Bools:
    """Whether each row's command, but for the last row's, took the car to the next row's pose."""
    held = np.isin(trace.status, _HELD)
    # DeepRacer ignores the answer to the last row of a hold. This project's races obey it.
    left = np.hypot(np.diff(trace.x), np.diff(trace.y)) > _HELD_WITHIN_M
    # Old traces have no `prepare` rows: only the step count tells that the car was put back.
    return np.asarray(~held[1:] & (~held[:-1] | left) & (np.diff(trace.steps) >= 0))


def misses(trace: Trace, body: Body, poses: Floats, starts: Ints) -> NDArray[np.complex128]:
    """Each window's predicted minus logged position: metres ahead + i * metres to the left."""
    x, y, yaw = poses.T
    simulated = x + 1j * y + body.front_point_m * np.exp(1j * yaw)
    logged = trace.x + 1j * trace.y
    ends = starts + WINDOW_ROWS
    predicted = (simulated[ends] - simulated[starts]) * np.exp(-1j * yaw[starts])
    actual = (logged[ends] - logged[starts]) * np.exp(-1j * trace.yaw_rad[starts])
    return np.asarray(predicted - actual)
