"""A clone without Git LFS spoils every kind of file alike."""

import re

import pytest
from support.maps import write_circle, write_map
from support.worlds import world, write_yard

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.stand_ins import stand_in
from tournament_worker.fidelity.trace import read_trace
from tournament_worker.season.roster import load_roster
from tournament_worker.spec.reader import read_tournament
from tournament_worker.track.library import resolve_track

POINTER = b"version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 9\r\n"


def read_track(file):
    return resolve_track(file, ".", None)


def assert_named(file, read, given=None):
    whole = file.read_bytes() if file.exists() else b""
    file.write_bytes(POINTER)
    with pytest.raises(InputError, match=f"{re.escape(file.name)} is a Git LFS pointer"):
        read(str(given or file))
    file.write_bytes(whole)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("track.npy", read_track),
        ("track.csv", read_track),
        ("trace.csv", read_trace),
        ("cup.yaml", read_tournament),
        ("roster.csv", lambda file: load_roster(file, ".")),
    ],
)
def test_a_file_by_itself(tmp_path, name, read):
    assert_named(tmp_path / name, read)


def test_each_file_of_a_map(tmp_path):
    description = write_map(tmp_path)
    write_circle(tmp_path / "ring_centerline.csv")
    for file in tmp_path.iterdir():
        assert_named(file, read_track, description)


def test_each_file_of_a_world(tmp_path):
    write_yard(tmp_path)
    files = sorted(file for file in tmp_path.rglob("*") if file.is_file())
    assert {file.suffix for file in files} >= {".world", ".dae", ".png", ".npy"}
    for file in files:
        assert_named(file, read_track, world(tmp_path))


@pytest.mark.parametrize(
    "content",
    [b"", b"<?xml version='1.0'?><sdf>", b"<header/>", b"404,1\n", b"version: 1", b"# <html>"],
)
def test_real_files_are_not_taken_for_stand_ins(content):
    assert stand_in(content) is None
