"""Resolves and drives entrants without a race."""

import io
import json
import shutil
import tarfile
import textwrap
import zipfile
from contextlib import closing

import numpy as np

from support.car import V5
from support.needs import ROOT
from tournament_worker.base.cache import asset_folder
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.network.description import GRAPH_FILE, read_description
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.policies.network.session import Session
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.policies.states import CAR_STATE, OBJECT_STATE, States
from tournament_worker.spec.entrant import EntrantSpec

RECORDED = ROOT / "test" / "fixtures" / "entrants"
TENSORFLOW = np.load(RECORDED / "tensorflow.npz")
EYES = TENSORFLOW["eyes"][..., None]
SEEN = {"camera": EYES[:, 0], "stereo": EYES, "lidar": TENSORFLOW["ranges"]}
"""What the recorded TensorFlow models were shown."""

UNIT = {"low": -1, "high": 1}
UNIT_RANGES = {"steering_angle": UNIT, "speed": UNIT}
"""Makes the commands equal to the network's outputs."""

TORCH_METADATA = {
    "sensor": ["FRONT_FACING_CAMERA"],
    "action_space": UNIT_RANGES,
    "layers": [
        {"type": "avg_pool", "kernel": 4},
        {"type": "conv", "filters": 5, "kernel": 3, "stride": 2, "padding": 1},
        {"type": "relu"},
        {"type": "max_pool", "kernel": 2},
        {"type": "flatten"},
        {"type": "dense", "units": 7},
        {"type": "tanh"},
        {"type": "dense", "units": 5},
        {"type": "sigmoid"},
        {"type": "dense", "units": 2},
    ],
}


FOLLOWER = """import importlib, json, os
class Policy:
    sensors = ["state"]
    def act(self, observation):
        state = observation["state"]
        speed = 1.0
{}
        side = -1 if state["is_left_of_center"] else 1
        return side * 60 * state["distance_from_center"], speed
def make_policy():
    return Policy()
"""


def follower(each_step=""):
    """The source of a Python entrant that follows the road, and may change `speed`."""
    return FOLLOWER.format(textwrap.indent(each_step, " " * 8))


def falcon(folder, version):
    """A copy of a demo entrant that claims a version of DeepRacer."""
    path = shutil.copytree(ROOT / "config/models/falcon", folder / f"made for {version}")
    metadata = json.loads((path / "model_metadata.json").read_text()) | {"version": version}
    (path / "model_metadata.json").write_text(json.dumps(metadata))
    return str(path)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=mode) as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data := text if isinstance(text, bytes) else text.encode())
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def bad_entrant(fault, **options):
    """An item of `entrants`, named for its fault."""
    model = str(ROOT / "test" / "fixtures" / "bad_entrant.py")
    return {"name": fault, "model": model, "options": {"fault": fault, **options}}


def resolve_all(*entries, base=".", allow_code=True, **options):
    entries = [
        EntrantSpec(**e) if isinstance(e, dict) else EntrantSpec(model=str(e)) for e in entries
    ]
    return resolve_entrants(entries, str(base), allow_code=allow_code, **options)


def resolve(model, checkpoint="best", **options):
    [entrant] = resolve_all({"model": str(model), "checkpoint": checkpoint, "options": options})
    return entrant


def states(count, **columns):
    cars = np.zeros(count, CAR_STATE)
    for key, values in columns.items():
        cars[key] = values
    return States(cars, np.zeros((count, 0), OBJECT_STATE), np.zeros((3, 2)))


def rows_of(observations, rows):
    return {
        sensor: States(value.cars[rows], value.objects[rows], value.waypoints)
        if sensor == "state"
        else value[rows]
        for sensor, value in observations.items()
    }


def count_rows(observations):
    first = next(iter(observations.values()))
    return len(first.cars if isinstance(first, States) else first)


def act_together(entrant, **observations):
    """One step of as many seats as there are rows."""
    seats = np.arange(count_rows(observations))
    with closing(load_policy(entrant, V5)) as policy:
        for seat in seats.tolist():
            policy.begin(seat, seed=seat)
        return policy.act(seats, observations, 60)


def act_in_turn(entrant, **observations):
    """The commands of one seat, with each row as a step of one trial."""
    with closing(load_policy(entrant, V5)) as policy:
        policy.begin(0, seed=0)
        steps = range(count_rows(observations))
        answers = [policy.act(np.arange(1), rows_of(observations, [s]), 60) for s in steps]
    assert not any(answer.faults for answer in answers), answers
    return np.concatenate([answer.commands for answer in answers])


def raw_output(entrant, observations):
    description = read_description(entrant.asset)
    session = Session((asset_folder(entrant.asset) / GRAPH_FILE).read_bytes(), description)
    count = len(observations["camera"])
    inputs = Feeder(description.feeds, V5).inputs(np.arange(count), observations)
    return session.run(inputs, count)["action"]


def as_rgb(grey):
    return grey[..., None].repeat(3, axis=-1)


def write_torch_entrant(folder, metadata=TORCH_METADATA):
    """With the checkpoints `a.pt` (best) and `b.pt` (last). Returns their modules."""
    import torch

    from tournament_worker.policies.torch_network import build_module

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model_metadata.json").write_text(json.dumps(metadata))
    torch.manual_seed(0)
    modules = {name: build_module(metadata) for name in ("a.pt", "b.pt")}
    for name, module in modules.items():
        torch.save(module.state_dict(), folder / name)
    write_index(folder, "a.pt", "b.pt")
    return modules


def write_index(folder, best, last):
    index = {"best_checkpoint": {"name": best}, "last_checkpoint": {"name": last}}
    (folder / "deepracer_checkpoints.json").write_text(json.dumps(index))
