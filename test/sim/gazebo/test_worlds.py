"""Worlds of both editions in real Gazebo."""

import json

import numpy as np
import pytest
from support.command import tournament
from support.gazebo import frames_at, grey_differences, need_gazebo, scattered, tour, world_on
from support.needs import ROOT
from support.worlds import add, add_box, world, write_yard

from tournament_worker.sim.gazebo.scene import write_scene

pytestmark = pytest.mark.slow

SIMULATORS = ("gazebo", "builtin")


@pytest.fixture(autouse=True)
def gazebo():
    need_gazebo()


@pytest.mark.parametrize("edition", ["classic", "modern"])
def test_both_simulators_see_a_small_world_alike(tmp_path, edition):
    bundle = write_yard(tmp_path / "my bundle", edition)
    add_box(bundle, (0, 0, 0.25), (0.4, 0.4, 0.5))
    assert grey_differences(*(tour(name, world(bundle), 12) for name in SIMULATORS)).mean() <= 8


def test_both_cameras_see_a_world_of_version_6_alike(shared):
    location = shared / "bundle" / "worlds" / "2022_may_open.world"
    assert grey_differences(*(tour(each, location, 12) for each in SIMULATORS)).mean() <= 3.5


def test_a_classic_world_looks_as_gazebo_classic_drew_it(shared):
    """One of its lights has a colour that today's Gazebo refuses."""
    drawn = np.load(shared / "bundle_classic" / "frames" / "reInvent2019_track.npz")
    location = shared / "bundle_classic" / "worlds" / "reInvent2019_track.world"
    frames = frames_at("gazebo", location, drawn["poses"])
    assert grey_differences(drawn["frames"], frames).mean() <= 3.5


@pytest.mark.parametrize("bundle", ["bundle", "bundle_classic"])
def test_both_lidars_measure_a_world_alike(shared, bundle):
    location = shared / bundle / "worlds" / "2022_may_open.world"
    _, poses = scattered(world_on(location).track, 12)
    theirs, ours = (frames_at(name, location, poses, "lidar") for name in SIMULATORS)
    assert (theirs < 11).mean() > 0.3
    assert np.isclose(ours, theirs, rtol=0.03, atol=0.03).mean() > 0.95


def test_gazebo_gets_none_of_a_worlds_plug_ins(tmp_path):
    bundle = write_yard(tmp_path, "modern")
    scene = write_scene(world_on(world(bundle)), frozenset(), gui=False).read_text()
    assert "floor.dae" in scene
    assert "deepracer" not in scene


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_a_world_that_gazebo_rejects_ends_the_run_with_the_cause(tmp_path, engine):
    add(write_yard(tmp_path, "modern"), "<light name='lamp' type='laser'/>")
    entrants = [{"model": str(ROOT / "config" / "models" / name)} for name in ("falcon", "heron")]
    settings = {"track": "worlds/yard.world", "simulator": "gazebo", "entrants": entrants}
    (tmp_path / "t.yaml").write_text(json.dumps(settings))
    done = tournament("run", "t.yaml", "--out", "out", "--engine", engine, cwd=tmp_path, status=2)
    assert "Gazebo rejects the world yard: Invalid light type" in done.stderr
