"""Whole heats in real Gazebo."""

import contextlib
import json
import subprocess
import time

import numpy as np
import pytest
from support.command import COMMAND
from support.gazebo import gazebos_under, in_gazebo, need_gazebo
from support.needs import ROOT
from support.racing import entrant, order_of, pace_car, race
from support.traces import errors_m

from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.sim.gazebo.drivetrain import replay
from tournament_worker.spec.conditions import Conditions

pytestmark = pytest.mark.slow

MODELS = ROOT / "config" / "models"


@pytest.fixture(autouse=True)
def _gazebo():
    need_gazebo()


def test_a_heat_is_the_same_alone_and_after_others_on_the_same_server():
    cars = entrant(MODELS / "falcon"), pace_car(1.5)
    rules = {"track": "kidney", "time_limit_s": 4, "obstacles": {"count": 1}, "bots": {"count": 1}}
    heat = in_gazebo(order_of(*cars, seed=1, **rules))
    other = in_gazebo(order_of(*cars[::-1], seed=2, conditions=Conditions(grip=0.4), **rules))
    digests, servers = [], set()
    with contextlib.closing(HeatRunner()) as runner:
        for order in (other, heat):
            digests += [done.record.digest for done in runner.race([order], lambda arenas: [])]
            servers |= {server.pid for server in gazebos_under()}
    assert len(servers) == 1
    assert not gazebos_under()
    assert race(heat)[0].record.digest == digests[1] != digests[0]


def test_six_speeds_rank_the_same_and_lap_within_three_percent_of_the_built_in_car():
    speeds = (1.2, 0.9, 1.4, 1.0, 1.3, 1.1)
    orders = [order_of(pace_car(speed), seed=seed) for seed, speed in enumerate(speeds)]
    built_in, gazebo = (
        np.array([heat.record.cars[0].total_time_s for heat in heats])
        for heats in (race(*orders), race(*map(in_gazebo, orders), arenas=1))
    )
    assert gazebo == pytest.approx(built_in, rel=0.03)
    assert gazebo.argsort().tolist() == built_in.argsort().tolist() == [2, 4, 0, 5, 3, 1]


def test_the_demos_camera_entrants_finish_though_gazebo_is_killed_once(tmp_path):
    (tmp_path / "race.yaml").write_text(
        json.dumps(
            {
                "track": "kidney",
                "simulator": "gazebo",
                "format": "time_trial",
                "video": "none",
                "race": {"laps": 1},
                "entrants": [{"name": n, "model": str(MODELS / n)} for n in ("falcon", "heron")],
            }
        )
    )
    arguments = ["run", "race.yaml", "--out", "out", "--engine", "local", "--workers", "1"]
    with subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as run:
        while not (servers := gazebos_under(run.pid)):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.1)
        servers[0].kill()
        errors = run.communicate()[1]
    assert run.returncode == 0, errors
    heats = json.loads((tmp_path / "out" / "results.json").read_text())["heats"]
    assert [car["status"] for heat in heats for car in heat["cars"]] == ["finished"] * 2
    for record in (tmp_path / "out" / "heats").glob("*/record.json"):
        assert json.loads(record.read_text())["incidents"] == []


@pytest.mark.parametrize(
    "trace", ["2022_reinvent_drfc_v4", "champ_v5_TRAINING", "2026_harmonic_continuous_TRAINING"]
)
def test_gazebos_car_follows_deepracers(shared, trace):
    """The shortest trace of each profile. benchmarks/gazebo.py replays them all."""
    assert np.median(errors_m(shared / "simtrace", trace, replay)) <= 0.15
