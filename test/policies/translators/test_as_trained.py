"""A network is fed what it was trained on, and read as its trainer read it. Or it is refused."""

import json
import shutil

import numpy as np
import onnx
import pytest
from PIL import Image
from support.car import V5
from support.command import tournament
from support.entrants import RECORDED, UNIT_RANGES, act_in_turn, act_together, resolve

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.description import read_description
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.policies.translators.graph_builder import GraphBuilder

WIRED = {"sensors": ["camera"], "action_space": UNIT_RANGES}
METADATA = {"sensor": ["FRONT_FACING_CAMERA"], "action_space": UNIT_RANGES}
FRAMES = np.random.default_rng(0).integers(0, 256, (4, 120, 160, 3), np.uint8)
RLLIB = np.load(RECORDED / "rllib.npz")


def network(folder, steps=(), channels=1, metadata=None, outputs=("action",), picture="obs_0"):
    """Its actions are 1/1000 of its first and its last value after `steps`."""
    graph = GraphBuilder()
    value = graph.input(picture, (channels, 120, 160))
    for operation, *constants in steps:
        attributes = constants.pop() if constants and isinstance(constants[-1], dict) else {}
        kind = np.int64 if operation == "ReduceSum" else np.float32
        value = graph.add(
            operation, value, *(graph.constant(c, kind) for c in constants), **attributes
        )
    flat = graph.add("Flatten", value)
    ends = graph.add("Gather", flat, graph.constant([0, -1], np.int64), axis=1)
    action = graph.dense(ends, np.eye(2) / 1000, np.zeros(2))
    values = [graph.add("Add", action, graph.constant(i / 10)) for i in range(len(outputs))]
    folder.mkdir(exist_ok=True)
    onnx.save(graph.finish(**dict(zip(outputs, values, strict=True))), folder / "model.onnx")
    if metadata is not None:
        (folder / "model_metadata.json").write_text(json.dumps(metadata))
    return folder


def fed(entrant, **observations):
    """What the first input gets in each step of one trial."""
    feeder, (sensor, frames) = (
        Feeder(read_description(entrant.asset).feeds, V5),
        *observations.items(),
    )
    steps = [feeder.inputs(np.arange(1), {sensor: frame[None]}) for frame in frames]
    return np.concatenate([next(iter(step.values())) for step in steps])


def white_for(entrant):
    return fed(entrant, camera=np.full((1, 120, 160, 1), 255, np.uint8)).max()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "white"),
    [
        ([("Cast", {"to": onnx.TensorProto.FLOAT}), ("Div", 255)], 255),
        ([("Transpose", {"perm": [0, 2, 3, 1]}), ("Mul", 1 / 255)], 255),
        ([("AveragePool", {"kernel_shape": [2, 2]}), ("Div", 127.5), ("Sub", 1)], 255),
        ([("Sub", 128), ("Div", 128)], 255),
        ([("Div", 255), ("Sub", 0.5), ("Div", 0.25)], 255),
        ([("Mul", [[[0.3]]]), ("ReduceSum", [1]), ("Div", 256)], 255),
        ([("BatchNormalization", [1], [0], [90], [3000])], 255),
        ([("Mul", np.ones((120, 160)).tolist()), ("Floor",), ("Div", 256)], 255),
        ([("ReduceSum", [1]), ("Div", 3), ("Div", 255)], 255),
        ([("Add", 0.5), ("Div", 256)], 255),
        ([("Sub", 0.485), ("Div", 0.229)], 1),
        ([("Mul", 2), ("Add", -1)], 1),
        ([("Mul", 255), ("Sub", 128), ("Div", 255)], 1),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_pixel_scale_is_read_from_the_graph(tmp_path, steps, white):
    network(tmp_path, steps, metadata=METADATA)
    assert white_for(resolve(tmp_path)) == white_for(resolve(tmp_path, **WIRED)) == white
    assert white_for(resolve(tmp_path, pixels=256 - white)) == 256 - white


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps", [[], [("Div", 1)], [("Tanh",), ("Sub", 0.5)], [("ReduceSum", [2]), ("Div", 120)]]
)
def test_beside_metadata_a_graph_that_shows_no_scale_needs_pixels(tmp_path, steps):
    network(tmp_path, steps, metadata=METADATA)
    with pytest.raises(InputError, match="Set pixels to 255 or 1"):
        resolve(tmp_path)
    assert white_for(resolve(tmp_path, pixels=1)) == white_for(resolve(tmp_path, **WIRED)) == 1
    network(tmp_path, steps, metadata=METADATA | {"Pixels": "255"})
    assert white_for(resolve(tmp_path)) == 255
    with pytest.raises(InputError, match="pixels: it is the value of white, 1 or 255, not 100"):
        resolve(tmp_path, pixels=100)


def test_dividing_inside_the_graph_or_outside_gives_the_same_bits(tmp_path):
    inside = resolve(network(tmp_path / "inside", [("Div", 255)]), **WIRED)
    outside = resolve(network(tmp_path / "outside"), **WIRED)
    levels = np.arange(256, dtype=np.uint8).repeat(120 * 160).reshape(256, 120, 160, 1)
    assert np.array_equal(*(act_together(e, camera=levels).commands for e in (inside, outside)))


def test_channels_in_threes_need_colour(tmp_path):
    network(tmp_path, channels=3)
    with pytest.raises(InputError, match=r"options\.colour to rgb or grey"):
        resolve(tmp_path, **WIRED)
    rgb = fed(resolve(tmp_path, colour="RGB", pixels=255, **WIRED), camera=FRAMES)
    assert np.array_equal(rgb, FRAMES.transpose(0, 3, 1, 2))
    greys = FRAMES[..., :1]
    stacks = fed(resolve(tmp_path, colour="gray", pixels=255, **WIRED), camera=greys)
    assert np.array_equal(stacks[1], greys[[0, 0, 1], ..., 0])
    network(tmp_path, channels=3, metadata=METADATA | {"colour": "rgb", "pixels": 255})
    assert np.array_equal(fed(resolve(tmp_path), camera=FRAMES), rgb)
    with pytest.raises(InputError, match="no input has its channels in threes"):
        resolve(network(tmp_path, channels=4), colour="rgb", **WIRED)


def test_unitys_grey_is_the_mean_and_its_stack_starts_black(tmp_path):
    network(tmp_path, channels=2, outputs=["deterministic_continuous_actions"])
    stacks, greys = fed(resolve(tmp_path, **WIRED), camera=FRAMES), FRAMES.mean(axis=3) / 255
    np.testing.assert_allclose(stacks[0], [0 * greys[0], greys[0]], atol=1e-6)
    np.testing.assert_allclose(stacks[2], greys[1:3], atol=1e-6)


def test_deepracers_mono_grey_is_truncated_and_its_stereo_grey_is_pillows(tmp_path):
    frames = np.concatenate([FRAMES, np.full_like(FRAMES[:2], 255)])
    red, green, blue = frames.transpose(3, 0, 1, 2)
    mono = fed(resolve(RECORDED / "first_version"), camera=frames)[:, 0]
    assert np.array_equal(mono, np.trunc(0.2989 * red + 0.5870 * green + 0.1140 * blue))
    assert mono[-1].max() == 254
    network(tmp_path, [("Div", 255)], 2, METADATA | {"sensor": "STEREO_CAMERAS"})
    stereo = fed(resolve(tmp_path), stereo=frames.reshape(3, 2, 120, 160, 3))
    pillow = [np.asarray(Image.fromarray(frame).convert("L")) for frame in frames]
    assert np.array_equal(stereo.reshape(-1, 120, 160), pillow)


def test_act_feeds_its_grey_frames_as_they_are(tmp_path):
    network(tmp_path, metadata=METADATA | {"pixels": 255})
    np.save(tmp_path / "frames.npy", np.full((1, 120, 160, 1), 200, np.uint8))
    done = tournament("act", tmp_path, tmp_path / "frames.npy")
    assert json.loads(done.stdout)[0] == pytest.approx([0.2, 0.2], abs=1e-6)


@pytest.mark.parametrize(
    ("outputs", "options", "driving"),
    [
        (["action", "policy_log_std", "value"], {}, 0),
        (["39", "policy"], {}, 0),
        (["q_values", "policy"], {}, 0),
        (["value", "policy"], {}, 1),
        (["log_std", "mu", "sample"], {"output": "mu"}, 1),
        (["features", "main_level/agent/main/online/network_1/ppo_head_0/policy:0"], {}, 1),
    ],
    ids=str,
)
def test_the_output_that_drives(tmp_path, outputs, options, driving):
    entrant = resolve(network(tmp_path, outputs=outputs), **WIRED, **options)
    commands = act_in_turn(entrant, camera=0 * FRAMES[:1])
    assert commands[0] == pytest.approx([driving / 10] * 2, abs=1e-6)


@pytest.mark.parametrize(("options", "words"), [({}, "in options.output"), ({"output": "m"}, "mu")])
def test_an_unclear_output_is_refused(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        resolve(network(tmp_path, outputs=["log_std", "mu", "sample"]), **WIRED, **options)


@pytest.mark.parametrize(
    ("picture", "metadata", "speed_scale", "car"),
    [
        ("frame", METADATA, 1, "v5"),
        ("frame", {"action_space": UNIT_RANGES}, 1, "v5"),
        ("frame", METADATA | {"version": 2}, 0.03 / 0.0277, "v2"),
        ("frame", METADATA | {"car": "V6"}, 1, "v6"),
        ("main_level/agent/main/online/network_0/camera:0", METADATA, 0.03 / 0.0277, "v2"),
    ],
)
def test_only_deepracers_own_graphs_default_to_its_early_versions(
    tmp_path, picture, metadata, speed_scale, car
):
    entrant = resolve(network(tmp_path, [("Div", 255)], metadata=metadata, picture=picture))
    assert (entrant.speed_scale, entrant.trained_on) == (pytest.approx(speed_scale), car)


def ars_commands(model, **options):
    entrant = resolve(model, sensors=["lidar"], action_space=UNIT_RANGES, **options)
    return act_together(entrant, lidar=RLLIB["ranges"]).commands


@pytest.mark.parametrize("name", ["ars_tf", "ars_tf2", "ars_tf2_shared"])
def test_rllibs_params_give_the_layers_the_activation_and_the_framework(tmp_path, name):
    checkpoint = shutil.copytree(RECORDED / name, tmp_path / "trial" / "checkpoint_000001")
    (checkpoint / "params.json").rename(tmp_path / "trial" / "params.json")
    archive = shutil.make_archive(tmp_path / "ada", "zip", tmp_path / "trial")
    for model in (checkpoint.parent, checkpoint, checkpoint / "algorithm_state.pkl", archive):
        np.testing.assert_allclose(ars_commands(model), RLLIB[name].clip(-1, 1), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "hiddens"), [("ars_tf2", [8, 4]), ("ars_tf2_shared", [8, 4]), ("ars_linear", [])]
)
def test_weights_that_may_be_tensorflows_need_their_framework_named(tmp_path, name, hiddens):
    shutil.copy(RECORDED / name / "algorithm_state.pkl", tmp_path)
    layers = {"fcnet_hiddens": hiddens, "fcnet_activation": "relu"}
    with pytest.raises(InputError, match=r"options\.framework"):
        ars_commands(tmp_path, **layers)
    commands = ars_commands(tmp_path, framework="tf2" if hiddens else "torch", **layers)
    np.testing.assert_allclose(commands, RLLIB[name].clip(-1, 1), atol=1e-5)


@pytest.mark.parametrize("model", [{"use_lstm": True}, {"fcnet_activation": "gelu"}])
def test_a_network_of_rllibs_that_cannot_be_read_is_refused(tmp_path, model):
    shutil.copy(RECORDED / "ars_tanh" / "algorithm_state.pkl", tmp_path)
    (tmp_path / "params.json").write_text(json.dumps({"model": model | {"fcnet_hiddens": [8, 4]}}))
    with pytest.raises(InputError, match=next(iter(model))):
        ars_commands(tmp_path)


@pytest.mark.slow
def test_check_says_what_it_assumed_and_whether_the_actions_change(tmp_path):
    deaf = network(
        tmp_path / "deaf", [("Div", 255), ("Mul", 0)], metadata=METADATA | {"version": 2}
    )
    output = tournament("check", deaf).stdout
    for words in (
        "one frame of 160 x 120 in grey, pixel scale 0 to 255",
        "steering: value 0 of output action",
        "speed factor 1.08",
        "car v2: its actions never change",
    ):
        assert words in output
    output = tournament("check", RECORDED.parents[2] / "config/demo.yaml").stdout
    assert (output.count("test drive of 5 s"), "never change" in output) == (4, False)
