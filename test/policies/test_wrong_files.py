"""Whatever its name, a file is either read, or named for what it is."""

import bz2
import gzip
import io
import lzma
import pickle
import re
import struct
import zipfile

import numpy as np
import onnx
import pytest
from support.entrants import (
    RECORDED,
    UNIT,
    UNIT_RANGES,
    follower,
    resolve,
    resolve_all,
    tarred,
    write_files,
    write_torch_entrant,
    zipped,
)
from support.tflite import write_linear
from tensorboard.compat.proto.graph_pb2 import GraphDef

from tournament_worker.base.cache import asset_names
from tournament_worker.cli.main import main
from tournament_worker.policies.sources import opening
from tournament_worker.policies.translators.graph_builder import GraphBuilder

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
GRAPH = (RECORDED / "first_version/model.pb").read_bytes()
METADATA = {"model_metadata.json": (RECORDED / "first_version/model_metadata.json").read_bytes()}
MODEL = {"model.pb": GRAPH} | METADATA
EXPORT = (RECORDED / "unity_hybrid/Racer.onnx").read_bytes()
UNITY = {
    "sensors": [["lidar", "speed"]],
    "action_space": {"steering_angle": UNIT, "speed": [0, 1, 2]},
}
LIDAR = {"sensors": ["lidar"], "action_space": UNIT_RANGES}
SUFFIXES = [".pb", ".onnx", ".tflite", ".pt", ".pkl", ".zip", ".tar.gz", ".bin", ""]


def with_header(content, offset, value):
    """A zip whose first member has another method or other flags, in both of its headers."""
    changed = bytearray(content)
    for start in (offset, content.index(b"PK\1\2") + offset + 2):
        changed[start : start + 2] = struct.pack("<H", value)
    return bytes(changed)


def saved_by_torch(value, **settings):
    import torch

    torch.save(value, content := io.BytesIO(), **settings)
    return content.getvalue()


def refusal(folder, files, model="ada", **options):
    write_files(folder, files)
    entry = {"model": model, "options": options}
    [entrant] = resolve_all(entry, base=folder, unloadable="forfeit", wait_s=10_000)
    return entrant.unloadable


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (POINTER, "is a Git LFS pointer, not the file itself. Run `git lfs pull`"),
        (b"/annex/objects/SHA256E-s9--00.pb\n", "is a git-annex pointer"),
        (b"\n\n<!DOCTYPE html>\n<html lang=en>", "is a web page"),
        (b'<?xml version="1.0"?>\n<Error><Code>AccessDenied', "is a server's error message"),
        (b"404: Not Found", "is a server's error message"),
        (struct.pack("<qii", 16, 1, 3) + b"obs", "is a Barracuda model"),
        (b"\x89HDF\r\n\x1a\n\0", "is an HDF5 file"),
        (struct.pack("<q", 99) + b'{"0.bias":', "is a safetensors file"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "is a 7z archive. Pack it again"),
        (b"Rar!\x1a\7\1\0", "is a RAR archive"),
        (b"\x28\xb5\x2f\xfd\0", "is a Zstandard archive"),
        (with_header(zipped(MODEL), 8, 9), "is a zip compressed with Deflate64"),
        (with_header(zipped(MODEL), 6, 1), "has a password"),
        (zipped(MODEL)[:999], "is not a whole tar or zip archive: it is cut short"),
        (tarred(MODEL)[:9999], "is not a whole tar or zip archive: it is cut short"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_alone_in_a_folder_or_in_an_archive(tmp_path, content, cause, suffix):
    name = f"checkpoint-ada{suffix}"
    files = {f"ada/{name}": content, "bo.zip": zipped({name: content})}
    for model, file in [(f"ada/{name}", "ada"), ("ada", "ada"), ("bo.zip", "bo.zip")]:
        assert refusal(tmp_path, files, model).startswith(f"{file}/{name} {cause}")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        *(({f"checkpoint{end}": b""}, f"checkpoint{end} is empty.") for end in SUFFIXES[:-2]),
        ({"Kart.nn": bytes(99)}, "Kart.nn is a Barracuda model"),
        ({"Kart.sentis": bytes(99)}, "Kart.sentis is a Sentis model"),
        ({"saved_model.pb": b"\x08\x01\x12\x99"}, "is a TensorFlow SavedModel"),
        ({"net.onnx": b"Too many users have viewed this file."}, "net.onnx is a text file"),
        ({"model.gz": gzip.compress(b"\1" * 999)}, "model.gz is one compressed file"),
        ({"model.gz": gzip.compress(b"<html>")}, "model.gz, unpacked, is a web page"),
        ({"model.gz": gzip.compress(GRAPH)[:999]}, "model.gz is not a whole compressed file"),
        ({"model.pb": zipped(MODEL)}, "model.pb is an archive, not a model. Rename it"),
        ({"model.bin": GRAPH} | METADATA, "Rename it to end in .pb"),
        ({"checkpoint.pkl": pickle.dumps({"w": [1]})}, "checkpoint.pkl is a plain pickle"),
        ({"agent.py": POINTER}, "agent.py is a Git LFS pointer"),
        (MODEL | {"model_metadata.json": POINTER}, "model_metadata.json is a Git LFS pointer"),
        (MODEL | {"deepracer_checkpoints.json": POINTER}, "checkpoints.json is a Git LFS pointer"),
        ({"best_model.zip": POINTER, "rl_5_steps.zip": POINTER}, "best_model.zip is a Git LFS"),
        ({"a.tar.gz": POINTER, "b.tar.gz": POINTER}, "a.tar.gz is a Git LFS pointer"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_other_causes_in_a_folder(tmp_path, files, cause):
    assert cause in refusal(tmp_path, {f"ada/{name}": one for name, one in files.items()})


@pytest.mark.slow
def test_a_download_that_was_cut_short_anywhere(tmp_path):
    state = write_torch_entrant(tmp_path / "whole")["a.pt"].state_dict()
    lite = write_linear(tmp_path / "whole/a.tflite", (1, 64), np.ones((2, 64)))
    for name, whole in {
        "a.pt": saved_by_torch(state),
        "a.pth": saved_by_torch(state, _use_new_zipfile_serialization=False),
        "a.onnx": EXPORT,
        "a.pb": GRAPH,
        "a.tflite": lite.read_bytes(),
        "a.pkl": (RECORDED / "ars_tanh/algorithm_state.pkl").read_bytes(),
        "a.zip": zipped(MODEL),
        "a.tar.gz": tarred(MODEL),
    }.items():
        for length in (8, 20, 100, len(whole) // 2, len(whole) - 30):
            cause = refusal(tmp_path, {name: whole[:length]}, name, **LIDAR)
            assert re.fullmatch(rf"{name} is not a whole .*ownload .*again\.", cause), length


@pytest.mark.slow
def test_a_torch_file_that_is_no_state_dict(tmp_path):
    import torch

    for value, cause in [
        (torch.nn.Linear(1, 1), "such as torch.nn.modules.linear.Linear. Save it with torch.save"),
        ({"epoch": 3}, "holds more than a state dict"),
        ({"Policy": {}, "global_step": {}}, "is the state of ML-Agents' trainer"),
        ({"w": torch.zeros(1).expand(2**20, 2**20)}, "is larger than the limit"),
    ]:
        assert cause in refusal(tmp_path, {"a.pt": saved_by_torch(value)}, "a.pt")


def test_a_frozen_graph_whose_node_has_lost_an_input(tmp_path):
    graph = GraphDef.FromString(GRAPH)
    for node in graph.node:
        if node.op == "MatMul":
            node.input.pop()
    cause = refusal(tmp_path, METADATA | {"model.pb": graph.SerializeToString()}, "model.pb")
    assert re.match("model.pb is damaged: its MatMul operation .* has the wrong inputs", cause)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: setattr(model, "ir_version", 30), "its IR version 30 is newer than"),
        (lambda model: setattr(model.opset_import[0], "version", 99), "its opset 99 is newer"),
        (lambda model: model.graph.node[0].input.pop(), "ONNX Runtime refuses its graph: This"),
    ],
)
def test_a_graph_that_onnx_runtime_refuses(tmp_path, spoil, cause):
    graph = GraphBuilder()
    product = graph.add("MatMul", graph.input("scan", [64]), graph.constant(np.ones((64, 2))))
    spoil(model := graph.finish(action=product))
    files = {"a.onnx": model.SerializeToString()}
    assert refusal(tmp_path, files, "a.onnx", **LIDAR).startswith(f"a.onnx cannot be run: {cause}")


def test_external_weights_that_are_not_there_in_full(tmp_path):
    (tmp_path / "ada").mkdir()
    model, file = onnx.load_from_string(EXPORT), tmp_path / "ada/a.onnx"
    onnx.save(model, file, save_as_external_data=True, location="w", size_threshold=99)
    for content, cause in [(POINTER, "ada/w is a Git LFS"), (b"", "in w are cut short")]:
        assert cause in refusal(tmp_path, {"ada/w": content}, **UNITY)


@pytest.mark.slow
def test_code_that_fails_beside_a_pointer_says_so(tmp_path):
    files = {"ada/a.py": "import json\njson.load(open('w.json'))\n" + follower()}
    assert "w.json is a Git LFS pointer" in refusal(tmp_path, files | {"ada/w.json": POINTER})
    assert not refusal(tmp_path, {"ada/w.json": "1", "ada/unused.npy": POINTER})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model.gz", gzip.compress(GRAPH)),
        ("model.pb.bz2", bz2.compress(GRAPH)),
        ("model.pb.xz", lzma.compress(GRAPH)),
        ("model.tar.gz", gzip.compress(GRAPH)),
        ("model.gz", tarred(MODEL)),
        ("model.tar.gz", gzip.compress(tarred(MODEL))),
        ("model.zip", GRAPH),
        ("model.onnx", GRAPH),
        ("model.pt", GRAPH),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_model_that_is_compressed_or_misnamed_races_as_it_is(tmp_path, name, content):
    files = {name: content} | METADATA
    write_files(tmp_path / "ada", files)
    write_files(tmp_path, {"bo.zip": zipped(files)})
    versions = {resolve(tmp_path / model).version for model in ("ada", f"ada/{name}", "bo.zip")}
    assert versions == {resolve(RECORDED / "first_version").version}


@pytest.mark.slow
def test_torchs_zips_are_told_from_archives(tmp_path):
    write_torch_entrant(tmp_path / "ada")
    files = {name: (tmp_path / "ada" / name).read_bytes() for name in ("a.pt", *METADATA)}
    write_files(tmp_path, {"stored.zip": zipped({"a.pt": files["a.pt"]} | files)})
    write_files(tmp_path / "bo", {"best.pth.tar": files.pop("a.pt")} | files)
    models = ("ada", "stored.zip", "bo", "bo/best.pth.tar")
    assert len({resolve(tmp_path / model).version for model in models}) == 1


def test_the_limit_on_nesting_is_the_same_for_a_file_and_its_folder(tmp_path):
    content = zipped({"a.zip": zipped({"b.zip": zipped({"model.pb": POINTER})})})
    for model in ("ada", "ada/all.zip"):
        assert "b.zip/model.pb is a Git LFS" in refusal(tmp_path, {"ada/all.zip": content}, model)
        cause = refusal(tmp_path, {"ada/all.zip": tarred({"in.zip": content})}, model)
        assert cause.startswith("ada/all.zip/in.zip/a.zip/b.zip is past the limit of 2 archives")


def test_a_compressed_file_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MODEL_LIMIT_BYTES", 2**20)
    cause = refusal(tmp_path, {"a.gz": gzip.compress(b"\1" * 2**22)}, "a.gz")
    assert cause.startswith("a.gz, unpacked, is larger than the limit of 1 MiB")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_methods_of_zip_are_read(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("model.pb", GRAPH)
    assert opening.open_model("a.zip", str(tmp_path), ()).read("model.pb") == GRAPH


def test_notes_among_the_hand_ins_are_nobodys(tmp_path):
    notes = ["README.txt", "Read Me (1).pdf", "00_readme.en.md", "README", "LICENSE", "index.html"]
    owned = ["ada.txt", "bo_README.txt", "readme.zip", "notes/a.txt"]
    write_files(tmp_path / "in", dict.fromkeys([*notes, "Notes.docx", *owned], "Hello."))
    entrants = resolve_all("in/*", base=tmp_path, unloadable="skip")
    assert [one.model for one in entrants] == sorted(f"in/{name.split('/')[0]}" for name in owned)


@pytest.mark.slow
def test_loose_code_does_not_get_the_readme_but_may_read_other_notes(tmp_path):
    write_files(tmp_path / "in", {"ada.py": follower(), "README.txt": "Hi.", "rules.txt": "1"})
    [entrant] = resolve_all("in/*", base=tmp_path)
    assert {*asset_names(entrant.asset)} & {"README.txt", "rules.txt"} == {"rules.txt"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["check {}", "act {} frames.npy", "compare {} builtin:straight", "export {} --out car.tar.gz"],
)
def test_each_command_for_one_model_names_the_cause(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    np.save("frames.npy", np.zeros((1, 120, 160), np.uint8))
    write_files(tmp_path, {"ada/checkpoint-ada.pkl": POINTER})
    for model, cause in [("ada", "is a Git LFS pointer"), ("bo", "bo does not exist. Check the")]:
        assert main(command.format(model).split()) == 2
        assert cause in (printed := capsys.readouterr().err)
        assert "tournament file" not in printed
