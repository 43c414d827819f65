"""A policy drives the same way in the environment as in a tournament's heat of the same seed."""

import contextlib
import json

import gymnasium
import numpy as np
import pytest
import torch
from support.needs import need

from tournament_worker.base.cache import asset_folder
from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.competition.progress import compete
from tournament_worker.learning import ENV_ID
from tournament_worker.policies.network.description import GRAPH_FILE, read_description
from tournament_worker.policies.network.session import Session
from tournament_worker.policies.torch_network import build_module
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.sim.gazebo.installation import require_gazebo

pytestmark = pytest.mark.slow

RANGES = {"steering_angle": {"low": -20, "high": 25}, "speed": {"low": 0.6, "high": 2}}
LISTED = [{"steering_angle": angle, "speed": 1.4} for angle in (-10, 0, 20)]
NETWORKS = {
    "STATE": (RANGES, [{"type": "dense", "units": 2}]),
    "FRONT_FACING_CAMERA": (LISTED, [{"type": "flatten"}, {"type": "dense", "units": 3}]),
}
CUP = """
track: kidney
seed: 11
video: none
format: round_robin
race: {laps: 1, time_limit_s: %d, obstacles: {count: 2, randomize: true}}
conditions: {grip: {uniform: [0.8, 1.2]}, sensor_noise: 0.05}
simulator: %s
entrants: [model, "builtin:random"]
"""


def write_model(folder, sensor):
    actions, layers = NETWORKS[sensor]
    metadata = {"sensor": [sensor], "action_space": actions, "layers": layers}
    folder.mkdir()
    torch.manual_seed(0)
    torch.save(build_module(metadata).state_dict(), folder / "policy.pt")
    (folder / "model_metadata.json").write_text(json.dumps(metadata))


def network_of(entrant):
    """The raced graph, fed with the environment's observations."""
    description = read_description(entrant.asset)
    session = Session((asset_folder(entrant.asset) / GRAPH_FILE).read_bytes(), description)
    [name] = description.feeds

    def act(observation):
        if observation.dtype == np.uint8:
            scaled = observation.astype(np.float32) * np.float32(1 / 255)
            return session.run({name: scaled[None]}, 1)["action"].argmax()
        return session.run({name: observation[None]}, 1)["action"][0]

    return act


def has_gazebo():
    try:
        require_gazebo()
    except InputError:
        return False
    return True


@pytest.mark.parametrize(
    ("sensor", "simulator", "seconds"),
    [("STATE", "builtin", 12), ("FRONT_FACING_CAMERA", "builtin", 6), ("STATE", "gazebo", 1)],
)
def test_the_trajectory_is_the_same(tmp_path, sensor, simulator, seconds):
    need(simulator == "builtin" or has_gazebo(), "Gazebo is not installed")
    write_model(tmp_path / "model", sensor)
    (tmp_path / "cup.yaml").write_text(CUP % (seconds, simulator))
    plan = make_plan(str(tmp_path / "cup.yaml"))
    orders = map(plan.order, compete(plan.tournament, plan.names, {}).pending)
    with contextlib.closing(HeatRunner()) as runner:
        heats = [heat for order in orders for heat in runner.race([order], lambda _: [])]

    slots = []
    for heat in heats:
        order = heat.record.order
        slots.append(slot := [entrant.name for entrant in order.entrants].index("model"))
        raced, act = heat.trials[0].cars[:, slot], network_of(order.entrants[slot])
        with gymnasium.make(
            ENV_ID,
            tournament=tmp_path / "cup.yaml",
            model_metadata=tmp_path / "model" / "model_metadata.json",
            opponent="builtin:random",
            slot=slot,
        ) as env:
            observation, info = env.reset(seed=order.seed)
            infos, ended = [info], False
            while not ended:
                observation, _, terminated, truncated, info = env.step(act(observation))
                infos.append(info)
                ended = terminated or truncated
        for key in ("x", "y", "yaw", "speed", "distance_m"):
            assert [info[key] for info in infos] == raced[key].tolist()
        assert len(set(raced["x"])) > 10
    assert sorted(slots) == [0, 1]
