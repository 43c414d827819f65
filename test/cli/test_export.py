"""`tournament export`: real TensorFlow and OpenVINO run its archives as their sources drive."""

import json
import shutil
import subprocess
import tarfile

import numpy as np
import pytest
from support.entrants import (
    EYES,
    RECORDED,
    SEEN,
    TENSORFLOW,
    act_together,
    resolve,
    write_torch_entrant,
)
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
from support.peers import ENVIRONMENT, python_of
from tensorboard.compat.proto.graph_pb2 import GraphDef
from torch import nn

from tournament_worker.policies.car_archive import archive

pytestmark = pytest.mark.slow

FALCON = ROOT / "config/models/falcon"
CAMERA = {"sensors": ["camera"], "action_space": RANGES}
DEEPRACERS = {"first_version", "sac_sectors", "stereo_lidar"}
"""These are first trained for zero steps. TensorFlow's own outputs for them are recorded."""
NAMES = sorted(DEEPRACERS | {"checkpoint", "falcon", "heron", "unusual", "index", "own_tanh"})
OLD_ATTRIBUTES = {
    **{name: {"T"} for name in ("Add", "Identity", "Mul", "RealDiv", "Relu", "Softmax", "Sub")},
    "BiasAdd": {"T", "data_format"},
    "ConcatV2": {"T", "N", "Tidx"},
    "Const": {"dtype", "value"},
    "Conv2D": {"T", "data_format", "dilations", "padding", "strides"},
    "MatMul": {"T", "transpose_a", "transpose_b"},
    "Placeholder": {"dtype", "shape"},
    "Reshape": {"T", "Tshape"},
    "StridedSlice": {"T", "Index"}
    | {f"{kind}_mask" for kind in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")},
}
"""Of the operations in DeepRacer's own graphs, as TensorFlow 1.11 wrote them."""


class Residual(nn.Sequential):
    def forward(self, value):
        return value + super().forward(value)


def unusual_onnx(path):
    """Channels last, cropped, padded and normalised, with a tanh on one of its three outputs."""
    return write_onnx(
        path,
        (1, 120, 160, 1),
        lambda frames: (frames.permute(0, 3, 1, 2)[:, :, 40:] / 255 - 0.5) / 0.2,
        *(nn.LazyConv2d(4, 5, 4, padding=2), nn.ReLU(), nn.LazyBatchNorm2d(), nn.AvgPool2d(2)),
        Residual(nn.LazyConv2d(4, 3, padding=1), nn.ReLU6()),
        *(nn.Flatten(), nn.LazyLinear(3), lambda outputs: (3 * outputs).tanh()),
    )


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The folder of the archives, and the entrant that each came from."""
    folder = tmp_path_factory.mktemp("archives")
    falling = {"steering_angle": {"low": 30, "high": -30}, "speed": 1.5}
    sources = {name: (RECORDED / name, {}) for name in DEEPRACERS} | {
        "checkpoint": (RECORDED / "checkpoints/continuous", {}),
        "falcon": (FALCON, {}),
        "heron": (FALCON.with_name("heron"), {}),
        "own_tanh": (RECORDED / "sac_sectors", {}),
        "unusual": (
            unusual_onnx(folder / "unusual.onnx"),
            CAMERA | {"action_space": falling, "outputs": {"steering_angle": 2}},
        ),
        "index": (
            camera_onnx(folder / "index.onnx", lambda scores: scores.argmax(1), outputs=5),
            CAMERA | {"action_space": LISTED},
        ),
    }
    for name, (model, options) in sources.items():
        if name in DEEPRACERS:
            fine_tune(model, model := folder / name, *write_sprint(folder))
        flags = ["--with-tanh"] * (name == "own_tanh")
        command("export", model, "--out", folder / f"{name}.tar.gz", *flags, options=options)
    return folder, {name: resolve(model, **options) for name, (model, options) in sources.items()}


@pytest.fixture(scope="module")
def converted(exported):
    folder, ranges = exported[0], TENSORFLOW["ranges"]
    seen = dict.fromkeys(("observation", "FRONT_FACING_CAMERA", "LEFT_CAMERA"), EYES[:, 0]) | {
        "STEREO_CAMERAS": EYES[..., 0].transpose(0, 2, 3, 1),
        "LIDAR": ranges.clip(0.15, 1),
        "SECTOR_LIDAR": ranges.reshape(-1, 8, 8).min(axis=2) < 0.5,
    }
    np.savez(folder / "seen.npz", **{key: rows.astype(np.float32) for key, rows in seen.items()})
    program = [python_of("tensorflow"), ROOT / "test/fixtures/convert_archives.py", folder]
    done = subprocess.run(program, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def commands_of(outputs, metadata):
    space, outputs = metadata["action_space"], np.array(outputs)
    if metadata["action_space_type"] == "discrete":
        return [[space[i]["steering_angle"], space[i]["speed"]] for i in outputs.argmax(axis=1)]
    shares = np.tanh(outputs) if metadata["training_algorithm"] == "sac" else outputs.clip(-1, 1)
    low, high = ([space[axis][end] for axis in RANGES] for end in ("low", "high"))
    return low + (shares + 1) * np.subtract(high, low) / 2


@pytest.mark.parametrize("runtime", ["tensorflow", "openvino"])
@pytest.mark.parametrize("name", NAMES)
def test_other_runtimes_give_the_sources_actions(exported, converted, name, runtime):
    wanted = act_together(exported[1][name], **SEEN).commands
    found = commands_of(converted[name][runtime], converted[name]["metadata"])
    np.testing.assert_allclose(found, wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", sorted(DEEPRACERS))
def test_zero_steps_and_an_export_leave_the_outputs_unchanged(converted, name):
    np.testing.assert_allclose(converted[name]["tensorflow"], TENSORFLOW[name], atol=1e-5)


def test_sac_keeps_its_names_unless_its_tanh_goes_into_the_graph(converted):
    plain, own = converted["sac_sectors"], converted["own_tanh"]
    assert [one["metadata"]["training_algorithm"] for one in (plain, own)] == ["sac", "clipped_ppo"]
    np.testing.assert_allclose(own["openvino"], np.tanh(plain["tensorflow"]), atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_it_races_here_as_its_source_does(exported, name):
    source, again = exported[1][name], resolve(exported[0] / f"{name}.tar.gz")
    colours = np.random.default_rng(0).integers(256, size=(6, 2, 120, 160, 3), dtype=np.uint8)
    seen = SEEN | {"camera": colours[:, 0], "stereo": colours}
    wanted = act_together(source, **seen).commands
    np.testing.assert_allclose(act_together(again, **seen).commands, wanted, atol=1e-4)
    assert (again.speed_scale, again.edition) == (source.speed_scale, source.edition)
    assert again.trained_on == (source.trained_on or "v5")


@pytest.mark.parametrize("name", NAMES)
def test_it_holds_only_what_an_old_converter_knows(exported, name):
    with tarfile.open(exported[0] / f"{name}.tar.gz") as packed:
        assert packed.getnames() == ["agent/model.pb", "model_metadata.json"]
        graph = GraphDef.FromString(packed.extractfile("agent/model.pb").read())
    for node in graph.node:
        assert set(node.attr) == OLD_ATTRIBUTES[node.op]
        assert node.name.startswith("main_level/agent/")


def test_the_same_model_gives_the_same_bytes(exported, tmp_path):
    command("export", FALCON, "--out", tmp_path / "again.tar.gz")
    assert (tmp_path / "again.tar.gz").read_bytes() == (exported[0] / "falcon.tar.gz").read_bytes()


def test_an_archive_that_would_drive_otherwise_is_not_written(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(archive, "_turn", lambda control: (1.01, 0.0))
    (out := tmp_path / "car.tar.gz").write_bytes(b"the one before")
    command("export", FALCON, "--out", out, status=1)
    assert "would not drive as" in capsys.readouterr().err
    assert out.read_bytes() == b"the one before"


def test_an_archive_that_would_choose_other_actions_is_not_written(tmp_path, monkeypatch):
    lowered = archive.lowered
    monkeypatch.setattr(archive, "lowered", lambda *given: lowered(*given).scaled(-1.0))
    command("export", RECORDED / "first_version", "--out", tmp_path / "car.tar.gz", status=1)
    assert not list(tmp_path.iterdir())


def torch_entrant(folder, sensor="FRONT_FACING_CAMERA", *first):
    layers = [*first, {"type": "flatten"}, {"type": "dense", "units": 2}]
    write_torch_entrant(folder, {"sensor": sensor, "action_space": RANGES, "layers": layers})
    return folder


@pytest.mark.parametrize(
    ("make", "options", "named"),
    [
        (lambda _: RECORDED / "continuous", None, "the sensor DISCRETIZED_SECTOR_LIDAR"),
        (lambda _: RECORDED / "operations", None, "MaxPool"),
        (lambda _: "builtin:centerline", None, "a built-in driver"),
        (lambda _: PYTHON_ENTRANT, None, "a Python entrant"),
        (lambda f: torch_entrant(f, "STATE"), None, "the sensor STATE"),
        (lambda f: torch_entrant(f, "LIDAR"), None, "LIDAR with no camera"),
        (lambda f: torch_entrant(f, "LEFT_CAMERA", {"type": "tanh"}), None, "operation Tanh"),
        (lambda f: camera_onnx(f / "a.onnx", shape=(1, 4, 120, 160)), CAMERA, "stack of 4 frames"),
        (lambda f: camera_onnx(f / "a.onnx", shape=(1, 1, 60, 80)), CAMERA, "pictures of 80 x 60"),
        (
            lambda f: camera_onnx(f / "a.onnx", shape=(1, 3, 120, 160)),
            CAMERA | {"colour": "rgb"},
            "colour",
        ),
    ],
)
def test_what_the_car_cannot_run_is_refused_by_name(tmp_path, capsys, make, options, named):
    command("export", make(tmp_path), "--out", tmp_path / "car.tar.gz", options=options, status=2)
    assert named in capsys.readouterr().err
    assert not (tmp_path / "car.tar.gz").exists()


@pytest.mark.parametrize("model", ["ada/car.tar.gz", "ada/../ada/car.tar.gz", "link.tar.gz", "ada"])
def test_it_never_replaces_its_source(exported, tmp_path, capsys, model):
    (tmp_path / "ada").mkdir()
    out = shutil.copy(exported[0] / "first_version.tar.gz", tmp_path / "ada/car.tar.gz")
    (tmp_path / "link.tar.gz").symlink_to(out)
    command("export", tmp_path / model, "--out", out, status=2)
    assert "would change the model" in capsys.readouterr().err
