"""A run gives the same results whenever and however its cache is damaged."""

import itertools

import pytest
from support.cache_harms import HARMS
from support.command import preparing, tournament
from support.entrants import follower
from support.needs import ROOT
from support.runs import digests, write_tournament

from tournament_worker.base.cache import cache_folder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    (cache / "compiled").symlink_to(cache_folder("compiled"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOURNAMENT_CACHE", str(cache))
        yield cache


@pytest.fixture(scope="module")
def cup(cache, tmp_path_factory):
    """The arguments of a run with a network and a Python entrant, and its digests."""
    folder = tmp_path_factory.mktemp("cup")
    (folder / "coder").mkdir()
    (folder / "coder/coder.py").write_text(follower())
    entrants = [str(ROOT / "config/models/falcon"), "coder"]
    file = write_tournament(folder, entrants=entrants, race={"time_limit_s": 1})
    arguments = file, "--allow-code", "--engine", "local", "--workers", 1
    tournament("run", *arguments, "--out", folder / "clean")
    return arguments, digests(folder / "clean")


def files_of(cache):
    folders = (cache / name for name in ("assets", "steady", "translations"))
    return sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())


def test_a_damaged_cache_is_rebuilt_without_a_word(cache, cup, tmp_path):
    arguments, clean = cup
    contents = {file: file.read_bytes() for file in files_of(cache)}
    for file, harm in zip(contents, itertools.cycle(HARMS[:-1])):
        harm(file)
    done = tournament("run", *arguments, "--out", tmp_path)
    assert digests(tmp_path) == clean
    assert "warning" not in done.stderr
    assert {file: file.read_bytes() for file in contents} == contents


def test_damage_during_a_run_costs_one_line(cache, cup, tmp_path):
    """The first worker does it as it starts, when the plan has been made."""
    arguments, clean = cup
    copies = list(map(str, (cache / "assets").glob("*/coder.py")))
    (once := tmp_path / "once").touch()
    harm = (
        "import os, shutil\n"
        f"if os.path.exists({str(once)!r}):\n"
        f"    os.remove({str(once)!r})\n"
        f"    for file in {copies}: os.truncate(file, 9)\n"
        f"    shutil.rmtree({str(cache / 'translations')!r})"
    )
    environment = preparing(tmp_path, "tournament_worker.running.engines.worker", harm)
    done = tournament("run", *arguments, "--out", tmp_path / "out", env=environment)
    assert digests(tmp_path / "out") == clean
    assert done.stderr.count("the cache was damaged while in use") == 1
    assert sum(line.startswith("[") for line in done.stderr.splitlines()) == len(clean)
