"""The F1TENTH car as its users meet it: from a tournament file, with outside networks."""

import csv
import shutil
import statistics

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support.command import tournament
from support.f1tenth import BEAMS, DATA, driver, gap, heat_of, network, reference_laps
from support.maps import write_map
from support.racing import entrant, race
from support.runs import digests, results, write_tournament
from support.tflite import write_linear

import tournament_worker.learning  # noqa: F401
from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.spec.entrant import EntrantSpec

WALL_FOLLOWER = """
class Policy:
    sensors = ["lidar", "state"]

    def act(self, observation):
        scan, state = observation["lidar"], observation["state"]
        assert scan.shape == (1080,)
        return 20 * (scan[720] - scan[359]) - 2 * state["yaw_rate"], min(state["speed"] + 1, 3)

def make_policy():
    return Policy()
"""
GAP = {"model": "builtin:gap"}
RANGES = {"steering_angle": {"low": -24, "high": 24}, "speed": {"low": 0, "high": 8}}


@pytest.mark.slow
@pytest.mark.parametrize("size", BEAMS)
def test_networks_trained_elsewhere_lap_at_their_times_in_f1tenth_gym(shared, size):
    """The median, since now and then one of them grazes a wall, as it does there."""
    times_s = {name: lap_s for (name, own), lap_s in reference_laps().items() if own == size}
    assert len(times_s) == 5
    for name, theirs_s in times_s.items():
        entrant, track = network(size), DATA / f"maps/{name}.yaml"
        heats = race(*(heat_of(entrant, track=track, seed=seed) for seed in range(3)))
        ours_s = statistics.median(heat.record.cars[0].total_time_s for heat in heats)
        assert ours_s == pytest.approx(theirs_s, rel=0.02), name


@pytest.mark.slow
def test_they_crash_where_they_crash_in_f1tenth_gym(shared):
    orders = [heat_of(network(size), track=DATA / "maps/aut.yaml", max_resets=0) for size in BEAMS]
    for order in orders:
        (heat,) = race(order)
        assert heat.record.incidents[0].hit == "wall"
        assert heat.record.cars[0].completion == pytest.approx(0.33, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("reverse", [False, True])
def test_the_gap_follower_laps_the_hall_cleanly_and_passes_a_slow_car(reverse):
    (heat,) = race(heat_of(driver("builtin:centerline", speed=2), gap(7), reverse=reverse))
    slow, quick = heat.record.cars
    assert not heat.record.incidents
    assert quick.total_time_s < 18 < slow.total_time_s


def test_the_gap_follower_is_refused_a_lidar_that_faces_backwards():
    with pytest.raises(InputError, match="needs a lidar that looks ahead"):
        entrant("builtin:gap")


def test_a_network_reads_the_yaw_rate_only_of_a_car_that_measures_it(tmp_path):
    write_linear(tmp_path / "net.tflite", (1, 2), np.eye(2))
    options = {"sensors": [["yaw_rate", "speed"]], "action_space": RANGES}
    assert driver(tmp_path / "net.tflite", **options).sensors == ("state",)
    with pytest.raises(InputError, match="only a car with odometry"):
        resolve_entrants(
            [EntrantSpec(model=str(tmp_path / "net.tflite"), options=options)],
            ".",
            allow_code=False,
        )


def test_its_defaults_are_roboracers_and_give_way_to_the_file(tmp_path):
    def settings(race, **keys):
        file = write_tournament(tmp_path, race={"car": "F1TENTH", **race}, **keys)
        plan = make_plan(str(file))
        order = plan.order(plan.progress({}).pending[0])
        rules = order.race.grid_gap_m, order.race.collision_penalty_s, order.race.reverse_steps
        return *rules, order.conditions.command_jitter_s

    assert settings({}) == (0.8, 2, 120, 0)
    own = {"grid_gap_m": 0, "collision_penalty_s": 5, "reverse_steps": 15}
    assert settings(own, conditions={"command_jitter_s": 0.011}) == (0, 5, 15, 0.011)


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """Three kinds of entrant on a traced map, with ruled and then physical contact."""
    folder = tmp_path_factory.mktemp("f1tenth")
    write_map(folder)
    (folder / "follower.py").write_text(WALL_FOLLOWER)
    write_linear(folder / "net.tflite", (1, 271, 1), np.outer([0.01, 0], np.linspace(-1, 1, 271)))
    scan = {"lidar": {"beams": 271, "noise_m": 0.5, "max_m": 3}}
    net = {"model": "net.tflite", "options": {"sensors": [scan], "action_space": RANGES}}
    file = write_tournament(
        folder,
        track="ring_map.yaml",
        entrants=["follower.py", net, GAP],
        race={"car": "f1tenth", "time_limit_s": 3},
        stages=[
            {"format": "grand_prix", "qualifying": False, "race": {"contact": contact}}
            for contact in ("ruled", "physical")
        ],
    )
    for engine in ("local", "ros"):
        tournament("run", file, "--out", folder / engine, "--engine", engine, "--allow-code")
    return folder


@pytest.mark.slow
def test_engines_race_it_alike_and_log_it_at_its_rate(raced):
    assert digests(raced / "local") == digests(raced / "ros")
    assert results(raced / "ros")["car"] == "f1tenth"
    for heat in results(raced / "ros")["heats"]:
        for car in heat["cars"]:
            assert car["reason"] == "time limit reached"
            rows = list(csv.DictReader((raced / "ros" / car["simtrace"]).read_text().splitlines()))
            assert (len(rows), float(rows[-1]["tstamp"])) == (121, 3.0)
            assert max(float(row["progress"]) for row in rows) > 1


@pytest.mark.slow
def test_a_run_resumes_and_verifies(raced, tmp_path):
    folder = shutil.copytree(raced, tmp_path / "copy")
    out = folder / "local"
    shutil.rmtree(out / "heats" / max(digests(out)))
    again = tournament(
        "run", folder / "race.yaml", "--out", out, "--engine", "local", "--allow-code"
    )
    assert again.stderr.count("\n[") + again.stderr.startswith("[") == 1
    assert digests(out) == digests(raced / "ros")
    tournament("verify", out, "--allow-code")


@pytest.mark.slow
def test_a_sweep_shows_a_weak_motor(tmp_path):
    file = write_tournament(tmp_path, track="walled_hall", entrants=[GAP], race={"car": "f1tenth"})
    values = "--parameter", "motor", "--values", 0.2, 1, "--episodes", 1
    tournament("sweep", file, "--out", tmp_path / "out", *values)
    weak, strong = csv.DictReader((tmp_path / "out/sweep.csv").read_text().splitlines())
    assert weak["finished"] == strong["finished"] == "1"
    assert float(weak["lap_time_s_mean"]) > float(strong["lap_time_s_mean"]) + 0.5


@pytest.mark.slow
def test_the_environment_gives_its_scan_and_ends_at_a_wall():
    rules = {"car": "f1tenth", "max_resets": 0}
    keys = {"track": "walled_hall", "sensors": "lidar", "model_metadata": {"action_space": RANGES}}
    with gymnasium.make("tournament_worker/Race-v0", race=rules, **keys) as env:
        check_env(env.unwrapped, skip_render_check=True)
        assert env.reset(seed=1)[0].shape == (1080,)
        while not (step := env.step([0, 1]))[2]:
            pass
    assert step[-1]["status"] == "crashed"
    assert step[-1]["speed"] > 7
