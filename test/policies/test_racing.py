"""Every kind of entrant in a real race."""

import json

import pytest
from support.command import tournament
from support.entrants import RECORDED, UNIT, bad_entrant, write_torch_entrant

pytestmark = pytest.mark.slow

DRIVING = {"steering_angle": UNIT, "speed": {"low": 0.5, "high": 1}}


@pytest.fixture(scope="module")
def empty_cache():
    """Keeps the usual cache, which spares a race from compiling the simulator again."""


def test_every_kind_races_and_only_the_faulty_forfeit(tmp_path, shared):
    write_torch_entrant(tmp_path / "torch")
    (tmp_path / "hand_in.py").write_text("def my_policy():\n    return lambda frames: (0, 1)")
    unity = {"sensors": ["camera", ["lidar", "speed"]], "action_space": DRIVING, "colour": "rgb"}
    ars = {"sensors": ["lidar"], "action_space": DRIVING, "fcnet_hiddens": [8, 4]}
    entrants = [
        {"model": f"{shared}/models/*.tar.gz"},
        {"model": f"{RECORDED}/sac_sectors"},
        {"model": f"{RECORDED}/unity_recurrent", "options": unity},
        {"model": f"{RECORDED}/ars_tanh", "options": ars},
        bad_entrant("crashes"),
        *({"model": model} for model in ("torch", "hand_in.py", "builtin:random", "absent")),
    ]
    settings = {"track": "oval", "format": "time_trial", "video": "none", "unloadable": "forfeit"}
    file, out = tmp_path / "race.yaml", tmp_path / "out"
    file.write_text(
        json.dumps(settings | {"race": {"time_limit_s": 2, "car": "v5"}, "entrants": entrants})
    )
    tournament("run", file, "--out", out, "--engine", "local", "--workers", 1, "--allow-code")
    heats = json.loads((out / "results.json").read_text())["heats"]
    cars = {car["name"]: car for heat in heats for car in heat["cars"]}
    assert len(cars) == 10
    assert {name: car["reason"] for name, car in cars.items() if car["status"] == "forfeit"} == {
        "crashes": "crashed with signal SIGSEGV",
        "absent": "absent does not exist. Paths start at the tournament file's folder.",
    }
    assert sum(heat["decisions"] >= 25 for heat in heats) == 8
