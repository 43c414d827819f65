"""Batches never change an answer, and a graph can do no harm."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from support.entrants import UNIT_RANGES, act_in_turn, act_together, resolve

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.runtimes import session_options
from tournament_worker.policies.translators.batching import COMPUTING, is_batchable
from tournament_worker.policies.translators.graph_builder import GraphBuilder

RANGES = np.random.default_rng(0).uniform(0.2, 1, (5, 64)).astype(np.float32)


def noise(*shape):
    return np.random.default_rng(1).normal(size=shape)


def flat(graph, value):
    return graph.add("Flatten", value)


LAYERS = {
    **{
        name: lambda g, x, name=name: g.add(name, x)
        for name in ("LeakyRelu", "Neg", "Relu", "Sigmoid", "Softmax", "Tanh")
    },
    **{
        name: lambda g, x, name=name: g.add(name, x, g.constant(noise(11)))
        for name in ("Add", "Div", "Mul", "Sub")
    },
    **{
        name: lambda g, x, name=name: g.add(name, x, kernel_shape=[3, 3])
        for name in ("AveragePool", "MaxPool")
    },
    "ArgMax": lambda g, x: g.add("Cast", g.add("ArgMax", x, axis=1), to=onnx.TensorProto.FLOAT),
    "Clip": lambda g, x: g.add("Clip", x, g.constant(-1), g.constant(1)),
    "Conv": lambda g, x: g.convolution(x, noise(5, 3, 3, 3), noise(5)),
    "Gemm": lambda g, x: g.dense(flat(g, x), noise(13, 297), noise(13)),
    "MatMul": lambda g, x: g.add("MatMul", flat(g, x), g.constant(noise(297, 13))),
}


@pytest.mark.parametrize("operation", sorted(COMPUTING))
def test_each_batchable_operation_gives_the_same_bits_in_any_batch(operation):
    graph = GraphBuilder()
    model = graph.finish(y=LAYERS[operation](graph, graph.input("x", (3, 9, 11))))
    assert is_batchable(model)
    session = onnxruntime.InferenceSession(model.SerializeToString(), session_options())
    rows = noise(64, 3, 9, 11).astype(np.float32)
    alone = np.concatenate([session.run(None, {"x": row[None]})[0] for row in rows])
    for count in range(2, 65):
        assert session.run(None, {"x": rows[:count]})[0].tobytes() == alone[:count].tobytes()


def lidar_model(folder, layer, **saving):
    graph = GraphBuilder()
    value = graph.dense(graph.input("ranges", [64]), np.eye(2, 64), np.zeros(2))
    folder.mkdir(exist_ok=True)
    onnx.save(graph.finish(y=layer(graph, value)), folder / "model.onnx", **saving)
    metadata = {"sensor": ["LIDAR"], "action_space": UNIT_RANGES}
    (folder / "model_metadata.json").write_text(json.dumps(metadata))
    return folder


@pytest.mark.parametrize(
    "layer",
    [lambda g, x: g.add("Softplus", g.add("Neg", x)), lambda g, x: g.add("Softmax", x, axis=0)],
    ids=["untested operation", "across rows"],
)
def test_other_graphs_run_row_by_row(tmp_path, layer):
    entrant = resolve(lidar_model(tmp_path, layer))
    together = act_together(entrant, lidar=RANGES).commands
    assert together.tobytes() == act_in_turn(entrant, lidar=RANGES).tobytes()


def divide(graph, value):
    """By zero, at a range of 0.25 m."""
    return graph.add("Div", graph.constant(1e-9), graph.add("Sub", value, graph.constant(0.25)))


def look_up(graph, value):
    index = graph.add("Cast", divide(graph, value), to=onnx.TensorProto.INT64)
    return graph.add("Gather", graph.constant([0.5]), index)


@pytest.mark.parametrize(
    ("layer", "reason"),
    [(divide, "not a finite number"), (look_up, "failed on its observation")],
)
def test_a_row_that_fails_takes_no_other_with_it(tmp_path, layer, reason):
    ranges = RANGES.copy()
    ranges[2] = 0.25
    faults = act_together(resolve(lidar_model(tmp_path, layer)), lidar=ranges).faults
    assert list(faults) == [2]
    assert reason in faults[2].reason


def enormous(graph, value):
    size = graph.constant([2**31, 2], np.int64)
    return graph.add("ReduceMax", graph.add("Expand", value, size), axes=[0])


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (lambda g, x: g.add("RandomNormalLike", x), "RandomNormalLike, which draws"),
        (lambda g, x: g.add("Loop", x), "Loop, which might never end"),
        (lambda g, x: g.add("Teleport", x), "Teleport"),
        (enormous, "cannot be run.*alloc"),
    ],
)
def test_unfit_graphs_are_refused(tmp_path, layer, message):
    with pytest.raises(InputError, match=message):
        resolve(lidar_model(tmp_path, layer))


def test_external_data_must_lie_in_the_models_folder(tmp_path):
    saving = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    folder = lidar_model(tmp_path / "model", lambda g, x: x, **saving)
    np.testing.assert_allclose(act_in_turn(resolve(folder), lidar=RANGES), RANGES[:, :2])
    (folder / "weights").rename(tmp_path / "weights")
    (folder / "weights").symlink_to(tmp_path / "weights")
    model = onnx.load(folder / "model.onnx", load_external_data=False)
    for location in ("weights", "../weights", str(tmp_path / "weights")):
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        with pytest.raises(InputError, match="outside its folder"):
            resolve(folder)
