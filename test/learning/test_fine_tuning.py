"""`tournament train` from a model that a team has, or from the network that its metadata names."""

import json
import shutil

import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import DQN, SAC
from support.entrants import RECORDED, SEEN, raw_output, resolve, write_torch_entrant
from support.needs import ROOT
from support.networks import (
    LISTED,
    PYTHON_ENTRANT,
    RANGES,
    camera_onnx,
    command,
    fine_tune,
    write_onnx,
    write_sprint,
)
from support.racing import order_of, race
from support.sb3 import UNIT_BOX, Spaces, model_of
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from tournament_worker.base.errors import InputError
from tournament_worker.learning.training import checkpoints, graph_ppo, start
from tournament_worker.learning.training.graph_module import GraphModule
from tournament_worker.learning.training.named_network import named_network
from tournament_worker.learning.training.settings import Settings
from tournament_worker.policies.lifting.network import lift, open_network
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.session import Session
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

SHALLOW, MIDDLE, DEEP = (f"DEEP_CONVOLUTIONAL_NETWORK{end}" for end in ("_SHALLOW", "", "_DEEP"))
FALCON = ROOT / "config/models/falcon"
SCANS = {
    "sensors": [{"lidar": {"beams": 12, "noise_m": 0.1, "max_m": 5}}],
    "action_space": {"steering_angle": {"low": 30, "high": -30}, "speed": 1.5},
}
STACK = {"sensors": ["camera"], "action_space": LISTED}


@pytest.fixture(scope="module")
def sprint(tmp_path_factory):
    return write_sprint(tmp_path_factory.mktemp("sprint"))


@pytest.fixture
def small_rollouts(monkeypatch):
    monkeypatch.setattr(graph_ppo, "_MINIBATCH", 8)


def scans_onnx(folder):
    """With no batch axis, on three steps' scans."""
    layers = (lambda scans: scans.flatten(), nn.LazyLinear(8), nn.ELU(), nn.LazyLinear(1))
    return write_onnx(folder / "scans.onnx", (3, 12), *layers), SCANS


def stack_onnx(folder):
    """It gives its action's index, for two small frames with their channels last."""
    choose = lambda scores: (scores - scores.logsumexp(1, keepdim=True)).argmax(1)  # noqa: E731
    layers = (nn.LazyConv2d(3, 4, 4), nn.Flatten(), nn.LazyLinear(5), choose)
    turn = lambda frames: frames.permute(0, 3, 1, 2)  # noqa: E731
    return write_onnx(folder / "stack.onnx", (1, 30, 40, 2), turn, *layers), STACK


def torch_folder(folder):
    write_torch_entrant(folder / "torch")
    return folder / "torch", {}


def sb3_zip(algorithm, observations, actions, **options):
    def make(folder):
        policy = "CnnPolicy" if len(observations.shape) > 1 else "MlpPolicy"
        model_of(algorithm, policy, Spaces(observations, actions)).save(folder / "agent.zip")
        return folder / "agent.zip", options

    return make


def recorded(name):
    return lambda folder: (RECORDED / name, {})


def digest_of(entrant):
    order = order_of(entrant, time_limit_s=2)
    return race(order)[0].record.digest


SOURCES = {
    "frozen graph": recorded("continuous"),
    "SAC checkpoint": recorded("checkpoints/sac"),
    "torch": torch_folder,
    "ONNX on scans": scans_onnx,
    "ONNX index": stack_onnx,
    "SB3 SAC": sb3_zip(SAC, spaces.Box(-4, 4, (30,)), UNIT_BOX),
    "SB3 DQN": sb3_zip(DQN, spaces.Box(0, 255, (2, 36, 48), np.uint8), spaces.Discrete(5), **STACK),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_zero_steps_change_nothing_and_more_steps_do(tmp_path, sprint, small_rollouts, make):
    (model, options), out = make(tmp_path), tmp_path / "out"
    fine_tune(model, out, *sprint, "--envs", 2, "--keep-checkpoints", steps=1, options=options)
    source, (first, last) = resolve(model, **options), (resolve(out, one) for one in ("0", "last"))
    assert digest_of(first) == digest_of(source)
    assert (first.speed_scale, first.edition) == (source.speed_scale, source.edition)
    assert first.trained_on == (source.trained_on or "v5")
    assert last.sha256 != first.sha256


def test_it_takes_the_checkpoint_that_is_asked_for(tmp_path, sprint, minio):
    store = open_store(f"{minio.bucket()}/ada")
    for file in (RECORDED / "checkpoints/discrete").iterdir():
        store.write(f"model/{file.name}", file.read_bytes())
    before = store.stamps()
    fine_tune(store.location, tmp_path / "out", *sprint, "--checkpoint", 9)
    wanted = np.load(RECORDED / "checkpoints/discrete-9_Step-90.npy")
    scores = torch.tensor(raw_output(resolve(tmp_path / "out"), SEEN))
    np.testing.assert_allclose(scores.softmax(1), wanted, atol=1e-5)
    assert store.stamps() == before


def test_a_fine_tuned_folder_continues_with_its_optimiser(tmp_path, sprint, small_rollouts):
    (model, options), out = scans_onnx(tmp_path), tmp_path / "out"
    fine_tune(model, out, *sprint, "--envs", 2, steps=1, options=options)
    before = checkpoints.load(str(out), "last")
    fine_tune(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "out"), tmp_path / "copy")
    assert resolve(tmp_path / "copy", "last").version == resolve(out, "last").version
    fine_tune(out, out, steps=1)
    after = checkpoints.load(str(out), "last")
    counts = [one.parameters["policy.optimizer"]["state"][0]["step"] for one in (before, after)]
    assert (before.steps, after.steps) == (64, 128)
    assert counts[1] > counts[0] > 0


def test_torch_computes_what_each_graph_does(tmp_path):
    layers = (
        *(nn.LazyConv2d(4, 3, 2, padding=1), nn.GELU(), nn.LazyBatchNorm2d(), nn.ZeroPad2d(1)),
        *(nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(3, 2, 1, count_include_pad=False), nn.SiLU()),
        *(nn.Flatten(2), nn.LazyConv1d(4, 3, groups=2, dilation=2), nn.AdaptiveAvgPool1d(1)),
        *(nn.Flatten(), nn.LayerNorm(4), nn.LeakyReLU(), nn.LazyLinear(2), nn.Hardtanh()),
    )
    own = write_onnx(tmp_path / "a.onnx", (1, 1, 30, 40), *layers)
    for model, options in ((own, STACK | {"action_space": RANGES}), (RECORDED / "operations", {})):
        network = lift(open_network(EntrantSpec(model=str(model), options=options)))
        session = Session(network.graph.SerializeToString(), network.description)
        inputs, module = session.sample_inputs(1), GraphModule(network)
        outputs, _ = module(
            {name: torch.tensor(rows).expand(3, -1, -1, -1) for name, rows in inputs.items()}
        )
        wanted = session.run(inputs, 1)["action"].repeat(3, axis=0)
        np.testing.assert_allclose(outputs.detach(), wanted, atol=1e-5)
        outputs.sum().backward()
        assert all(weights.grad is not None for weights in module.parameters())


def test_only_weights_and_biases_learn():
    network = lift(open_network(EntrantSpec(model=str(FALCON))))
    state = torch.load(FALCON / "policy.pt")
    learning = [weights.shape for weights in GraphModule(network).parameters()]
    assert learning == [weights.shape for weights in state.values()]


def test_a_shipped_model_keeps_its_pace_through_its_first_update(tmp_path):
    reward = tmp_path / "reward.py"
    reward.write_text("def reward_function(params): return 1000 * params['speed']")
    fine_tune(FALCON, tmp_path / "out", "--track", "oval", "--reward-function", reward, steps=1)
    events = EventAccumulator(str(tmp_path / "out/tensorboard")).Reload()
    before, after = (event.value for event in events.Scalars("eval/pace_mps"))
    assert after > 0.98 * before > 1.5
    assert events.Scalars("eval/incidents")[-1].value == 0


@pytest.mark.parametrize(
    ("keys", "layers"),
    [
        (
            {
                "neural_network": SHALLOW,
                "sensor": ["STEREO_CAMERAS", "SECTOR_LIDAR"],
                "training_algorithm": "sac",
            },
            "256x8 256x256 32x2x8x8/4 64x32x4x4/2 64x64x3x3/1 512x11520 256x512 2x256",
        ),
        (
            {"neural_network": MIDDLE, "sensor": ["FRONT_FACING_CAMERA", "LIDAR"]},
            "32x1x5x5/2 32x32x3x3/1 64x32x3x3/2 64x64x3x3/1 64x64x1x1/1 "
            "256x64 256x256 512x56256 2x512",
        ),
        (
            {"neural_network": DEEP, "sensor": ["LEFT_CAMERA"]},
            "32x1x8x8/4 32x32x4x4/2 64x32x4x4/2 64x64x3x3/1 512x64x1x1/1 512x512x1x1/1 "
            "256x9216 128x256 2x128",
        ),
        (
            {"neural_network": DEEP, "sensor": ["observation"]},
            "32x1x8x8/4 64x32x4x4/2 64x64x3x3/1 256x11264 128x256 2x128",
        ),
    ],
)
def test_it_builds_the_named_network(keys, layers):
    graph = named_network(Metadata(action_space=RANGES, **keys), 0, "").graph.graph
    shapes = {one.name: "x".join(map(str, one.dims)) for one in graph.initializer}
    found = [
        shapes[node.input[1]]
        + "".join(f"/{a.ints[0]}" for a in node.attribute if a.name == "strides")
        for node in graph.node
        if node.op_type in ("Conv", "Gemm")
    ]
    assert " ".join(found) == layers


def test_the_named_network_trains_keeps_its_version_and_goes_on_the_car(
    tmp_path, sprint, small_rollouts
):
    keys = {
        "action_space": LISTED,
        "sensor": ["FRONT_FACING_CAMERA", "LIDAR"],
        "neural_network": DEEP,
    }
    (file := tmp_path / "metadata.json").write_text(json.dumps(keys))
    command(
        "train",
        "--model-metadata",
        file,
        "--out",
        tmp_path / "out",
        *sprint,
        "--steps",
        1,
        "--envs",
        2,
    )
    written = json.loads((tmp_path / "out/model_metadata.json").read_text())
    assert written.items() >= (keys | {"version": 2, "car": "v2"}).items()
    command("export", tmp_path / "out", "--out", tmp_path / "car.tar.gz")
    entrant = resolve(tmp_path / "car.tar.gz")
    assert (entrant.sensors, round(entrant.speed_scale, 2)) == (("camera", "lidar"), 1.08)


def test_each_real_metadata_file_gives_its_sensors_or_is_refused(shared, monkeypatch):
    monkeypatch.setattr(start, "GraphModule", lambda network: None)
    for file in sorted((shared / "data/model_metadata").glob("*.json")):
        keys = json.loads(file.read_text())
        if keys.get("neural_network") == "LLM":
            with pytest.raises(InputError, match="not one of DeepRacer's networks"):
                start.fresh(str(file), None, None, Settings())
            continue
        begun = start.fresh(str(file), None, None, Settings())
        assert begun.metadata["sensor"] == sorted(keys.get("sensor", ["observation"]))
        if "neural_network" in keys:
            assert begun.metadata["version"] == float(keys.get("version", 2))
            assert [one.name for one in begun.network.graph.graph.input] == begun.metadata["sensor"]


def sine_onnx(folder):
    return camera_onnx(folder / "a.onnx", torch.sin), STACK | {"action_space": RANGES}


@pytest.mark.parametrize(
    ("make", "words", "message"),
    [
        (lambda _: (PYTHON_ENTRANT, {}), "--allow-code", "is a Python entrant, and not a network"),
        (sine_onnx, "", "cannot be trained here, since it uses the operation Sin"),
        (recorded("first_version"), "--algorithm ars", "ARS trains only its own linear policy"),
        (recorded("first_version"), "--checkpoint all", "name one checkpoint"),
        (torch_folder, "--out {model}", "would change the model"),
        (torch_folder, "--out {model}/further", "would change the model"),
        (lambda folder: (scans_onnx(folder)[0], {}), "", "does not say what it sees and does"),
    ],
)
def test_what_cannot_be_trained_is_refused(tmp_path, capsys, make, words, message):
    model, options = make(tmp_path)
    before = open_store(str(tmp_path)).stamps()
    fine_tune(
        model, tmp_path / "out", *words.format(model=model).split(), options=options, status=2
    )
    assert message in capsys.readouterr().err
    assert open_store(str(tmp_path)).stamps() == before


def test_a_lidars_reach_lasts_through_training_and_continuing(tmp_path, sprint):
    keys = {"action_space": RANGES, "sensor": ["LIDAR"], "lidar_reach_m": 2}
    (file := tmp_path / "metadata.json").write_text(json.dumps(keys))
    command("train", "--model-metadata", file, "--out", tmp_path / "a", *sprint, "--steps", 0)
    fine_tune(tmp_path / "a", tmp_path / "b")
    assert json.loads((tmp_path / "b/model_metadata.json").read_text())["lidar_reach_m"] == 2
