"""Estimate from traces of many laps how much older the camera's frame is than the logged pose.

scripts/python scripts/camera_delay.py TRACE...

A camera model steers by where the car was when the frame was taken. So its steering is best
predicted from the logged pose at that time, by what it did near that pose on other laps.
"""

import argparse

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from tournament_worker.base.arrays import Floats, Ints
from tournament_worker.fidelity.trace import Trace, read_trace

LAGS_ROWS = np.arange(-0.5, 2.01, 0.125)
MARGIN_ROWS = 3
"""A row counts if this many on each side are in progress too."""
MOST_ROWS = 9000
"""The last ones, since a model changes while it trains."""
NEIGHBOURS = 50
SAME_PASS_ROWS = 10
METRES_PER_RAD = 0.7
RIDGE = np.diag([1e-6, 0.01, 0.01, 0.01])
HARMONIC_FRAME_S = 0.066
"""Gazebo Harmonic takes a frame at each multiple of this, since it cuts 1/15 s to milliseconds."""


def delay_by_steering_s(trace: Trace) -> float:
    racing = sliding_window_view(trace.status == "in_progress", 2 * MARGIN_ROWS + 1).all(axis=1)
    rows = (np.flatnonzero(racing) + MARGIN_ROWS)[-MOST_ROWS:]
    errors = [_steering_error(trace, rows, lag) for lag in LAGS_ROWS]
    return float(LAGS_ROWS[np.argmin(errors)] * np.median(np.diff(trace.stamps_s)))


def _steering_error(trace: Trace, rows: Ints, lag_rows: float) -> float:
    """Of a plane through the commands at each row's neighbours, all poses taken that far back."""
    x, y, yaw = (
        np.interp(rows - lag_rows, np.arange(len(values)), values)
        for values in (trace.x, trace.y, np.unwrap(trace.yaw_rad))
    )
    points = np.column_stack([x, y, METRES_PER_RAD * np.cos(yaw), METRES_PER_RAD * np.sin(yaw)])
    near = KDTree(points).query(points, NEIGHBOURS)[1]
    turns = np.angle(np.exp(1j * (yaw[near] - yaw[:, None])))
    terms = np.stack([np.ones(near.shape), x[near] - x[:, None], y[near] - y[:, None], turns], 1)
    terms *= (np.abs(rows[near] - rows[:, None]) > SAME_PASS_ROWS)[:, None]
    steering = trace.steering_deg[rows]
    planes = np.linalg.solve(terms @ terms.swapaxes(1, 2) + RIDGE, terms @ steering[near, None])
    return float(np.mean(np.minimum((planes[:, 0, 0] - steering) ** 2, np.ptp(steering) ** 2 / 2)))


def delay_by_stamps_s(stamps_s: Floats) -> float | None:
    """How long after Harmonic's frames the rows are stamped, if they keep time with those.

    Stamps cannot tell whole frames apart, so this is the answer that is nearest to one frame.
    """
    phase = np.exp(2j * np.pi * stamps_s / HARMONIC_FRAME_S).mean()
    return (1 + np.angle(phase) / (2 * np.pi)) * HARMONIC_FRAME_S if abs(phase) > 0.5 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", metavar="trace", help="a simtrace or a log")
    for location in parser.parse_args().traces:
        trace = read_trace(location)
        print(f"{location}: {1000 * delay_by_steering_s(trace):.0f} ms by its steering")
        if delay_s := delay_by_stamps_s(trace.stamps_s):
            print(f"{location}: {1000 * delay_s:.0f} ms by its stamps")


if __name__ == "__main__":
    main()
