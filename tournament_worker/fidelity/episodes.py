"""A trace's episodes: where on a track each was driven, and which way round."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from tournament_worker.base.errors import InputError
from tournament_worker.fidelity.trace import Trace
from tournament_worker.race.grid import nearest_distance_m
from tournament_worker.track.geometry import Track
from tournament_worker.track.projection import pose_at, width_at

_SAMPLE_M = 0.05
_OVERHANG_M = 0.4
"""The front point of a car with one wheel on the road is no further than this from the road."""
_LEAST_ON_ROAD = 0.95
_LENGTH_TOLERANCE = 0.01
_SAME_START_M = 0.5
_EVALUATION_REWARDS = (0.0, 0.001, 0.1, 0.5, 1.0)


@dataclass(frozen=True)
class Episode:
    rows: range
    reverse: bool
    """Against the order of the track's waypoints."""
    start_offset: float
    """Its start line, as `race.start_offset` would give it."""


def spans(trace: Trace) -> list[range]:
    """The rows of each episode. A continuous race is one, whatever its `episode` column says."""
    starts = np.flatnonzero(np.diff(trace.steps) < 0) + 1
    return [range(a, b) for a, b in itertools.pairwise([0, *starts.tolist(), len(trace.steps)])]


def episodes_on(track: Track, trace: Trace) -> list[Episode]:
    """Refuses a trace that was not driven on this track, or not by one car."""
    if np.isnan(trace.progress).any():
        raise InputError(
            f"{trace.source} has no column progress with a number in each row."
            " Give a whole simtrace."
        )
    if np.mean(np.diff(trace.steps) <= 0) > 0.25:
        raise InputError(
            f"{trace.source} seems to mix the rows of several cars: its steps do not count up. "
            "Give one car's simtrace."
        )
    along_m = np.linspace(0, track.length_m, int(track.length_m / _SAMPLE_M))
    line = np.array([(*pose_at(track.ribbon, m, 0.0), width_at(track.ribbon, m)) for m in along_m])
    away_m, nearest = KDTree(line[:, :2]).query(np.column_stack([trace.x, trace.y]))
    racing = trace.status == "in_progress"
    _refuse_another_track(
        track, trace, np.mean((away_m - line[nearest, 3] / 2 < _OVERHANG_M)[racing])
    )
    forward = np.cos(trace.yaw_rad - line[nearest, 2]) * racing
    return [_episode(track, trace, rows, forward[rows].sum() < 0) for rows in spans(trace)]


def is_training(trace: Trace, episodes: list[Episode]) -> bool:
    """An evaluation starts every episode in one place, and has DeepRacer's own reward function."""
    firsts = [one.rows.start for one in episodes if trace.steps[one.rows.start] <= 2]
    places = trace.x[firsts] + 1j * trace.y[firsts]
    rewards = trace.reward[~np.isnan(trace.reward)]
    return bool(
        re.search(r"training-simtrace/[^/]*$", trace.source)
        or (np.abs(places - places[:1]) > _SAME_START_M).any()
        or not np.isin(rewards, _EVALUATION_REWARDS).all()
    )


def _episode(track: Track, trace: Trace, rows: range, reverse: bool) -> Episode:
    share = nearest_distance_m(track, trace.x[rows.start], trace.y[rows.start]) / track.length_m
    offset = round((1 - share if reverse else share) - trace.progress[rows.start] / 100, 3) % 1
    return Episode(rows, bool(reverse), float(offset) if track.closed else 0.0)


def _refuse_another_track(track: Track, trace: Trace, on_road: float) -> None:
    logged_m = float(np.median(trace.track_length_m))
    reasons = []
    if on_road < _LEAST_ON_ROAD:
        reasons.append(f"{1 - on_road:.0%} of its poses are off that road")
    if abs(logged_m / track.length_m - 1) > _LENGTH_TOLERANCE:
        reasons.append(f"its track_len is {logged_m:.2f} m, not {track.length_m:.2f} m")
    if reasons:
        raise InputError(
            f"{trace.source} was not driven on {track.name}: {', and '.join(reasons)}. "
            "Give its own track, which is the job's WORLD_NAME."
        )
