"""Which edition of a world a field races in."""

import json
import shutil

import pytest
from support.command import tournament
from support.entrants import falcon
from support.runs import pace_cars, results, write_tournament
from support.worlds import write_yard

from tournament_worker.base.errors import InputError
from tournament_worker.cli.main import main
from tournament_worker.competition.plan import make_plan
from tournament_worker.learning.config import make_config
from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.track.library import load_track, resolve_track


def file_of(folder, versions, **keys):
    entrants = [falcon(folder / str(i), version) for i, version in enumerate(versions)]
    entrants = [{"name": f"net {i}", "model": model} for i, model in enumerate(entrants)]
    settings = {"track": "yard", "track_dir": "bundles", "race": {"car": "v5", "laps": 1}} | keys
    return str(write_tournament(folder, entrants=[*entrants, *pace_cars(2)], **settings))


def track_of(folder, versions, **keys):
    (track,) = make_plan(file_of(folder, versions, **keys)).tracks.values()
    return track


@pytest.fixture
def worlds(tmp_path):
    return {
        edition: str(write_yard(tmp_path / "bundles" / edition, edition) / "worlds" / "yard.world")
        for edition in ("classic", "modern")
    }


@pytest.mark.parametrize(
    ("versions", "edition"),
    [([3], "classic"), ([6], "modern"), ([5, 6, 6], "modern"), ([6, 5], "classic")],
)
def test_a_name_means_the_world_that_most_were_trained_in(tmp_path, worlds, versions, edition):
    assert track_of(tmp_path, versions) == resolve_track(worlds[edition], ".", None)


def test_the_only_world_of_a_name_is_lit_as_the_field_knows_it(tmp_path, worlds):
    track = track_of(tmp_path, [5], track_dir="bundles/modern/routes")
    own = resolve_track(worlds["modern"], ".", None)
    assert (track.asset, track.edition) == (own.asset, "classic")
    assert load_track(track).mesh.faces.tobytes() != load_track(own).mesh.faces.tobytes()


@pytest.mark.parametrize(
    ("versions", "keys"),
    [
        ([], {}),
        ([None], {}),
        ([5], {"track": "yard.npy"}),
        ([5], {"track_scale": 2}),
        ([5], {"palette": {"road": [9, 9, 9]}}),
    ],
)
def test_waypoints_stay_a_painted_track(tmp_path, worlds, versions, keys):
    assert track_of(tmp_path, versions, track_dir="bundles/classic", **keys).edition is None


@pytest.mark.slow
@pytest.mark.parametrize(("version", "edition"), [(None, None), (5, "classic"), (6, "modern")])
def test_a_network_races_where_it_was_trained(tmp_path, worlds, monkeypatch, version, edition):
    monkeypatch.setenv("TOURNAMENT_TRACK_DIR", str(tmp_path / "bundles" / (edition or "classic")))
    metadata = {"sensor": ["LIDAR"], "action_space": DEFAULT_ACTIONS, "version": version}
    (source := tmp_path / "model_metadata.json").write_text(json.dumps(metadata))
    practised = make_config(track="yard", model_metadata=source).order.track
    words = ["--track", "yard", "--model-metadata", source, "--steps", 1, "--envs", 1]
    assert main(["train", "--out", str(tmp_path / "net"), *map(str, words)]) == 0
    file = write_tournament(tmp_path, track="yard", entrants=[str(tmp_path / "net"), *pace_cars(1)])
    assert make_plan(str(file)).tracks == {"yard": practised}
    assert practised.edition == edition


def test_a_world_that_lacks_a_file_is_not_passed_over_in_silence(tmp_path, worlds):
    shutil.rmtree(tmp_path / "bundles" / "classic" / "meshes")
    with pytest.raises(InputError, match=r"floor\.dae, which is not in .* the track yard\.npy"):
        track_of(tmp_path, [5])


@pytest.mark.slow
def test_check_and_the_report_name_a_world_of_the_other_edition(tmp_path, worlds):
    race = {"car": "v5", "laps": 1, "time_limit_s": 1}
    file = file_of(tmp_path, [5, 6], track=worlds["modern"], format="time_trial", race=race)
    note = "yard is a world of today's Gazebo (DeepRacer 6), but net 0 trained in Gazebo Classic"
    assert note in tournament("check", file).stdout
    tournament("run", file, "--out", tmp_path / "out", "--engine", "local")
    assert note in json.dumps(results(tmp_path / "out")["notes"])
    assert "but net 0 trained in Gazebo Classic" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.slow
def test_a_race_in_a_named_world_verifies_and_renders(tmp_path, worlds):
    race = {"laps": 1, "time_limit_s": 1}
    file, out = file_of(tmp_path, [5], format="time_trial", race=race), tmp_path / "out"
    tournament("run", file, "--out", out, "--engine", "local")
    assert "Verified" in tournament("verify", out).stdout
    shutil.rmtree(tmp_path / "bundles")
    tournament("render", out, "s1-m1-h1")
    assert list(out.rglob("*.mp4"))
