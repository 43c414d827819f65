"""A training folder records its settings, and continuing keeps them."""

import contextlib
import json
import shutil

import pytest
from support.entrants import follower, resolve
from support.maps import write_circle
from support.needs import ROOT
from support.networks import LISTED, command, fine_tune, write_sprint

from tournament_worker.learning.training import checkpoints, trainer

pytestmark = pytest.mark.slow

REWARD = "def reward_function(params): return -1\n"


def settings_of(folder):
    return json.loads((folder / "trainer/settings.json").read_text())


@pytest.fixture
def jobs(monkeypatch):
    """Those that the command would have trained."""
    found = []
    monkeypatch.setattr(trainer, "train", lambda job, _: found.append(job) or trainer.Score(0, 0))
    return found


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """Trained with paths that mean something only in its working directory."""
    home = tmp_path_factory.mktemp("home")
    (home / "tracks").mkdir()
    write_circle(home / "tracks/ring.csv")
    shutil.copytree(ROOT / "config/models/heron", home / "rival")
    (home / "reward.py").write_text(REWARD)
    (home / "cup.yaml").write_text("track: oval\nentrants: [rival]\nrace: {car: v6}\n")
    flags = (
        "--out out --track ring --tournament cup.yaml --opponent builtin:straight --seed 7 "
        "--envs 3 --reward-function reward.py --learning-rate 0.002 --entropy 0.01 "
        "--evaluate-every 9000"
    )
    with contextlib.chdir(home):
        command("train", *flags.split(), "--steps", 0)
    return home / "out"


def test_continuing_keeps_them_in_any_directory(first, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fine_tune(first, "further")
    assert settings_of(tmp_path / "further") == settings_of(first)
    assert (tmp_path / "further/trainer/reward_function.py").read_text() == REWARD
    said = capsys.readouterr().err
    assert "keeping --track ring, --opponent builtin:straight" in said
    assert "--seed 7, --envs 3, --learning-rate 0.002, --entropy 0.01" in said
    assert "training on ring, in the car v6" in said
    assert resolve(tmp_path / "further").version == resolve(first).version


def test_a_flag_replaces_one_and_drop_removes_one(first, jobs, capsys):
    fine_tune(first, first, "--track", "kidney", "--seed", 0, "--drop", "opponent")
    [job], said = jobs, capsys.readouterr().err
    assert {(one.order.track.name, len(one.order.entrants)) for one in job.courses} == {
        ("kidney", 1)
    }
    assert (job.settings.seed, job.settings.envs, job.reward) == (0, 3, REWARD.encode())
    assert "changing --track from ring to kidney" in said
    assert "changing --opponent from builtin:straight to the default" in said


def test_a_new_tournament_brings_its_tracks(first, jobs, tmp_path):
    fine_tune(first, first, *write_sprint(tmp_path), "--drop", "opponent")
    assert {course.order.track.name for course in jobs[0].courses} == {"sprint"}


def test_the_record_keeps_no_path_or_code_that_it_does_not_need(first, tmp_path):
    folder = shutil.copytree(first, tmp_path / "copy")
    drops = [word for name in ("reward-function", "tournament") for word in ("--drop", name)]
    fine_tune(folder, folder, "--track", "oval", *drops)
    assert "/" not in (folder / "trainer/settings.json").read_text()
    assert not (folder / "trainer/reward_function.py").exists()


def test_kept_weights_are_not_trained_at_the_rate_of_their_algorithm(first, jobs, tmp_path):
    folder = shutil.copytree(first, tmp_path / "copy")
    shutil.copy(folder / "last.pt", folder / "step_0.pt")
    fine_tune(folder, tmp_path / "out", "--checkpoint", "step_0")
    assert (jobs[0].settings.learning_rate, jobs[0].settings.seed) == (None, 7)


def test_a_file_of_its_weights_brings_the_folders_settings(first, jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(first)
    fine_tune("best.pt", tmp_path / "out")
    assert (jobs[0].settings.track, jobs[0].reward) == (("ring",), REWARD.encode())
    assert jobs[0].start.saved


def test_a_relative_opponent_is_found_again(first, jobs, monkeypatch):
    monkeypatch.chdir(first.parent)
    fine_tune(first, first, "--opponent", "rival")
    assert jobs[0].settings.opponent == (str(first.parent / "rival"),)


def test_a_strangers_code_needs_permission(first, jobs, tmp_path, capsys):
    folder, marker = shutil.copytree(first, tmp_path / "gift"), f"# {tmp_path}\n"
    (folder / "trainer/reward_function.py").write_text(REWARD + marker)
    fine_tune(folder, folder, status=2)
    assert "reward_function.py is code" in capsys.readouterr().err
    fine_tune(folder, folder, "--allow-code")
    assert jobs[0].reward.decode().endswith(marker)
    assert "reward.py has changed, but training keeps the folder's copy" in capsys.readouterr().err

    (tmp_path / "driver.py").write_text(follower())
    changed = settings_of(folder) | {"opponent": [str(tmp_path / "driver.py")]}
    (folder / "trainer/settings.json").write_text(json.dumps(changed))
    fine_tune(folder, folder, status=2)
    assert "driver.py is code" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"track": ["gone.csv"]}, "with the settings that"),
        ({"envs": 0}, "settings.json: envs"),
        ({"curriculum": 1}, "Upgrade"),
    ],
)
def test_a_record_that_no_longer_works_is_named(first, tmp_path, capsys, change, message):
    folder = shutil.copytree(first, tmp_path / "copy")
    (folder / "trainer/settings.json").write_text(json.dumps(settings_of(folder) | change))
    fine_tune(folder, folder, status=2)
    assert message in capsys.readouterr().err


def test_a_folder_from_the_release_continues_and_says_where(tmp_path, capsys):
    released, out = ROOT / "test/fixtures/released_training", tmp_path / "out"
    fine_tune(released, out)
    assert "does not record where it was trained, so it now trains on circuit and hairpin" in (
        capsys.readouterr().err
    )
    assert resolve(out, "last").asset == resolve(released, "last").asset
    assert checkpoints.load(str(out), "last").steps == 8192


def test_another_sensor_keeps_the_version(tmp_path, jobs):
    keys = {"action_space": LISTED, "version": 6, "neural_network": "DEEP_CONVOLUTIONAL_NETWORK"}
    (file := tmp_path / "metadata.json").write_text(json.dumps(keys))
    command("train", "--out", tmp_path / "out", "--model-metadata", file, "--sensor", "state")
    metadata = jobs[0].courses[0].metadata
    assert (metadata.version, metadata.car, metadata.sensor) == (6, "v6", ["STATE"])
