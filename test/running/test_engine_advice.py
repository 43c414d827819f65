"""A job that would take minutes longer on `ros`, for nothing, says so before its first heat."""

import os
import signal

import pytest
from support.runs import Run, pace_cars, write_tournament

from tournament_worker.competition.plan import make_plan
from tournament_worker.running.engine_advice import advise_local

FIELD = pace_cars(*(round(1 + n / 100, 2) for n in range(64)))
LONG = {"laps": 999}


def is_advised(plan, caplog, unraced=None):
    progress = plan.progress({})
    unraced = unraced or len(progress.pending)
    advise_local(plan, progress, len(progress.pending) - unraced, unraced)
    return "--engine local" in caplog.text


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, False),
        ({"entrants": FIELD}, True),
        ({"race": LONG}, True),
        ({"race": LONG | {"time_limit_s": 30}}, False),
        ({"format": "time_trial", "duration_s": 3600, "repeats": 5, "rank_by": "best_lap"}, True),
        ({"entrants": FIELD, "format": "swiss", "rounds": 1}, False),
        ({"entrants": FIELD, "format": "swiss", "rounds": 20}, True),
        ({"stages": [{"format": "time_trial"}, {"format": "knockout", "race": LONG}]}, True),
        ({"race": LONG, "entrants": [*pace_cars(1.0), {"name": "Node", "model": "ros:"}]}, False),
    ],
)
def test_which_jobs_are_told(tmp_path, caplog, keys, expected):
    assert is_advised(make_plan(str(write_tournament(tmp_path, **keys))), caplog) == expected


def test_reused_heats_do_not_count(tmp_path, caplog):
    assert not is_advised(make_plan(str(write_tournament(tmp_path, entrants=FIELD))), caplog, 5)


@pytest.mark.slow
def test_the_command_says_it_once_before_the_first_heat(tmp_path):
    file = write_tournament(tmp_path, entrants=FIELD, race={"time_limit_s": 0.2})
    with Run(tmp_path / "log", file, "--out", tmp_path / "out") as run:
        run.wait_until(lambda: run.heats_done >= 2, "two heats")
        os.kill(run.process.pid, signal.SIGINT)
        run.finish(130)
    before, _, after = run.output.partition("[1/")
    assert (before.count("--engine local"), after.count("--engine local")) == (1, 0)
