"""A user's vehicle file, from the tournament file to every output."""

import csv
import math
import shutil

import av
import gymnasium
import numpy as np
import pytest
from support.car import V5
from support.command import tournament
from support.gazebo import need_gazebo, world_on
from support.needs import ROOT
from support.pinned import RANGES, listener
from support.racing import batch_of, entrant, order_of, pace_car, race
from support.runs import results, write_tournament

import tournament_worker.learning  # noqa: F401
from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.learning.config import make_config
from tournament_worker.sim.factory import SimulatorCache
from tournament_worker.sim.protocol import BODY, CONTROL, Kind, WorldSpec
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.vehicles.library import BUILT_IN, read_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

KART_FILE = ROOT / "config" / "examples" / "kart.yaml"
KART = read_vehicle(KART_FILE.read_bytes(), "kart.yaml")
FIRST = np.array([0])

MIRROR = """
class Policy:
    sensors = ["rear", "nose"]

    def act(self, seen):
        assert (seen["rear"].shape, seen["nose"].shape) == ((60, 80, 3), (90,))
        return seen["rear"].mean() / 50, seen["nose"].mean() / 5

def make_policy():
    return Policy()
"""


def on(vehicle, order):
    return order.model_copy(update={"own_vehicle": vehicle})


def test_a_copy_of_a_built_in_vehicle_races_as_that_does(tmp_path):
    shutil.copy(BUILT_IN["v4"], tmp_path / "mine.yaml")
    plans = [
        make_plan(str(write_tournament(tmp_path, race={"car": car, "time_limit_s": 3})))
        for car in ("mine.yaml", "V4", "v5")
    ]
    mine, v4, v5 = (race(p.order(p.progress({}).pending[0]))[0].record.digest for p in plans)
    assert mine == v4 != v5


def test_figures_that_a_file_inherits_may_change_only_with_the_rules(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: v5")
    plan = make_plan(str(write_tournament(tmp_path, race={"car": "mine.yaml"})))
    older = V5.model_dump(exclude={"dynamics": {"steering_offset_rad"}})
    earlier = plan.model_copy(update={"own_vehicles": {"mine.yaml": Vehicle(**older)}})
    assert "steering_offset_rad was 0.0" in plan.changes_since(earlier)[0]
    assert plan.changes_since(earlier, upgrading=True) == []


@pytest.mark.parametrize(("stated", "gap_m"), [({}, 2.3), ({"grid_gap_m": 0.75}, 0.75)])
def test_a_long_vehicle_gets_room_on_the_grid(tmp_path, stated, gap_m):
    (tmp_path / "long.yaml").write_text("extends: v6\nbody: {length_m: 1, front_point_m: 0.45}")
    file = write_tournament(tmp_path, race={"car": "long.yaml", **stated})
    plan = make_plan(str(file))
    order = plan.order(plan.progress({}).pending[0])
    assert order.race.grid_gap_m == make_config(tournament=file).order.race.grid_gap_m == gap_m


def test_a_long_built_in_vehicle_gets_room_on_the_grid_too(tmp_path, monkeypatch):
    (tmp_path / "long.yaml").write_text("extends: v6\nbody: {length_m: 1, front_point_m: 0.45}")
    monkeypatch.setitem(BUILT_IN, "long", tmp_path / "long.yaml")
    file = write_tournament(tmp_path, race={"car": "long"})
    (race,) = make_plan(str(file)).tournament.stage_races
    assert race.grid_gap_m == make_config(tournament=file).order.race.grid_gap_m == 2.3


def test_the_control_rate_changes_the_steps_but_not_the_clock():
    slow, quick = (
        race(on(V5.model_copy(update={"control_rate_hz": rate}), order_of(pace_car())))[0].record
        for rate in (15, 100)
    )
    assert not quick.incidents
    assert quick.cars[0].total_time_s == pytest.approx(slow.cars[0].total_time_s, rel=0.02)
    assert quick.decisions == pytest.approx(100 * quick.sim_seconds)


def test_a_car_may_reverse_and_is_held_to_its_limits():
    batch = batch_of(on(KART, order_of(pace_car(), reverse_steps=100)))
    for _ in range(30):
        batch.step(np.array([[[0.0, -5.0]]]), np.array([[-1]]))
    assert batch.rows["speed"][0, 0] == pytest.approx(-1.03, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["builtin", "gazebo"])
def test_both_simulators_drive_it_and_read_its_own_sensors(name):
    if name == "gazebo":
        need_gazebo()
    oval = world_on("oval")
    world = WorldSpec(oval.track, oval.palette, KART, (Kind.CAR, Kind.BOX, Kind.BOT))
    bodies = np.zeros((1, 3), BODY)
    (x, y), conditions = world.track.centre[0], DrawnConditions()
    bodies[0] = [(x + ahead, y, 0, 0, 0, True) for ahead in (0, -0.8, 0.9)]
    simulator = SimulatorCache().get(name, world, 1, frozenset({"rear", "nose"}), gui=False)
    try:
        simulator.begin(0, bodies, conditions, 0)
        (picture,), (ranges,) = (simulator.sense(s, bodies, FIRST, FIRST) for s in ("rear", "nose"))
        red, _, blue = picture[30, 40].tolist()
        assert red > blue + 30  # The box behind, not the blue bot ahead.
        assert ranges[44:46] == pytest.approx(0.9 - 0.2 - 0.45 / 2, abs=0.04)
        for _ in range(60):
            simulator.step(bodies, np.array([[(True, math.radians(10), 1.0, 0)]], CONTROL))
    finally:
        simulator.close()
    assert bodies["speed"][0, 0] == pytest.approx(1.0, abs=0.05)
    assert bodies["speed"][0, 0] / bodies["yaw_rate"][0, 0] == pytest.approx(2.1, abs=0.05)


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """A stage on the kart, then one on another car at another rate, on two engines."""
    folder = tmp_path_factory.mktemp("kart")
    shutil.copy(KART_FILE, folder)
    (folder / "slow.yaml").write_text(KART_FILE.read_text().replace("hz: 30", "hz: 10"))
    (folder / "mirror.py").write_text(MIRROR)
    file = write_tournament(
        folder,
        entrants=["mirror.py", {"model": "builtin:centerline", "options": {"speed": 4.5}}],
        race={"car": "kart.yaml", "laps": 1, "time_limit_s": 1},
        stages=[{"format": "round_robin"}, {"format": "time_trial", "race": {"car": "slow.yaml"}}],
        video="all",
    )
    for engine in ("local", "ros"):
        tournament("run", file, "--out", folder / engine, "--engine", engine, "--allow-code")
    return folder


@pytest.mark.slow
def test_every_engine_races_it_alike_and_its_outputs_keep_its_time(raced):
    local, ros = results(raced / "local"), results(raced / "ros")
    assert local["car"] == ["kart.yaml", "slow.yaml"]
    assert [h["digest"] for h in local["heats"]] == [h["digest"] for h in ros["heats"]]
    for heat in ros["heats"]:
        rate_hz = 30 if heat["stage"] == 1 else 10
        for car in heat["cars"]:
            assert car["reason"] == "time limit reached"
            rows = list(csv.DictReader((raced / "ros" / car["simtrace"]).read_text().splitlines()))
            assert (len(rows), float(rows[-1]["tstamp"])) == (rate_hz + 1, 1.0)
            with av.open(str(raced / "ros" / car["videos"][0])) as video:
                stream = video.streams.video[0]
                assert (stream.average_rate, stream.frames) == (rate_hz, round(1.8 * rate_hz))


@pytest.mark.slow
def test_an_output_notices_a_changed_file_and_outlives_a_lost_one(raced, tmp_path):
    folder = shutil.copytree(raced, tmp_path / "copy")
    tournament("verify", folder / "local", "--allow-code", "--sample", 1)
    (folder / "kart.yaml").write_text(KART_FILE.read_text().replace("0.45", "0.5"))
    again = ("run", folder / "race.yaml", "--out", folder / "local", "--engine", "local")
    refusal = tournament(*again, "--allow-code", status=2).stderr
    assert "kart.yaml.body.length_m was 0.45 and is 0.5" in refusal
    (folder / "kart.yaml").unlink()
    tournament("report", folder / "local")
    tournament("render", folder / "local", "s1-m1-h1", "--view", "top")


@pytest.mark.parametrize(
    ("car", "message"),
    [
        ("v7", "race.car: there is no car 'v7'; use one of f1tenth, v1, v2, v4, v5, v6"),
        ("lost.yaml", "lost.yaml does not exist"),
        ("blind.yaml", "'FRONT_FACING_CAMERA': the car has no sensor 'camera'"),
        ("dense.yaml", "'LIDAR': it reads 64 rays, but this car's lidars.lidar.rays is 90"),
        ("slow.yaml", "speed is 1; the car takes 0.1 to 0.5 m/s"),
    ],
)
def test_a_car_that_does_not_suit_the_field_is_refused_before_racing(tmp_path, car, message):
    (tmp_path / "blind.yaml").write_text("{extends: v5, cameras: {camera: none}}")
    (tmp_path / "dense.yaml").write_text("{extends: v5, lidars: {lidar: {rays: 90}}}")
    (tmp_path / "slow.yaml").write_text("{extends: v5, limits: {max_speed_mps: 0.5}}")
    networks = [listener(tmp_path, name, RANGES) for name in ("FRONT_FACING_CAMERA", "LIDAR")]
    file = write_tournament(tmp_path, entrants=["builtin:straight", *networks], race={"car": car})
    with pytest.raises(InputError, match=message):
        make_plan(str(file))


def test_a_network_can_be_wired_to_an_added_camera(tmp_path):
    keys = listener(tmp_path, "topdown", RANGES)
    keys["options"]["sensors"] = ["rear"]
    rules = {"car": str(KART_FILE), "time_limit_s": 1}
    plan = make_plan(str(write_tournament(tmp_path, entrants=[keys], race=rules)))
    (heat,) = race(plan.order(plan.progress({}).pending[0]))
    assert np.ptp(heat.trials[0].cars["steering_deg"][1:]) > 0
    with pytest.raises(InputError, match="the car has no sensor 'rear'"):
        entrant(tmp_path / "topdown", **keys["options"])


def test_the_environment_takes_it():
    sensors, rules = ["rear", "nose", "state"], {"car": str(KART_FILE)}
    with gymnasium.make("tournament_worker/Race-v0", sensors=sensors, race=rules) as env:
        seen, _ = env.reset(seed=0)
        assert seen in env.observation_space
        assert (seen["rear"].shape, seen["nose"].shape) == ((60, 80, 3), (90,))
        assert env.metadata["render_fps"] == 30
