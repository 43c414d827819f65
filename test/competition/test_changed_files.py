"""A run that cannot resume names the file that has changed."""

import json
import shutil

import numpy as np
import onnx
import pytest
from support.entrants import UNIT, UNIT_RANGES
from support.maps import FREE, RADIUS, drawn, write_map
from support.needs import ROOT
from support.runs import write_tournament
from support.worlds import write_yard

from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.spec.reader import read_tournament
from tournament_worker.track.builtin import builtin_waypoints

pytestmark = pytest.mark.slow

LIDAR = {"sensors": ["lidar"], "action_space": UNIT_RANGES}
HYBRID = {
    "sensors": [["lidar", "speed"]],
    "action_space": {"steering_angle": UNIT, "speed": [0, 1, 2]},
}
POLICY = """
import helper
class Policy:
    sensors = ["state"]
    def act(self, observation):
        return 0, helper.SPEED
def make_policy(*arguments, **options):
    return Policy()
"""


def changes_after(file, change, allow_code=False):
    before = make_plan(str(file), allow_code)
    change()
    return make_plan(str(file), allow_code).changes_since(before)


def replace(path, old, new):
    return lambda: path.write_text(path.read_text().replace(old, new, 1))


def test_a_track_that_is_found_by_its_name(tmp_path):
    (tmp_path / "routes").mkdir()
    np.save(path := tmp_path / "routes/club.npy", builtin_waypoints("oval"))
    file = write_tournament(tmp_path, track="club", track_dir="routes")
    changes = changes_after(file, lambda: np.save(path, builtin_waypoints("kidney")))
    assert changes == ["the track club has changed (routes/club.npy)"]


def test_a_map_and_its_image(tmp_path):
    write_map(tmp_path / "maps")
    file = write_tournament(tmp_path, track="maps/ring_map.yaml")
    wider = drawn((abs(RADIUS - 5) < 1.2, FREE))
    (change,) = changes_after(file, lambda: write_map(tmp_path / "maps", wider))
    assert change.endswith("has changed (maps/ring_map.yaml or maps/ring_map.png)")


def test_a_world(tmp_path):
    write_yard(tmp_path / "bundle")
    world = next(tmp_path.rglob("*.world"))
    by_path = write_tournament(tmp_path, "b.yaml", track=str(world.relative_to(tmp_path)))
    (change,) = changes_after(by_path, replace(world, "</world>", "<!-- new --></world>"))
    assert change == f"the track {world.relative_to(tmp_path)} has changed"


def test_a_helper_of_some_code_and_a_reward_function(tmp_path):
    (tmp_path / "ada").mkdir()
    (tmp_path / "ada/driver.py").write_text(POLICY)
    (tmp_path / "ada/helper.py").write_text("SPEED = 1")
    (tmp_path / "reward.py").write_text("def reward_function(params):\n    return 1.0")
    file = write_tournament(tmp_path, entrants=["ada"], race={"reward_function": "reward.py"})

    def change():
        for name in ("ada/helper.py", "reward.py"):
            replace(tmp_path / name, "1", "2")()

    assert changes_after(file, change, allow_code=True) == [
        "entrants.ada has changed (ada/helper.py)",
        "the reward function reward.py has changed",
    ]


def test_gui_needs_gazebo_unless_an_output_began_with_it(tmp_path):
    file = str(write_tournament(tmp_path, gui=True))
    with pytest.raises(InputError, match=r"race\.yaml: gui: true opens Gazebo's window"):
        make_plan(file)
    assert make_plan(file, resuming=True).tournament.gui
    assert read_tournament(file, "gazebo").gui
    write_tournament(tmp_path, gui=True, simulator="gazebo")
    assert not make_plan(file, simulator="builtin").tournament.gui


def test_a_networks_external_data_is_not_blamed_on_its_metadata(tmp_path):
    folder = shutil.copytree(ROOT / "test/fixtures/entrants/unity_hybrid", tmp_path / "ada")
    (model,) = folder.glob("*.onnx")
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="w", size_threshold=99)
    (folder / "model_metadata.json").write_text(json.dumps({"options": HYBRID}))
    file, data = write_tournament(tmp_path, entrants=["ada"]), folder / "w"
    (change,) = changes_after(file, lambda: data.write_bytes(bytes(4) + data.read_bytes()[4:]))
    assert change == "entrants.ada has changed (ada/model_metadata.json or ada/w)"


def test_rllibs_settings_are_named(tmp_path):
    folder = shutil.copytree(ROOT / "test/fixtures/entrants/ars_tf", tmp_path / "ada")
    (folder / "model_metadata.json").write_text(json.dumps({"options": LIDAR}))
    file = write_tournament(tmp_path, entrants=["ada"])
    (change,) = changes_after(
        file,
        replace(folder / "params.json", '"fcnet_activation": "relu"', '"fcnet_activation": "tanh"'),
    )
    assert "ada/params.json" in change
