"""A message for a hand-in's owner names their file, and has a remedy that is theirs to apply."""

import re

import numpy as np
import pytest
from support.entrants import RECORDED, resolve_all, write_files

from tournament_worker.policies.owners_message import owners_message

METADATA = (RECORDED / "first_version/model_metadata.json").read_bytes()
FOR_THE_ORGANISER = (
    r"uploads|/tmp|Set checkpoint|Name (one|the)|glob|tournament file|race\.\w|docs/"
)


@pytest.mark.parametrize(
    ("files", "remedy"),
    [
        ({}, "has not arrived. Hand it in."),
        ({"a/model.pb": "", "b/model.pb": ""}, "Keep only the one that is to race."),
        ({"a.zip": "", "b.zip": ""}, "Keep only the one that is to race."),
        ({"model_1.pb": "", "model_2.pb": ""}, "Keep only one of them, or tell the organiser"),
        ({"model_1.pb": "", ".coach_checkpoint": ""}, "Add the one that your training wrote"),
        (
            {"model_1.pb": "", "deepracer_checkpoints.json": '{"best_checkpoint": "2"}'},
            "Add its files, or tell the organiser",
        ),
        ({"model_metadata.json": METADATA}, "Hand in your trained model"),
        ({"net.pt": "version https://git-lfs.github.com"}, "hand in the real file."),
        ({"policy.pth": "", "data": "", "_stable_baselines3_version": ""}, "download it again"),
        ({"a.py": "def make_policy(): 0", "b.py": "def make_policy(): 0"}, "only one of them."),
    ],
)
def test_it_has_no_path_and_no_advice_of_the_organisers(tmp_path, files, remedy):
    write_files(tmp_path / "uploads/ada/model", files)
    for model in ("uploads/ada/model", f"{tmp_path}/uploads/ada/model"):
        (entrant,) = resolve_all(model, base=tmp_path, unloadable="forfeit")
        message = owners_message(model, str(tmp_path), entrant.unloadable)
        assert message.startswith("ada/model")
        assert remedy in message
        assert not re.search(FOR_THE_ORGANISER, message)


def test_it_keeps_the_owners_paths_and_drops_those_of_installed_software():
    reason = f"s3://club/in/ada.py raised ImportError ({np.__file__}) for '/home/ada/in/w.npy'."
    assert (
        owners_message("s3://club/in/ada.py", "s3://club", reason)
        == "ada.py raised ImportError (numpy/__init__.py) for '/home/ada/in/w.npy'."
    )
