"""TensorFlow Lite entrants: what they answer, where they are found, and what is refused."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from support.entrants import UNIT_RANGES, act_in_turn, act_together, resolve, resolve_all
from support.tflite import LiteBuilder, write_linear

from tournament_worker.base.errors import InputError
from tournament_worker.policies.assumptions import assumptions
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.policies.translators.tflite_file import read_interface

RANGES = np.random.default_rng(0).uniform(0.2, 5, (5, 64)).astype(np.float32)
STEPS = np.random.default_rng(1).integers(-100, 100, (2, 64))
STEP = 2**-13
WEIGHTS = STEPS * STEP
"""Exact in every form of quantisation."""
LIDAR = {"sensors": ["lidar"], "action_space": UNIT_RANGES}


def floats(lite):
    return lite.dense(lite.input((-1, 64, 1)), WEIGHTS)


def without_batch_axis(lite):
    return lite.dense(lite.input((64,)), WEIGHTS)


def open_size(lite):
    return lite.dense(lite.input((-1, -1, 1)), WEIGHTS)


def float16(lite):
    halves = lite.constant(WEIGHTS.astype(np.float16))
    return lite.dense(lite.input((1, 64)), lite.add("DEQUANTIZE", [halves], lite.tensor((2, 64))))


def dynamic_range(lite):
    return lite.dense(lite.input((1, 64)), lite.constant(STEPS.astype(np.int8), scale=STEP))


def whole_numbers(lite, dtype, middle):
    scan = lite.input((1, 64), dtype=dtype, scale=0.025, zero_point=middle - 120)
    weights = lite.constant((STEPS + middle).astype(dtype), scale=STEP, zero_point=middle)
    return lite.dense(scan, weights, lite.tensor((1, 2), dtype, 0.01, middle + 7))


FORMS = {
    "float": (floats, 1e-5),
    "no batch axis": (without_batch_axis, 1e-5),
    "open size": (open_size, 1e-5),
    "float16": (float16, 1e-5),
    "dynamic range": (dynamic_range, 0.01),
    "int8": (lambda lite: whole_numbers(lite, "int8", 0), 0.01),
    "uint8": (lambda lite: whole_numbers(lite, "uint8", 128), 0.01),
}


def saved(folder, network):
    lite = LiteBuilder()
    return lite.save(folder / "net.tflite", network(lite))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_answers_as_its_weights_do_whatever_the_batch(tmp_path, form):
    network, tolerance = FORMS[form]
    entrant = resolve(saved(tmp_path, network), **LIDAR)
    assert (entrant.name, entrant.kind, entrant.sensors) == ("net", "tflite", ("lidar",))
    together = act_together(entrant, lidar=RANGES).commands
    np.testing.assert_allclose(together, RANGES @ WEIGHTS.T, atol=tolerance)
    assert together.tobytes() == act_in_turn(entrant, lidar=RANGES).tobytes()


def test_a_range_beyond_a_quantised_input_counts_as_its_largest(tmp_path):
    entrant = resolve(saved(tmp_path, FORMS["int8"][0]), **LIDAR)
    far, largest = act_together(entrant, lidar=np.repeat([[30], [247 * 0.025]], 64, 1)).commands
    assert far.tolist() == largest.tolist()


def test_a_recurrent_layer_passes_nothing_from_car_to_car(tmp_path):
    def recurrent(lite):
        weights = [lite.constant(w.astype("f4")) for w in (WEIGHTS, np.eye(2), np.zeros(2))]
        operands = [lite.input((1, 64)), *weights, lite.tensor((1, 2), isVariable=True)]
        return lite.add("RNN", operands, lite.tensor((1, 2)), "RNNOptions")

    entrant = resolve(saved(tmp_path, recurrent), **LIDAR)
    commands = act_together(entrant, lidar=RANGES).commands
    np.testing.assert_allclose(commands, RANGES @ WEIGHTS.T, atol=1e-5)
    assert "its recurrent state starts at zero in every step" in assumptions(entrant)


@pytest.mark.parametrize(("scale", "white"), [(None, 255), (1 / 255, 1)])
def test_an_input_of_bytes_gets_a_pictures_own_bytes(tmp_path, scale, white):
    lite = LiteBuilder()
    picture = lite.input((1, 6, 8, 1), dtype="uint8", scale=scale)
    pixels = lite.add("DEQUANTIZE" if scale else "CAST", [picture], lite.tensor((1, 6, 8, 1)))
    path = lite.save(tmp_path / "eye.tflite", lite.dense(pixels, np.eye(2, 48) / white))
    entrant = resolve(path, sensors=["camera"], action_space=UNIT_RANGES)
    commands = act_in_turn(entrant, camera=np.full((1, 120, 160, 3), 51, np.uint8))
    np.testing.assert_allclose(commands, [[0.2, 0.2]], atol=1e-6)


@pytest.mark.parametrize(("options", "sign"), [({}, 1), ({"output": "PartitionedCall:1"}, -1)])
def test_the_output_numbered_first_drives_unless_another_is_named(tmp_path, options, sign):
    lite = LiteBuilder()
    scan = lite.input((1, 64))
    second, first = (lite.tensor((1, 2), name=f"PartitionedCall:{n}") for n in (1, 0))
    outputs = lite.dense(scan, -WEIGHTS, second), lite.dense(scan, WEIGHTS, first)
    entrant = resolve(lite.save(tmp_path / "two.tflite", *outputs), **LIDAR, **options)
    commands = act_in_turn(entrant, lidar=RANGES)
    np.testing.assert_allclose(commands, sign * RANGES @ WEIGHTS.T, atol=1e-5)


def test_a_glob_finds_files_folders_and_archives_with_their_metadata(tmp_path):
    for folder in (tmp_path, tmp_path / "bo"):
        write_linear(folder / "ada.tflite", (1, 64), WEIGHTS)
        metadata = {"sensor": ["LIDAR"], "action_space": UNIT_RANGES}
        (folder / "model_metadata.json").write_text(json.dumps(metadata))
    shutil.make_archive(tmp_path / "cy", "zip", tmp_path / "bo")
    entrants = resolve_all("*", base=tmp_path)
    assert [one.name for one in entrants] == ["ada", "bo", "cy"]
    assert len({(one.kind, one.sha256, one.inputs_sha256) for one in entrants}) == 1


@pytest.mark.parametrize(("wanted", "file"), [("best", "a.onnx"), ("a.tflite", "a.tflite")])
def test_beside_other_weights_it_races_only_by_name(wanted, file):
    files = ModelFiles("ada", ("a.onnx", "a.tflite"), lambda name, limit: None)
    assert find_checkpoint(files, wanted).file == file


def operation(name, custom=None):
    return lambda lite: lite.add(name, [floats(lite)], lite.tensor((1, 2)), custom=custom)


def reads_what_is_written_later(lite):
    later = lite.tensor((1, 2))
    early = lite.add("NEG", [later], lite.tensor((1, 2)))
    lite.dense(lite.input((1, 64)), WEIGHTS, later)
    return early


def enormous(lite):
    times = lite.constant(np.array([2**15, 2**15], np.int32))
    return lite.add("TILE", [floats(lite), times], lite.tensor((2**15, 2**16)))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (operation("CUSTOM", "Steer"), "'Steer', which is a custom one"),
        (operation("CUSTOM", "FlexReadFile"), r"'FlexReadFile', which is TensorFlow's \(Flex\)"),
        (operation("RANDOM_UNIFORM"), "RANDOM_UNIFORM, which draws random numbers"),
        (operation("WHILE"), "WHILE, which might never end"),
        (operation("ASSIGN_VARIABLE"), "ASSIGN_VARIABLE, which keeps a state"),
        (lambda lite: lite.input((1, 64), dtype="string"), "has the type string"),
        (lambda lite: lite.input((1, 64), externalBuffer=1), "keeps weights in another file"),
        (reads_what_is_written_later, "not a whole TensorFlow Lite model"),
        (lambda lite: lite.dense(lite.input((1, 2**30)), WEIGHTS), "does not fit"),
        (lambda lite: lite.dense(lite.input((1, 64)), np.eye(3, 64)), "has 3 values"),
        (enormous, "cannot be run"),
    ],
)
def test_what_must_not_run_is_refused_by_name(tmp_path, network, message):
    with pytest.raises(InputError, match=f"net.tflite.*{message}"):
        resolve(saved(tmp_path, network), **LIDAR)


@pytest.mark.parametrize("content", [b"TFL3\0", bytes(99)])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "net.tflite").write_bytes(content)
    with pytest.raises(InputError, match=r"net\.tflite is not a TensorFlow Lite model"):
        resolve(tmp_path / "net.tflite", **LIDAR)


def test_a_shortened_file_is_refused(tmp_path):
    path = saved(tmp_path, floats)
    whole = path.read_bytes()
    for length in (8, len(whole) // 2, len(whole) - 40):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"net\.tflite (is not a whole|cannot be run)"):
            resolve(path, **LIDAR)


def test_no_damaged_byte_makes_the_reader_raise_another_error(tmp_path):
    whole = saved(tmp_path, FORMS["int8"][0]).read_bytes()
    read = 0
    for place in range(len(whole)):
        with suppress(InputError):
            read += bool(read_interface(whole[:place] + b"\xff" + whole[place + 1 :], "net"))
    assert 0 < read < len(whole)


def test_litert_prints_nothing(tmp_path):
    """In a new process, because it announces itself only once."""
    program = (
        "import sys; from tournament_worker.policies.network.litert import LiteRuntime; "
        "LiteRuntime(sys.stdin.buffer.read(), {'scan': (64,)}); print('ours', file=sys.stderr)"
    )
    model = write_linear(tmp_path / "net.tflite", (1, 64), WEIGHTS).read_bytes()
    done = subprocess.run([sys.executable, "-c", program], input=model, capture_output=True)
    assert (done.stdout, done.stderr) == (b"", b"ours\n")
