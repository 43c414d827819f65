"""`checkpoint: all` gives one entrant for each checkpoint, as naming it would."""

import shutil

import numpy as np
import pytest
from support.command import tournament
from support.entrants import RECORDED, resolve_all, write_files, write_index

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.every_checkpoint import every_checkpoint
from tournament_worker.policies.sources.opening import open_model
from tournament_worker.storage.locations import open_store

GRAPH = (RECORDED / "first_version/model.pb").read_bytes()
METADATA = {"model_metadata.json": (RECORDED / "first_version/model_metadata.json").read_bytes()}
ALL = {"name": "Ada", "model": "ada", "checkpoint": "all"}
UNITY = ["Kart-500.onnx", "Kart-500.pt", "Kart-1000.onnx", "Kart-1000.pt", "checkpoint.pt"]


def tensorflows(*names):
    return [f"{name}.ckpt.{end}" for name in names for end in ("index", "data-00000-of-00001")]


@pytest.mark.parametrize(
    ("files", "labelled"),
    [
        (
            ["model/model_10.pb", "model/model_9.pb", *tensorflows("model/9_Step-4")],
            {"9": "model/model_9.pb", "10": "model/model_10.pb"},
        ),
        (
            [*tensorflows("12_Step-130", "3_Step-400"), "model_9.pb"],
            {"3": "3_Step-400.ckpt", "9": "model_9.pb", "12": "12_Step-130.ckpt"},
        ),
        (UNITY, {"500": "Kart-500.onnx", "1000": "Kart-1000.onnx"}),
        (
            ["Kart.onnx=Kart/Kart-1000.onnx", *(f"Kart/{name}" for name in UNITY)],
            {"500": "Kart/Kart-500.onnx", "1000": "Kart/Kart-1000.onnx"},
        ),
        (
            [f"checkpoint_{n:06}/algorithm_state.pkl" for n in (2, 10)],
            {str(n): f"checkpoint_{n:06}/algorithm_state.pkl" for n in (2, 10)},
        ),
        (
            ["step_80.pt", "step_9.pt", "best.pt=step_9.pt", "last.pt"],
            {"9": "step_9.pt", "80": "step_80.pt", "last": "last.pt"},
        ),
        (
            ["a_10.onnx", "a_2.onnx", "b_2.onnx"],
            {name: f"{name}.onnx" for name in ("a_2", "a_10", "b_2")},
        ),
        (["model_7.pb"], {"7": "model_7.pb"}),
        (["agent/model.pb", ".coach_checkpoint"], {"": "agent/model.pb"}),
        (["resnet18.onnx", "resnet18.tflite"], {"": "resnet18.onnx"}),
    ],
)
def test_each_layout_in_natural_order(tmp_path, files, labelled):
    """A file holds its own name, or after `=` that of the one it is a copy of."""
    write_files(tmp_path, {file.split("=")[0]: file.split("=")[-1] for file in files})
    model = open_model(".", str(tmp_path), ())
    found = [
        (one.label, find_checkpoint(model, one.wanted).file) for one in every_checkpoint(model)
    ]
    assert found == list(labelled.items())
    for label in filter(str.isdecimal, labelled):
        assert find_checkpoint(model, label).file == labelled[label]


def test_the_last_of_ml_agents_is_its_last_export(tmp_path):
    write_files(tmp_path, dict.fromkeys(UNITY, "weights"))
    assert find_checkpoint(open_model(".", str(tmp_path), ()), "last").file == "Kart-1000.onnx"


@pytest.fixture
def league(tmp_path):
    graphs = {"model_9.pb": GRAPH, "model_10.pb": GRAPH + b"\x22\x00", "model_11.pb": GRAPH[:99]}
    write_files(tmp_path / "ada", graphs | METADATA | {"12_Step-5.ckpt.index": "half written"})
    write_index(tmp_path / "ada", "9_Step-40.ckpt", "12_Step-5.ckpt")
    return tmp_path


@pytest.mark.slow
def test_each_is_the_entrant_that_its_name_gives_and_a_broken_one_fails_alone(league):
    entrants = resolve_all(ALL, base=league, unloadable="skip")
    assert [(one.name, one.hand_in, bool(one.unloadable)) for one in entrants] == [
        (f"Ada {number}", "Ada", number > 10) for number in (9, 10, 11, 12)
    ]
    for entrant in entrants[:2]:
        named = ALL | {"name": entrant.name, "checkpoint": entrant.name.split()[1]}
        assert [entrant.model_copy(update={"hand_in": None})] == resolve_all(named, base=league)
    with pytest.raises(InputError, match=r"(?s)'Ada 11'.*'Ada 12'"):
        resolve_all(ALL, base=league)


@pytest.mark.slow
def test_with_a_glob_of_archives_and_folders_on_s3(league, minio):
    shutil.make_archive(league / "bo", "zip", league / "ada")
    bucket, here = open_store(minio.bucket()), open_store(str(league))
    for key in here.sizes():
        bucket.write(key, here.read(key))
    entry = {"model": "*", "checkpoint": "ALL"}
    entrants = resolve_all(entry, base=bucket.location, unloadable="skip")
    assert [one.name for one in entrants if one.version] == ["ada 9", "ada 10", "bo 9", "bo 10"]
    assert entrants == resolve_all(entry, base=league, unloadable="skip")


def test_too_many_are_refused_before_any_is_loaded(tmp_path):
    write_files(tmp_path, {f"{team}/model_{n}.pb": "" for team in "ab" for n in range(1001)})
    with pytest.raises(InputError, match=r"^entrant 'b': .* past the limit of 2000 entrants"):
        resolve_all({"model": "*", "checkpoint": "all"}, base=tmp_path)


def test_a_command_for_one_model_refuses_it(league):
    np.save(league / "frames.npy", np.zeros((1, 120, 160), np.uint8))
    done = tournament("act", "ada", "frames.npy", "--checkpoint", "all", status=2, cwd=league)
    assert "name one checkpoint" in done.stderr
