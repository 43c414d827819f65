"""Exports of ML-Agents that were trained with `serve mlagents`, and those that were not."""

import json

import numpy as np
import pytest
from support.command import tournament
from support.entrants import RECORDED, act_in_turn, resolve
from support.mlagents import write_export
from support.runs import digests, results, write_tournament

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import RayFeed
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.policies.stamp import STANDARD_ACTIONS, standard_metadata
from tournament_worker.vehicles.library import builtin_vehicle

TRAINED = RECORDED / "unity_served"
"""Trained and exported by `mlagents-learn`, with the settings of config/examples/mlagents.yaml."""
STANDARD, CUSTOM = [(11,), (7,)], [(11,), (13,)]
USUAL = {"sensor": ["RAYS", "STATE"], "action_space": STANDARD_ACTIONS["continuous"]}
FASTER = USUAL | {"action_space": USUAL["action_space"] | {"speed": {"low": 1, "high": 4}}}


def test_no_two_standard_choices_share_their_shapes():
    shapes = {
        (type(one.action_space), *(feed.shape for feed in one.feeds().values()))
        for one in standard_metadata()
    }
    assert len(shapes) == len(standard_metadata()) == 2 * (3 * 2**3 - 1)


def test_rays_are_laid_out_as_in_unity():
    ranges_m = np.full((1, 3, 13), 5, np.float32)
    ranges_m[0, 1, 6], ranges_m[0, 2, 5], ranges_m[0, 0, 12] = 1, 2, 4
    feeder = Feeder({"": RayFeed()}, builtin_vehicle())
    ahead, right, *clear, leftmost = feeder.inputs(np.arange(1), {"rays": ranges_m})[""].reshape(
        13, 5
    )
    np.testing.assert_allclose(ahead, [0, 1, 0, 0, 0.2])
    np.testing.assert_allclose(right, [0, 0, 1, 0, 0.4])
    np.testing.assert_allclose(clear, [[0, 0, 0, 1, 1]] * 10)
    np.testing.assert_allclose(leftmost, [1, 0, 0, 0, 0.8])


@pytest.mark.parametrize(
    ("shapes", "choices", "metadata", "options", "message"),
    [
        ([(65,), (30,)], 0, None, {}, "does not say what it sees and does"),
        ([(65,), (30,)], 0, USUAL, {}, "does not say what it sees and does"),
        ([(65,), (7,)], 0, None, {}, "does not say what it sees and does"),
        ([(65,), (19,)], 0, None, {}, "does not say what it sees and does"),
        ([(65,), (30,), (13,)], 0, FASTER, {}, "does not say what it sees and does"),
        ([(31,), *STANDARD], 0, None, {}, "does not say what it sees and does"),
        ([(30,), *STANDARD], 14, None, {}, "does not say what it sees and does"),
        ([(65,), (30,), *CUSTOM], 0, None, {}, "has no model_metadata.json beside it"),
        ([(65,), (30,), *CUSTOM], 0, USUAL, {}, "Use the one that the command printed"),
        ([(30,), *CUSTOM], 0, FASTER, {}, "Use the one that the command printed"),
        ([(65,), (30,), *STANDARD], 0, FASTER, {}, "Remove that file"),
        ([(65,), (30,), *STANDARD], 0, USUAL | {"car": "v6"}, {}, "Remove that file"),
        ([(1, 120, 160), *STANDARD], 0, None, {"pixels": 255}, "Remove options.pixels"),
    ],
)
def test_nothing_is_guessed(tmp_path, shapes, choices, metadata, options, message):
    write_export(tmp_path / "Racer.onnx", shapes, choices)
    if metadata:
        (tmp_path / "model_metadata.json").write_text(json.dumps(metadata))
    with pytest.raises(InputError, match=message):
        resolve(tmp_path, **options)


@pytest.mark.parametrize(("sampled_by", "squash"), [("Clip", np.positive), ("Tanh", np.tanh)])
def test_the_actions_of_sac_are_squashed_as_in_training(tmp_path, sampled_by, squash):
    weights = write_export(tmp_path / "Racer.onnx", [(64,), *STANDARD], sampled_by=sampled_by)
    ranges_m = np.linspace(0.2, 1, 64, dtype=np.float32)[None]
    commands = act_in_turn(resolve(tmp_path), lidar=ranges_m)
    expected = squash(ranges_m @ weights[:64]).clip(-1, 1) * [30, 1] + [0, 1.5]
    np.testing.assert_allclose(commands, expected, atol=1e-4)


@pytest.mark.slow
def test_the_rules_can_forbid_rays(tmp_path):
    file = write_tournament(tmp_path, entrants=[str(TRAINED)], race={"sensors": ["state", "lidar"]})
    done = tournament("check", file, status=2)
    assert "it reads rays, but race.sensors allows only state, lidar" in done.stdout + done.stderr


@pytest.mark.slow
def test_a_trained_export_finishes_a_lap_alike_on_ros_and_locally(tmp_path):
    entrants = [str(TRAINED), "builtin:centerline"]
    race = {"laps": 1, "sensors": ["rays", "state"]}
    file = write_tournament(tmp_path, entrants=entrants, race=race)
    tournament("run", file, "--out", tmp_path / "ros")
    cars = [car for heat in results(tmp_path / "ros")["heats"] for car in heat["cars"]]
    assert {car["status"] for car in cars} == {"finished"}
    tournament("run", file, "--out", tmp_path / "local", "--engine", "local", "--workers", 1)
    assert digests(tmp_path / "ros") == digests(tmp_path / "local")
