"""DeepRacer models against TensorFlow's own outputs."""

import json
import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from support.entrants import (
    RECORDED,
    SEEN,
    TENSORFLOW,
    act_in_turn,
    act_together,
    raw_output,
    resolve,
)
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.node_def_pb2 import NodeDef
from tensorboard.util.tensor_util import make_tensor_proto

from tournament_worker.base.cache import asset_folder
from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import read_metadata
from tournament_worker.policies.network.description import GRAPH_FILE, read_description
from tournament_worker.policies.network.runtimes import session_options
from tournament_worker.policies.translators.tensorflow_operations import Translator


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "checkpoint"), [("car_v3", "model.pb"), ("folder_v4", "1345_Step-0.ckpt")]
)
def test_real_graphs_match_tensorflow_in_any_batch(shared, name, checkpoint, tmp_path):
    expected = np.load(shared / "models" / f"{name}.expected.npz")
    entrant = resolve(shared / "models" / f"{name}.tar.gz")
    assert (entrant.name, entrant.checkpoint, entrant.trained_on) == (name, checkpoint, "v4")
    frames = expected["input"]
    together = raw_output(entrant, {"camera": frames})
    np.testing.assert_allclose(together, expected["output"], atol=1e-4, rtol=0)
    for count in (1, 7):
        assert (
            raw_output(entrant, {"camera": frames[:count]}).tobytes() == together[:count].tobytes()
        )
    assert act_together(entrant, camera=frames).choices.tolist() == together.argmax(1).tolist()
    assert read_description(entrant.asset).batchable

    options = session_options()
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(asset_folder(entrant.asset) / GRAPH_FILE, options)
    operations = [node.op_type for node in onnx.load(tmp_path / "optimised.onnx").graph.node]
    assert operations.count("Transpose") <= 1  # Some processors need one before flattening.
    assert operations.count("Relu") == 0  # Each is fused into the layer before it.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sensors", "trained_on", "speed_scale"),
    [
        ("first_version", ("camera",), "v1", 0.3),
        ("stereo_lidar", ("lidar", "stereo"), "v2", 0.03 / 0.0277),
        ("sac_sectors", ("lidar", "stereo"), "v5", 1),
        ("continuous", ("camera", "lidar"), "v6", 1),
        ("operations", ("camera",), "v1", 0.3),
    ],
)
def test_small_graphs_match_tensorflow(name, sensors, trained_on, speed_scale):
    entrant = resolve(RECORDED / name)
    assert (entrant.sensors, entrant.trained_on) == (sensors, trained_on)
    assert entrant.speed_scale == pytest.approx(speed_scale)
    assert np.ptp(TENSORFLOW[name], axis=0).max() > 0.002
    np.testing.assert_allclose(raw_output(entrant, SEEN), TENSORFLOW[name], atol=1e-5, rtol=0)
    assert (
        act_together(entrant, **SEEN).commands.tobytes() == act_in_turn(entrant, **SEEN).tobytes()
    )


@pytest.mark.parametrize(
    ("name", "squash"), [("sac_sectors", np.tanh), ("continuous", lambda y: y.clip(-1, 1))]
)
def test_continuous_outputs_span_the_action_space(name, squash):
    expected = (5, 1.25) + squash(TENSORFLOW[name]) * (25, 0.75)
    np.testing.assert_allclose(act_in_turn(resolve(RECORDED / name), **SEEN), expected, atol=1e-3)


def test_an_unknown_operation_is_refused_by_name(tmp_path):
    folder = shutil.copytree(RECORDED / "first_version", tmp_path / "model")
    graph = GraphDef.FromString((folder / "model.pb").read_bytes())
    next(node for node in graph.node if node.op == "Relu").op = "PyFunc"
    (folder / "model.pb").write_bytes(graph.SerializeToString())
    with pytest.raises(InputError, match="operation PyFunc"):
        resolve(folder)


def test_a_slice_counts_axes_after_an_ellipsis_from_the_end():
    translator = Translator()
    translator.values["x", 0] = translator.graph.input("x", (2, 3, 4))
    for name, bounds in {"begin": [0, 1, 0], "end": [0, 2, 2], "strides": [1, 1, 1]}.items():
        node = NodeDef(name=name, op="Const")
        node.attr["value"].tensor.CopyFrom(make_tensor_proto(np.int32(bounds)))
        translator.add(node)
    node = NodeDef(name="y", op="StridedSlice", input=["x", "begin", "end", "strides"])
    for mask, bits in {"ellipsis": 0b001, "shrink_axis": 0b010, "begin": 0b100}.items():
        node.attr[f"{mask}_mask"].i = bits
    translator.add(node)
    graph = translator.graph.finish(y=translator.values["y", 0]).SerializeToString()
    x = np.arange(48, dtype=np.float32).reshape(2, 2, 3, 4)
    [y] = onnxruntime.InferenceSession(graph, session_options()).run(None, {"x": x})
    assert y.tolist() == x[..., 1, :2].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sensor": ["LEFT_CAMERA", "LIDAR"]}, "fits none of the sensors"),
        (
            {"action_space": [{"steering_angle": 0, "speed": 1}]},
            "has 5 values, but the action space needs 1",
        ),
        ({"sensor": ["STEREO_CAMERAS", "DISCRETIZED_SECTOR_LIDAR"]}, "fits none of the sensors"),
        ({"version": 7}, "version"),
        ({"sensor": ["STEREO_CAMERAS", "LEFT_CAMERA"]}, "one camera"),
        ({"action_space_type": "continuous"}, "action_space is discrete"),
    ],
)
def test_metadata_that_does_not_fit_is_refused(tmp_path, change, message):
    path = shutil.copytree(RECORDED / "stereo_lidar", tmp_path / "model") / "model_metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        resolve(path.parent)


def test_every_shared_metadata_file_loads_but_the_one_that_is_no_network(shared):
    refused = []
    paths = list(shared.rglob("model_metadata*.json")) + list(shared.glob("model_metadata/*.json"))
    for path in paths:
        try:
            assert read_metadata(path.read_bytes(), path.name).feeds()
        except InputError as error:
            refused.append(str(error).partition(" is not")[0])
    assert len(paths) > 20
    assert refused == ["llm_agent_not_a_network.json: neural_network: 'LLM'"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metadata_as_people_save_it(encoding):
    text = '{"Action_Space": [{"steering_angle": "5", "speed": "1.5"}],\r\n"sensor": "left_camera"}'
    metadata = read_metadata(text.encode(encoding), "metadata")
    assert (metadata.action_space[0].speed, metadata.sensor) == (1.5, ["LEFT_CAMERA"])


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ({"verison": 5}, "version"),
        ({"Sensors": ["LIDAR"]}, "sensor"),
        ({"training-algorithm": "sac"}, "training_algorithm"),
        ({"pixel": 1}, "pixels"),
        ({"lidar_config": {"clipping_distance": 1}}, "clipping_dist"),
    ],
)
def test_a_misspelt_key_of_the_metadata_is_refused(slip, meant):
    clean = {"action_space": [{"steering_angle": 0, "speed": 1}], "preprocess_type": "x"}
    assert read_metadata(json.dumps(clean | {"Version": 5}).encode(), "metadata").version == 5
    with pytest.raises(InputError, match=f"is not known. Did you mean {meant}"):
        read_metadata(json.dumps(clean | slip).encode(), "metadata")


def test_a_key_with_two_values_is_refused():
    with pytest.raises(InputError, match="duplicate key 'version'"):
        read_metadata(b'{"version": 5, "version": 2}', "metadata")
