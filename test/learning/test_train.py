"""`tournament train`: what it leaves, how it goes on, and how it stops."""

import contextlib
import json
import signal
import subprocess

import numpy as np
import pytest
import torch
from support.car import V5
from support.command import COMMAND
from support.entrants import RECORDED, resolve_all
from support.maps import write_circle, write_map
from support.racing import race
from support.runs import write_tournament
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tournament_worker.base.errors import InputError
from tournament_worker.cli.main import main
from tournament_worker.competition.plan import make_plan
from tournament_worker.learning.config import make_config, resolve_tracks
from tournament_worker.learning.practice import Practice
from tournament_worker.learning.training import checkpoints
from tournament_worker.learning.training.algorithms import ALGORITHMS
from tournament_worker.learning.training.batches import Batches
from tournament_worker.learning.training.courses import courses_of, share_out
from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

LISTED = [{"steering_angle": angle, "speed": 1.0} for angle in (-15, -5, 0, 5, 15)]


def train(*words, status=0):
    assert main(["train", "--track", "oval", *map(str, words)]) == status


def entrant_of(folder, checkpoint):
    entry = EntrantSpec(model=str(folder), checkpoint=checkpoint)
    return resolve_entrants([entry], ".", allow_code=False)[0]


def logged(folder, tag):
    return EventAccumulator(str(folder / "tensorboard")).Reload().Scalars(tag)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "ppo"
    train("--out", out, "--steps", 16_000, "--evaluate-every", 8_000, "--entropy", 0.001,
          "--keep-checkpoints")  # fmt: skip
    return out


def test_ppo_learns_and_logs(trained):
    paces = logged(trained, "eval/pace_mps")
    assert [event.step for event in paces] == [0, 8192, 16384]
    assert paces[-1].value > 1.3 * paces[0].value
    assert len(logged(trained, "train/entropy_loss")) == 4
    for which in ("best", "last"):
        entrant = entrant_of(trained, which)
        assert (entrant.checkpoint, entrant.sensors) == (f"{which}.pt", ("state",))
        assert entrant.speed_scale == 1


def test_its_kept_checkpoints_race_once_each(trained):
    entrants = resolve_all({"model": str(trained), "checkpoint": "all"})
    assert [one.name for one in entrants] == ["ppo 0", "ppo 8192", "ppo 16384"]
    assert entrants[-1].version == entrant_of(trained, "last").version
    assert len({one.version for one in entrants}) == 3


def test_it_continues_from_a_checkpoint(trained, tmp_path):
    out = tmp_path / "further"
    train("--out", out, "--continue-from", trained, "--steps", 1, "--learning-rate", 1e-5)
    before, (first, second) = logged(trained, "eval/pace_mps")[-1], logged(out, "eval/pace_mps")
    assert (first.step, first.value, second.step) == (before.step, before.value, 20480)
    assert logged(out, "train/learning_rate")[0].value == pytest.approx(1e-5)

    assert not list(out.glob("step_*"))

    best = (out / "best.pt").read_bytes()
    train("--out", out, "--continue-from", out, "--steps", 1, "--learning-rate", 1)
    assert (out / "best.pt").read_bytes() == best, "a ruinous update must not replace the best"
    assert (out / "last.pt").read_bytes() != best


def test_it_takes_a_users_actions_and_reward(tmp_path):
    metadata, reward, out = (tmp_path / name for name in ("old.json", "reward.py", "out"))
    metadata.write_text(json.dumps({"action_space": LISTED, "version": 1}))
    reward.write_text("def reward_function(params): return -1")
    train("--out", out, "--model-metadata", metadata, "--reward-function", reward,
          "--sensor", "lidar", "--algorithm", "ars", "--steps", 1, "--envs", 1)  # fmt: skip
    written = json.loads((out / "model_metadata.json").read_text())
    assert written["action_space"] == [action | {"speed": 0.3} for action in LISTED]
    assert entrant_of(out, "last").sensors == ("lidar",)
    [rewards], [lengths] = (logged(out, f"rollout/ep_{tag}_mean") for tag in ("rew", "len"))
    assert rewards.value == -lengths.value


def test_it_records_its_car_and_continues_in_it(tmp_path):
    file, out = write_tournament(tmp_path, race={"car": "v6"}), tmp_path / "out"
    quick = ("--out", out, "--steps", 1, "--envs", 1)
    train(*quick, "--algorithm", "ars", "--tournament", file)
    assert entrant_of(out, "last").trained_on == "v6"
    train(*quick, "--continue-from", out)
    assert entrant_of(out, "last").trained_on == "v6"


def test_it_trains_on_the_scan_of_the_f1tenth_car_and_races_it_on_the_map(tmp_path):
    write_map(tmp_path / "maps")
    write_circle(tmp_path / "maps/ring_centerline.csv")
    file, out = write_tournament(tmp_path, race={"car": "f1tenth"}), tmp_path / "out"
    train("--out", out, "--tournament", file, "--sensor", "lidar",
          "--algorithm", "ars", "--steps", 1, "--envs", 1)  # fmt: skip
    assert json.loads((out / "model_metadata.json").read_text())["sensor"] == ["SCAN"]
    keys = {"track": "ring", "track_dir": "maps", "format": "time_trial"}
    plan = make_plan(
        str(write_tournament(tmp_path, entrants=["out"], race={"time_limit_s": 1}, **keys))
    )
    (heat,) = race(plan.order(plan.progress({}).pending[0]))
    assert (heat.record.order.race.car, heat.record.order.track.name) == ("f1tenth", "ring_map")
    assert heat.record.cars[0].distance_m > 0.2


def test_an_environment_has_the_car_and_the_speed_that_a_race_would():
    own = {"sensor": "STATE", "action_space": DEFAULT_ACTIONS}
    plain = make_config(model_metadata=own).order
    assert (plain.race.car, plain.entrants[0].speed_scale) == ("v5", 1)
    assert make_config(model_metadata=own | {"version": 6}).order.race.car == "v6"
    rival = RECORDED / "first_version"
    assert make_config(opponent=rival).order.race.car == "v1"
    with pytest.raises(InputError, match=r"Set race\.car"):
        make_config(model_metadata=own | {"version": 6}, opponent=rival)


def test_divergence_spoils_no_checkpoint(tmp_path, capsys):
    train("--out", tmp_path, "--steps", 1, "--learning-rate", 1e30, status=1)
    assert "training diverged" in capsys.readouterr().err
    assert all(weights.isfinite().all() for weights in torch.load(tmp_path / "last.pt").values())


def test_ars_repeats_itself_and_continues(tmp_path):
    ars = ["--algorithm", "ars", "--steps", 1, "--opponent", "builtin:centerline", "--envs", 1]
    for name in ("a", "b"):
        train("--out", tmp_path / name, "--seed", 1, *ars)
    assert (tmp_path / "a/last.pt").read_bytes() == (tmp_path / "b/last.pt").read_bytes()
    before = torch.load(tmp_path / "a/last.pt")["1.weight"]
    train("--out", tmp_path / "a", "--continue-from", tmp_path / "a", "--learning-rate", 1e-6, *ars)
    assert before.abs().max() > 0.01
    assert torch.allclose(torch.load(tmp_path / "a/last.pt")["1.weight"], before, atol=1e-4)


@pytest.mark.filterwarnings("error")
def test_ppos_minibatches_suit_any_number_of_races():
    with contextlib.closing(Practice(make_config(), 3)) as practice:
        model = ALGORITHMS["ppo"](Batches([practice], seed=0), 0, "cpu", None, None).model
    assert 3 * model.n_steps == 8 * model.batch_size == 4080


@pytest.mark.parametrize(
    ("name", "sensor", "actions"),
    [
        ("ppo", "STATE", DEFAULT_ACTIONS),
        ("ppo", "FRONT_FACING_CAMERA", DEFAULT_ACTIONS),
        ("ppo", "STEREO_CAMERAS", LISTED),
        ("ars", "STATE", LISTED),
        ("ars", "LIDAR", DEFAULT_ACTIONS),
    ],
)
def test_the_entrant_acts_as_the_trained_policy_does(tmp_path, name, sensor, actions):
    config = make_config(model_metadata={"sensor": sensor, "action_space": actions, "version": 5})
    config = checkpoints.as_it_will_race(config)
    with contextlib.closing(Practice(config, 2)) as practice:
        env = Batches([practice], seed=0)
        algorithm = ALGORITHMS[name](env, 0, "cpu", None, None)
        for parameter in algorithm.model.policy.parameters():  # Untrained outputs are all near 0.
            parameter.data += torch.randn_like(parameter) / (2 * parameter.shape[-1])
        checkpoints.save(open_store(str(tmp_path)), "last", algorithm, config.metadata)
        entrant, seats, seen = entrant_of(tmp_path, "last"), np.arange(2), env.reset()
        policy = load_policy(entrant, V5)
        for _ in range(5):
            chosen = algorithm.model.predict(seen, deterministic=True)[0]
            sensed = {one: practice.batch.observe(one, seats, 0 * seats) for one in entrant.sensors}
            wanted = practice.actions.decode(chosen, 2).commands
            assert policy.act(seats, sensed, 60).commands == pytest.approx(wanted, abs=1e-3)
            seen = env.step(chosen)[0]


def test_every_track_is_driven_both_ways_from_each_slot():
    tracks = resolve_tracks(["oval", "kidney"], None)
    courses = courses_of(make_config(opponent="builtin:straight"), tracks)
    assert len({(c.order.track, c.order.race.reverse, c.slots) for c in courses}) == 8
    assert all(c.order.entrants[c.slots[0]].kind == "learner" for c in courses)
    assert [arenas for _, arenas in share_out(courses, 10)] == [2, 2, 1, 1, 1, 1, 1, 1]
    assert [course.order.track for course, _ in share_out(courses, 2)] == tracks


def test_ctrl_c_saves(tmp_path):
    command = [*COMMAND, "train", "--track", "oval", "--out", tmp_path, "--evaluate-every", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert any("4,096 steps" in line for line in run.stderr)
            (tmp_path / "last.pt").unlink()
            run.send_signal(signal.SIGINT)
            assert "saved last" in run.stderr.read()
            assert run.wait() == 130
        finally:
            run.kill()
    assert entrant_of(tmp_path, "last").checkpoint == "last.pt"
    assert checkpoints.load(str(tmp_path), "last").steps >= 4096


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--out {trained}", "is not empty"),
        ("--out s3://league/ada", "Train into a folder"),
        ("--algorithm ars --entropy 0.1", "belongs to PPO"),
        ("--device abacus", "cannot use 'abacus'"),
        ("--track kidney --envs 1", "there are 2 tracks"),
        ("--continue-from {trained} --algorithm ars", "was trained by ppo"),
        ("--continue-from {trained} --sensor camera", "Leave out --sensor"),
        ("--continue-from {damaged}", "last.state is damaged"),
        ("--continue-from {damaged} --checkpoint best", "best.state is missing"),
    ],
)
def test_mistakes_are_explained(trained, tmp_path, capsys, words, message):
    damaged = open_store(str(tmp_path / "damaged"))
    damaged.write("model_metadata.json", (trained / "model_metadata.json").read_bytes())
    damaged.write("trainer/last.state", (trained / "trainer/last.state").read_bytes()[:999])
    words = [word.format(trained=trained, damaged=damaged.location) for word in words.split()]
    before = open_store(str(trained)).sizes()
    train("--out", tmp_path / "out", *words, status=2)
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    assert open_store(str(trained)).sizes() == before
