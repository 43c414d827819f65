"""Each reader of ours gives an entrant or a refusal, whatever is changed deep inside its file.

For a long run, set TOURNAMENT_MUTATIONS to the number of inputs for each reader.
"""

import gzip
import json
import os
import random
import resource
import shutil

import numpy as np
import psutil
import pytest
from onnx import ModelProto, numpy_helper
from support.entrants import (
    RECORDED,
    UNIT,
    UNIT_RANGES,
    resolve,
    tarred,
    write_files,
    write_torch_entrant,
    zipped,
)
from support.mutations import of_bytes, of_json, of_member, of_message, of_tensors
from support.sb3 import model_of, zip_of
from support.tflite import write_linear
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef

from tournament_worker.base.errors import InputError
from tournament_worker.policies.network.session import GraphError
from tournament_worker.policies.translators import translate
from tournament_worker.policies.translators.checkpoint import table
from tournament_worker.policies.translators.graph_builder import GraphBuilder

MUTATIONS = int(os.environ.get("TOURNAMENT_MUTATIONS", "8"))
ROOM_BYTES = 4 * 2**30
LIDAR = {"sensors": ["lidar"], "action_space": UNIT_RANGES}
BRANCH = {"steering_angle": UNIT, "speed": [0, 1, 2]}
OPTIONS = {
    "ars_tf": LIDAR,
    "lite": LIDAR,
    "unity_hybrid": {"sensors": [["lidar", "speed"]], "action_space": BRANCH},
    "dense": LIDAR,
}
CKPT = "3_Step-40.ckpt"
READERS = {
    "operations/model.pb": [of_bytes, of_message(GraphDef)],
    "stereo_lidar/model.pb": [of_message(GraphDef)],
    "sac_sectors/model_metadata.json": [of_json],
    f"checkpoints/plain/{CKPT}.index": [of_bytes],
    f"checkpoints/sac/{CKPT}.meta": [of_message(MetaGraphDef)],
    f"rebuilt/{CKPT}.index": [of_bytes],
    "rebuilt/model_metadata.json": [of_json],
    "unity_served/Racer.onnx": [of_message(ModelProto)],
    "unity_hybrid/Racer.onnx": [of_message(ModelProto)],
    "dense/a.onnx": [of_bytes, of_message(ModelProto)],
    "lite/a.tflite": [of_bytes],
    "ars_tf/algorithm_state.pkl": [of_bytes],
    "ars_tf/params.json": [of_json],
    "torch/a.pt": [of_tensors, of_member("data.pkl", of_bytes)],
    "torch/model_metadata.json": [of_json],
    "torch/deepracer_checkpoints.json": [of_json],
    "sb3/a.zip": [of_bytes, of_member("data", of_json), of_member("policy.pth", of_tensors)],
    "gzip/model.gz": [of_bytes],
    "tar/model.tar": [of_bytes],
    "xz/model.tar.xz": [of_bytes],
    "zip/model.zip": [of_bytes],
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = shutil.copytree(RECORDED, tmp_path_factory.mktemp("fuzzed") / "models")
    shutil.copytree(folder / "checkpoints/continuous", folder / "rebuilt")
    (folder / f"rebuilt/{CKPT}.meta").unlink()
    write_torch_entrant(folder / "torch")
    write_linear(folder / "lite/a.tflite", (1, 64), np.ones((2, 64)))
    graph = GraphBuilder()
    scaled = graph.add("Div", graph.input("scan", [64]), graph.constant(255))
    plain = graph.finish(action=graph.dense(scaled, np.ones((2, 64)), np.ones(2)))
    small = {path.name: path.read_bytes() for path in sorted((folder / "operations").iterdir())}
    files = {
        "dense/a.onnx": plain.SerializeToString(),
        "sb3/a.zip": zip_of(model_of()),
        "sb3/model_metadata.json": json.dumps({"action_space": UNIT_RANGES, "version": 6}),
        "gzip/model.gz": gzip.compress(small["model.pb"], mtime=0),
        "gzip/model_metadata.json": small["model_metadata.json"],
        "tar/model.tar": tarred(small, "w"),
        "xz/model.tar.xz": tarred(small, "w:xz"),
        "zip/model.zip": zipped(small),
    }
    write_files(folder, files)
    return folder


@pytest.fixture(autouse=True)
def readers_alone(monkeypatch):
    """No graph is run, no checksum guards an index, and memory is capped."""

    def stop(*_):
        raise GraphError("it was read")

    monkeypatch.setattr(translate, "Session", stop)
    monkeypatch.setattr(table, "_block", lambda content, at, size: content[at : at + size])
    limits = resource.getrlimit(resource.RLIMIT_AS)
    cap_bytes = psutil.Process().memory_info().vms + ROOM_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap_bytes, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)


def outcome(path, mutate):
    """The refusal, if there is one."""
    whole = path.read_bytes()
    path.write_bytes(mutate(whole))
    try:
        resolve(path.parent, **OPTIONS.get(path.parent.name, {}))
    except InputError as error:
        return str(error)
    finally:
        path.write_bytes(whole)
    return None


@pytest.mark.slow
@pytest.mark.parametrize("file", READERS)
def test_a_mutated_file(models, file):
    path = models / file
    assert "it was read" in (outcome(path, bytes) or "it was read")
    for seed in range(MUTATIONS):
        draws = random.Random(seed)
        mutate = draws.choice(READERS[file])
        refusal = outcome(path, lambda whole: mutate(whole, draws))  # noqa: B023
        assert refusal is None or str(path.parent) in refusal, seed


@pytest.mark.slow
def test_a_wrong_value_in_params_is_not_blamed_on_the_options(models):
    params = b'{"model": {"fcnet_activation": "gelu"}}'
    refusal = outcome(models / "ars_tf/params.json", lambda _: params)
    assert "its params.json: fcnet_activation is 'gelu'" in refusal


@pytest.mark.filterwarnings("error")
def test_a_weight_that_float32_cannot_hold_gives_no_warning():
    signalling_nan = np.frombuffer(bytes.fromhex("010000000000f07f"))
    graph = GraphBuilder()
    model = graph.finish(action=graph.constant([*signalling_nan, 1e300]))
    assert not np.isfinite(numpy_helper.to_array(model.graph.initializer[0])).any()
