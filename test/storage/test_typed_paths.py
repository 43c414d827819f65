"""Paths with backslashes, wherever they are typed."""

import argparse
import importlib
import re

import pytest
from support.command import tournament

from tournament_worker.base.errors import InputError
from tournament_worker.cli import path_arguments
from tournament_worker.cli.main import VERBS
from tournament_worker.spec.reader import read_tournament
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.typed_paths import typed_path
from tournament_worker.track.maps.companions import find_image

CUP = r"""
track: [tracks\ring.csv, oval]
track_dir: .\more\tracks\
race: {car: cars\kart.yaml, reward_function: code\reward.py}
stages: [{track: tracks\final.csv, race: {car: cars\big.yaml}}]
entrants: [models\ada, 'hand-ins\*\*.onnx']
season: {roster: ..\class\roster.csv}
"""


def read(folder, text, name="cup.yaml"):
    (folder / name).write_text(text)
    return read_tournament(str(folder / name))


def test_a_file_with_backslashes_is_the_same_tournament(tmp_path):
    assert read(tmp_path, CUP) == read(tmp_path, CUP.replace("\\", "/"))


def test_a_run_env_keeps_the_backslash_of_a_path(tmp_path):
    cup = read(tmp_path, "DR_WORLD_NAME=oval\nDR_TRACK_DIR=tracks\\real", "run.env")
    assert cup.track_dir == "tracks/real"


@pytest.mark.parametrize("written", ["a\\b/c.onnx", "a\\b/*", "a\\*", "a\\b/new", "x\ty", "C:/d"])
def test_a_real_name_wins(tmp_path, written):
    for key in ("a\\b/c.onnx", "a/b/c.onnx", "x\ty", "C:/d"):
        open_store(str(tmp_path)).write(key, b"")
    assert typed_path(written, str(tmp_path)) == written


@pytest.mark.slow
def test_on_s3_too(minio):
    bucket = minio.bucket()
    open_store(bucket).write("real\\name.onnx", b"x")
    assert typed_path("real\\name.onnx", bucket) == "real\\name.onnx"
    assert typed_path("models\\ada", bucket) == "models/ada"
    assert typed_path(f"{bucket}/models/ada".replace("/", "\\")) == f"{bucket}/models/ada"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (r"C:\Users\ada", r"C:\Users\ada is a path on a Windows drive"),
        ("d:/models/*", "Windows drive"),
        (r'"C:\new\ada"', r"C:\new\ada is a path on a Windows drive"),
        (r"\\server\share\ada", "Windows drive or share"),
        (r'"models\ada"', r"models\ada does not exist: between double quotes"),
        (r'"models\bo\torch.pt"', "Write models/bo/torch.pt"),
        (r'"models\_old"', "Write models/_old"),
        (r'"models\carl"', "backslashes in single quotes"),
    ],
)
def test_what_cannot_be_found_is_explained(tmp_path, written, message):
    (tmp_path / "models/_old").mkdir(parents=True)
    with pytest.raises(InputError, match=f"cup.yaml.*{re.escape(message)}"):
        read(tmp_path, f"track: oval\nentrants:\n- {written}")


@pytest.mark.parametrize("image", ["images\\a.png", "C:\\maps\\b.png"])
def test_a_maps_image(tmp_path, image):
    for key in ("images/a.png", "b.png"):
        open_store(str(tmp_path)).write(key, b"pixels")
    assert find_image(str(tmp_path / "hall.yaml"), image)[1] == b"pixels"


@pytest.mark.slow
def test_on_the_command_line(tmp_path):
    job = b"WORLD_NAME=oval\nMODEL_S3_BUCKET=club\nMODEL_S3_PREFIX=ada"
    open_store(str(tmp_path)).write("jobs/robomaker.env", job)
    done = tournament("import", ".\\jobs\\robomaker.env", "--track-dir", "a\\b", cwd=tmp_path)
    assert f"track_dir: {tmp_path}/a/b\n" in done.stdout


@pytest.mark.slow
def test_no_argument_that_takes_a_path_is_forgotten():
    for verb in VERBS:
        parsers = [argparse.ArgumentParser()]
        name = verb.replace("import", "import_")
        importlib.import_module(f"tournament_worker.cli.{name}").add_arguments(parsers[0])
        for parser in parsers:
            for action in parser._actions:
                if isinstance(action, argparse._SubParsersAction):
                    parsers += action.choices.values()
                if re.search(r"FILE|DIR|OUT|MODEL|FOLDER|\.", str(action.metavar)):
                    assert action.dest in path_arguments.NAMES | {"points", "tie_breaks"}, verb
