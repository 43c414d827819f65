"""Tracks from files, raced by the centre-line driver."""

import numpy as np
import pytest

from tournament_worker.competition.plan import resolve_plan
from tournament_worker.competition.progress import compete
from tournament_worker.running.engines.local import race_heats
from tournament_worker.spec.tournament import Tournament
from tournament_worker.track.library import load_track

pytestmark = pytest.mark.slow

TURN = np.linspace(0, 2 * np.pi, 400, endpoint=False)
HALF_TURN = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 20, endpoint=False))
STRAIGHT = np.linspace(0, 6, 30, endpoint=False)
DOWN_AND_BACK = np.r_[STRAIGHT - 1.05j, 6 + 1.05 * HALF_TURN]

SHAPES = {
    "figure of eight": (6 * np.cos(TURN) + 3j * np.sin(2 * TURN), 0.55),
    "straights that nearly touch": (np.r_[DOWN_AND_BACK, 6 - DOWN_AND_BACK], 1.04),
    "turns tighter than the half width": (5 * np.sin(TURN) - 2j * np.cos(TURN), 1.1),
    "model-scale circuit": ((50 + 10 * np.cos(3 * TURN)) * np.exp(-1j * TURN), 1.1),
}


def test_awkward_centre_lines_are_raced_without_incident(tmp_path):
    for name, (points, half_m) in SHAPES.items():
        rows = "".join(f"{point.real},{point.imag},{half_m},{half_m}\n" for point in points)
        (tmp_path / f"{name}.csv").write_text(rows)
    keys = {"track": list(SHAPES), "race": {"laps": 1}, "video": "none"}
    tournament = Tournament.model_validate(keys | {"entrants": ["builtin:centerline"]})
    plan = resolve_plan(tournament, str(tmp_path), allow_code=False)
    orders = [plan.order(fixture) for fixture in compete(tournament, plan.names, {}).pending]
    records = [record for record, _ in race_heats(orders)]

    assert len(records) == len(SHAPES)
    for record in records:
        track, (car,) = load_track(record.order.track), record.cars
        assert (track.closed, car.status, record.incidents) == (True, "finished", ()), track.name
        # At 1 m/s, a jump in progress across the crossing would show as a lap that is too short.
        assert car.total_time_s == pytest.approx(track.length_m, rel=0.15), track.name
