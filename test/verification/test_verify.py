"""`verify` and `render`, on an output that is then tampered with."""

import json
import shutil

import av
import numpy as np
import pytest
from support.command import tournament
from support.needs import ROOT
from support.runs import pace_cars, results, write_tournament

from tournament_worker.race.steps import digest, pack, unpack
from tournament_worker.track.builtin import builtin_waypoints

pytestmark = pytest.mark.slow

HEAT = "s1-m1-h1"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    shutil.copytree(ROOT / "config/models/falcon", folder / "ada")
    np.save(folder / "ring.npy", builtin_waypoints("oval"))
    entrants = [{"model": "ada"}, *pace_cars(1.3)]
    file = write_tournament(folder, track="ring.npy", entrants=entrants, race={"time_limit_s": 3})
    tournament("run", file, "--out", folder / "out", "--engine", "local")
    return folder


@pytest.fixture
def league(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved")


def verify(league, *flags, status=1):
    return tournament("verify", league / "out", "--workers", 1, *flags, status=status)


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def bend_a_step(league):
    path = league / "out/heats" / HEAT / "steps.npz"
    trials = unpack(path.read_bytes())
    trials[0].cars["steering_deg"][17, 1] += 1
    path.write_bytes(pack(trials))
    return digest(trials)


def test_an_untouched_output_verifies_after_a_move(league):
    assert "2 reruns match" in verify(league, status=0).stdout
    assert "1 reruns match" in verify(league, "--sample", 1, status=0).stdout


def test_changed_steps_are_found_without_a_rerun(league):
    bend_a_step(league)
    assert f"{HEAT}: its steps do not match" in verify(league, "--heat", "s1-m1-h2").stdout


def test_a_rerun_names_the_first_step_that_differs_and_the_changed_software(league):
    forged = bend_a_step(league)

    def forge(record):
        record["digest"], record["fingerprint"]["processor"] = forged, "abacus"

    edit_json(league / "out/heats" / HEAT / "record.json", forge)
    done = verify(league)
    assert "first differs at step 17 (1.13 s) of trial 1: steering_deg" in done.stdout
    assert "processor was abacus" in done.stderr


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        (f"heats/{HEAT}/record.json", lambda r: r["cars"][0].update(distance_m=9), "do not follow"),
        (f"heats/{HEAT}/record.json", lambda r: r["order"].update(seed=5), "another order"),
        ("results.json", lambda r: r["standings"][0].update(rating=2400.0), "other standings"),
        ("results.json", lambda r: r.update(complete=False), "other complete"),
        ("results.json", lambda r: r["standings"].reverse(), "other standings"),
    ],
)
def test_a_changed_record_is_found_though_it_is_not_rerun(league, file, change, words):
    edit_json(league / "out" / file, change)
    assert words in verify(league, "--heat", "s1-m1-h2").stdout


def test_a_changed_model_or_track_is_found(league):
    shutil.copytree(ROOT / "config/models/heron", league / "ada", dirs_exist_ok=True)
    np.save(league / "ring.npy", builtin_waypoints("kidney"))
    output = verify(league).stdout
    assert "entrants.ada has changed (ada/" in output
    assert "the track ring.npy has changed" in output


def test_changed_metadata_is_a_changed_model(league):
    edit_json(
        league / "ada/model_metadata.json", lambda m: m["action_space"]["speed"].update(high=3)
    )
    assert "ada/model_metadata.json)" in verify(league).stdout


def test_the_checkpoint_that_raced_is_rerun_after_best_has_moved_on(league):
    shutil.copy(league / "ada/policy.pt", league / "ada/newer.pt")
    checkpoints = league / "ada/deepracer_checkpoints.json"
    edit_json(checkpoints, lambda names: names["best_checkpoint"].update(name="newer.pt"))
    assert "2 reruns match" in verify(league, status=0).stdout


def test_render_needs_only_the_output(league, tmp_path):
    out = shutil.move(league / "out", tmp_path / "alone")
    shutil.rmtree(league)
    paths = tournament("render", out, HEAT).stdout.splitlines()
    assert len(paths) == 2
    with av.open(paths[0]) as container:
        assert container.streams.video[0].frames >= 45
    tournament("report", out)
    assert [f"{out}/{car['videos'][0]}" for car in results(out)["heats"][0]["cars"]] == paths
    refused = tournament("render", out, HEAT.upper(), status=2)
    assert f"Did you mean {HEAT!r}?" in refused.stderr
