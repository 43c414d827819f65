"""A run gives the same results whenever and however its cache is damaged."""

import itertools
import shutil

import pytest
from support.cache_harms import HARMS, flip_a_bit
from support.command import tournament
from support.entrants import follower
from support.needs import ROOT
from support.runs import Run, digests, write_tournament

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
    file = write_tournament(folder, entrants=entrants, repeats=3, race={"time_limit_s": 1})
    tournament("run", file, "--allow-code", "--engine", "local", "--out", folder / "clean")
    return (file, "--allow-code"), digests(folder / "clean")


def files_of(cache):
    folders = (cache / name for name in ("assets", "translations"))
    return sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())


def test_a_damaged_cache_is_rebuilt_without_a_word(cache, cup, tmp_path):
    arguments, clean = cup
    contents = {file: file.read_bytes() for file in files_of(cache)}
    for file, harm in zip(contents, itertools.cycle(HARMS[:-1])):
        harm(file)
    done = tournament("run", *arguments, "--engine", "local", "--out", tmp_path)
    assert digests(tmp_path) == clean
    assert "warning" not in done.stderr
    assert {file: file.read_bytes() for file in contents} == contents


def test_damage_during_a_run_costs_one_line(cache, cup, tmp_path):
    arguments, clean = cup
    words = ("--engine", "local", "--workers", 1, "--out", tmp_path / "out")
    with Run(tmp_path / "log", *arguments, *words) as run:
        run.wait_until(lambda: (tmp_path / "out/tournament.yaml").exists(), "it had its plan")
        family = run.family()
        for process in family:
            process.suspend()
        for file in (cache / "assets").glob("*/coder.py"):
            flip_a_bit(file)
        shutil.rmtree(cache / "translations")
        for process in family:
            process.resume()
        run.finish()
    assert digests(tmp_path / "out") == clean
    assert run.output.count("the cache was damaged while in use") == 1
    assert run.heats_done == len(clean)
