"""Ordinary ONNX exports race as they come, and as their plainest twins do."""

import json
import re

import numpy as np
import onnx
import pytest
import yaml
from onnx import TensorProto, helper, numpy_helper
from support.entrants import UNIT, UNIT_RANGES, act_in_turn, act_together, resolve, states

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.controls import NO_SUCH_ACTION
from tournament_worker.policies.network.description import read_description

FLOAT, DOUBLE, HALF = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16
UINT8, INT32, INT64 = TensorProto.UINT8, TensorProto.INT32, TensorProto.INT64
NOISE = np.random.default_rng(0)
FRAMES = NOISE.integers(0, 256, (6, 120, 160, 3), np.uint8)
SPEEDS, HEADINGS, OFFSETS = NOISE.integers(-8, 8, (3, 6)) / 8
STATES = states(6, speed=SPEEDS, heading=HEADINGS, distance_from_center=OFFSETS)
NUMBERS = [["speed", "heading", "distance_from_center"]]
LISTED = [{"steering_angle": angle, "speed": 1 + angle / 100} for angle in (-20, 0, 20)]


def export(file, shape, *steps, kind=FLOAT, outputs=None):
    """Each step is an operation, with constants and attributes. `y0` is the first's result."""
    nodes, constants, last = [], [], "x"
    for index, (operation, *given) in enumerate(steps):
        attributes = given.pop() if given and isinstance(given[-1], dict) else {}
        names = [f"c{index}_{place}" for place in range(len(given))]
        constants += map(numpy_helper.from_array, map(np.asarray, given), names)
        reads, last = attributes.get("of", last), attributes.get("name", f"y{index}")
        attributes = {key: one for key, one in attributes.items() if key not in ("of", "name")}
        nodes.append(helper.make_node(operation, [reads, *names], [last], **attributes))
    ends = [helper.make_tensor_value_info(n, FLOAT, ["n", 1]) for n in outputs or ()]
    start = [helper.make_tensor_value_info("x", kind, shape)]
    graph = helper.make_graph(
        nodes, "g", start, ends or [onnx.ValueInfoProto(name=last)], constants
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(onnx.shape_inference.infer_shapes(model), file)
    return file


def commands(entrant, **seen):
    """They are the same bits in a batch and alone."""
    together = act_together(entrant, **seen)
    assert not together.faults
    assert together.commands.tobytes() == act_in_turn(entrant, **seen).tobytes()
    return together.commands


def cast(kind):
    return ("Cast", {"to": kind})


@pytest.mark.parametrize(
    ("shape", "kind"), [([3], FLOAT), (["n"], DOUBLE), ([3, 1], FLOAT), (["n", 3], HALF)], ids=str
)
def test_a_vector_of_any_float_type_needs_no_batch_axis(tmp_path, shape, kind):
    steps = cast(FLOAT), ("Reshape", [-1, 3]), ("Gather", [2, 0], {"axis": 1}), ("Squeeze",)
    file = export(tmp_path / "a.onnx", shape, *steps, kind=kind)
    entrant = resolve(file, sensors=NUMBERS, action_space=UNIT_RANGES)
    assert np.array_equal(commands(entrant, state=STATES), np.c_[OFFSETS, SPEEDS])


@pytest.mark.parametrize(
    ("shape", "kind", "colour"),
    [
        ([120, 160], UINT8, "grey"),
        (["n", 120, 160], DOUBLE, "grey"),
        ([1, 120, 160], FLOAT, "grey"),
        ([120, 160, 3], UINT8, "rgb"),
        (["n", 3, 120, 160], UINT8, "rgb"),
    ],
    ids=str,
)
def test_a_picture_of_any_type_needs_no_batch_axis_and_no_channel_axis(
    tmp_path, shape, kind, colour
):
    frames = FRAMES if colour == "rgb" else FRAMES[..., :1]
    flat = (frames.transpose(0, 3, 1, 2) if shape[1] == 3 else frames).reshape(6, -1)
    scaling = [("Div", np.float32(255))] * (kind == UINT8)
    picking = ("Reshape", [-1, flat.shape[1]]), ("Gather", [7, 4000], {"axis": 1})
    export(tmp_path / "a.onnx", shape, cast(FLOAT), *scaling, *picking, kind=kind)
    wired = resolve(tmp_path, sensors=["camera"], colour=colour, action_space=UNIT_RANGES)
    np.testing.assert_allclose(commands(wired, camera=frames), flat[:, [7, 4000]] / 255, atol=1e-6)
    if kind == UINT8:
        metadata = {"action_space": UNIT_RANGES, "colour": colour}
        (tmp_path / "model_metadata.json").write_text(json.dumps(metadata))
        described = commands(resolve(tmp_path), camera=frames)
        assert np.array_equal(described, commands(wired, camera=frames))


def test_sums_in_another_type_than_float32_are_never_batched(tmp_path):
    file = export(tmp_path / "a.onnx", ["n", 3], ("MatMul", np.eye(3, 2)), kind=DOUBLE)
    entrant = resolve(file, sensors=NUMBERS, action_space=UNIT_RANGES)
    assert not read_description(entrant.asset).batchable
    assert np.array_equal(commands(entrant, state=STATES), np.c_[SPEEDS, HEADINGS])


@pytest.mark.parametrize(
    ("shape", "kind", "options", "words"),
    [
        ([1, 3], UINT8, {"sensors": NUMBERS}, "uint8, which cannot hold.*float input"),
        ([1, 120, 160], UINT8, {"sensors": ["camera"], "pixels": 1}, "Set pixels to 255"),
        ([1, 120, 160], TensorProto.INT8, {"sensors": ["camera"]}, "int8, which cannot hold"),
        ([4, 64], FLOAT, {"sensors": ["lidar"]}, "only batches of 4"),
    ],
)
def test_an_input_that_would_get_other_numbers_is_refused(tmp_path, shape, kind, options, words):
    file = export(tmp_path / "a.onnx", shape, cast(FLOAT), kind=kind)
    with pytest.raises(InputError, match=words):
        resolve(file, action_space=UNIT_RANGES, **options)


@pytest.mark.parametrize(
    ("shape", "keeps", "kind"),
    [(["n", 3], 0, INT64), (["n", 3], 1, UINT8), ([3], 0, INT32), ([1, 3], 1, FLOAT)],
    ids=str,
)
def test_the_output_may_be_the_actions_index(tmp_path, shape, keeps, kind):
    steps = ("ArgMax", {"axis": -1, "keepdims": keeps}), cast(kind)
    file = export(tmp_path / "a.onnx", shape, *steps)
    entrant = resolve(file, sensors=NUMBERS, action_space=LISTED)
    chosen = np.c_[SPEEDS, HEADINGS, OFFSETS].argmax(axis=1).tolist()
    assert commands(entrant, state=STATES).tolist() == [[*LISTED[i].values()] for i in chosen]
    assert act_together(entrant, state=STATES).choices.tolist() == chosen


def test_an_index_outside_the_list_forfeits_that_car_alone(tmp_path):
    file = export(tmp_path / "a.onnx", ["n", 1], cast(INT64))
    entrant = resolve(file, sensors=["steps"], action_space=LISTED)
    actions = act_together(entrant, state=states(4, steps=[2, 3, -1, 0]))
    assert actions.faults == {1: NO_SUCH_ACTION, 2: NO_SUCH_ACTION}


def test_whole_scores_are_no_index_and_nor_is_a_fraction(tmp_path):
    file = export(tmp_path / "a.onnx", ["n", 3], ("Mul", np.float32(8)), cast(INT32))
    entrant = resolve(file, sensors=NUMBERS, action_space=LISTED)
    chosen = np.c_[SPEEDS, HEADINGS, OFFSETS].argmax(axis=1)
    assert np.array_equal(act_together(entrant, state=STATES).choices, chosen)
    file = export(tmp_path / "b.onnx", ["n", 1], ("Tanh",))
    with pytest.raises(InputError, match="has 1 values, but the action space needs 3"):
        resolve(file, sensors=["speed"], action_space=LISTED)


def test_scores_are_not_taken_for_the_indexes_of_two_branches(tmp_path):
    file = export(tmp_path / "a.onnx", ["n", 3], ("Tanh",))
    with pytest.raises(InputError, match="holds fractions"):
        resolve(file, sensors=NUMBERS, action_space={"steering_angle": [0, 9], "speed": [1]})


def advised(file, **options):
    """The `outputs` that the refusal suggests."""
    with pytest.raises(InputError, match=r"options\.outputs") as refusal:
        resolve(file, **options)
    return yaml.safe_load(re.search(r"outputs: (\{.*\})", str(refusal.value))[1])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["action", "deterministic_continuous_actions"])
def test_outputs_picks_among_further_values(tmp_path, name):
    file = export(tmp_path / "a.onnx", ["n", 3], ("Identity", {"name": name}))
    model = onnx.load(file)
    model.graph.input[0].name = model.graph.node[0].input[0] = "obs_0"
    onnx.save(model, file)
    options = {"sensors": NUMBERS, "action_space": UNIT_RANGES, "speed_first": True}
    entrant = resolve(file, outputs=advised(file, **options), **options)
    assert np.array_equal(commands(entrant, state=STATES), np.c_[HEADINGS, SPEEDS])
    entrant = resolve(file, outputs={"steering_angle": 0, "speed": 2}, **options)
    unread = states(6, speed=SPEEDS, heading=np.nan, distance_from_center=OFFSETS)
    assert np.array_equal(commands(entrant, state=unread), np.c_[SPEEDS, OFFSETS])
    with pytest.raises(InputError, match=r"picks value 3, but .* from 0 to 2"):
        resolve(file, outputs={"steering_angle": 0, "speed": 3}, **options)


def test_outputs_works_beside_metadata(tmp_path):
    export(tmp_path / "a.onnx", ["n", 64], ("Identity",))
    metadata = {"sensor": "LIDAR", "action_space": UNIT_RANGES}
    (tmp_path / "model_metadata.json").write_text(json.dumps(metadata))
    entrant = resolve(tmp_path, outputs=advised(tmp_path) | {"speed": 40})
    ranges = NOISE.uniform(0.2, 1, (3, 64)).astype(np.float32)
    assert np.array_equal(commands(entrant, lidar=ranges), ranges[:, [0, 40]])


@pytest.mark.parametrize("picks", [("wheel", "pedal"), (2, 0)], ids=str)
def test_steering_and_speed_may_be_outputs_of_their_own(tmp_path, picks):
    names = ["pedal", "brake", "wheel"]
    steps = [("Gather", [i], {"axis": 1, "of": "x", "name": n}) for i, n in enumerate(names)]
    file = export(tmp_path / "a.onnx", ["n", 3], *steps, outputs=names)
    outputs = dict(zip(UNIT_RANGES, picks, strict=True))
    entrant = resolve(file, sensors=NUMBERS, action_space=UNIT_RANGES, outputs=outputs)
    assert np.array_equal(commands(entrant, state=STATES), np.c_[OFFSETS, SPEEDS])


@pytest.mark.slow
def test_outputs_picks_among_the_branches_of_an_ml_agents_export(tmp_path):
    file = export(tmp_path / "a.onnx", ["n", 3], ("Identity", {"name": "x2"}))
    model = onnx.load(file)
    graph, sizes = model.graph, np.array([[2, 2, 3]], np.float32)
    graph.input[0].name = graph.node[0].input[0] = "obs_0"
    graph.output[0].name = graph.node[0].output[0] = "deterministic_discrete_actions"
    graph.initializer.append(numpy_helper.from_array(sizes, "discrete_action_output_shape"))
    onnx.save(model, file)
    options = {"sensors": NUMBERS, "action_space": {"steering_angle": [-9, 0, 9], "speed": [1, 2]}}
    assert advised(file, **options).keys() == UNIT_RANGES.keys()
    entrant = resolve(file, outputs={"steering_angle": 2, "speed": 0}, **options)
    seen = states(2, speed=[1, 0], distance_from_center=[0, 2])
    assert commands(entrant, state=seen).tolist() == [[-9, 2], [9, 1]]
    with pytest.raises(InputError, match=r"branches of \[2, 2, 3\]"):
        resolve(file, outputs={"steering_angle": 1, "speed": 0}, **options)


@pytest.mark.parametrize(
    ("outputs", "action_space", "words"),
    [
        ({"steering_angle": -1, "speed": 0}, UNIT_RANGES, "steering_angle: count from 0"),
        ({"steering_angle": 0, "speed": 1.5}, UNIT_RANGES, "speed: count from 0"),
        ({"steering_angle": True, "speed": 0}, UNIT_RANGES, "count from 0"),
        ({"steering_angle": 1, "speed": 1}, UNIT_RANGES, "both 1"),
        ({"steering_angle": 1}, UNIT_RANGES, "speed is missing"),
        ({"steering": 0, "speed": 1}, UNIT_RANGES, "steering_angle"),
        ({"steering_angle": "y", "speed": 1}, UNIT_RANGES, "no output 'y'"),
        ([0, 2], UNIT_RANGES, "Write it as outputs: "),
        ({"steering_angle": 0, "speed": 1}, LISTED, "nothing to pick"),
        ({"steering_angle": 0, "speed": 1}, {"steering_angle": UNIT, "speed": 1}, "a constant"),
    ],
)
def test_bad_outputs_are_refused(tmp_path, outputs, action_space, words):
    file = export(tmp_path / "a.onnx", ["n", 3], ("Identity",))
    with pytest.raises(InputError, match=words):
        resolve(file, sensors=NUMBERS, action_space=action_space, outputs=outputs)
