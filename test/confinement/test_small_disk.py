"""A result never depends on the room on the disk, nor on when a stray child happens to run."""

import os
import subprocess

import pytest
from support.command import COMMAND, tournament, with_small_disk
from support.entrants import follower, write_files
from support.needs import need
from support.runs import digests, results, write_tournament

from tournament_worker.confinement.usage import TOO_MUCH_DISK

pytestmark = pytest.mark.slow

FILL = """try:
    with open("frames.bin", "ab") as file:
        file.write(bytes(400_000))
except OSError:
    pass"""
LOG = """with open("log.txt", "a") as file:
    file.write("x" * 40_000)"""
SHORT = {"time_limit_s": 4}


def run_with_disk(folder, size, *words):
    """`tournament run`, with the temporary folder on a disk of its own."""
    (disk := folder / ".disk").mkdir(exist_ok=True)
    prefix = with_small_disk(size)
    options = {"env": os.environ | {"TMPDIR": str(disk)}, "capture_output": True, "text": True}
    need(subprocess.run([*prefix, "true"], **options).returncode == 0, "no disk can be mounted")
    return subprocess.run([*prefix, *COMMAND, "run", *words, "--allow-code"], **options)


def test_the_entrant_that_fills_a_small_disk_forfeits_alone_as_on_a_large_one(tmp_path):
    (tmp_path / "filler.py").write_text(follower(FILL))
    (tmp_path / "logger.py").write_text(follower(LOG))
    file = write_tournament(tmp_path, entrants=["filler.py", "logger.py"], repeats=2, race=SHORT)
    local = ["--engine", "local", "--workers", "2"]
    done = run_with_disk(tmp_path, "30m", file, "--out", tmp_path / "small", *local)
    assert done.returncode == 0, done.stderr
    cars = [car for heat in results(tmp_path / "small")["heats"] for car in heat["cars"]]
    reasons = {(car["name"], car["reason"]) for car in cars}
    assert reasons == {("filler", TOO_MUCH_DISK), ("logger", "time limit reached")}
    tournament("run", file, "--out", tmp_path / "large", *local, "--allow-code")
    assert digests(tmp_path / "small") == digests(tmp_path / "large")


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_a_disk_without_room_stops_the_run_and_it_resumes(tmp_path, engine):
    (tmp_path / "logger.py").write_text(follower(LOG))
    file = write_tournament(tmp_path, entrants=["logger.py"], race=SHORT, unloadable="forfeit")
    words = [file, "--out", tmp_path / "out", "--engine", engine]
    done = run_with_disk(tmp_path, "2m", *words)
    assert (done.returncode, "too full to run entrants' code" in done.stderr) == (1, True)
    assert results(tmp_path / "out")["heats"] == []
    tournament("run", *words, "--allow-code")
    assert results(tmp_path / "out")["heats"][0]["cars"][0]["reason"] == "time limit reached"


def test_files_that_are_not_written_to_forfeit_at_the_step_that_passes_the_limit(tmp_path):
    (tmp_path / "sparse.py").write_text(follower("open(str(state['steps']), 'w').truncate(2**20)"))
    file = write_tournament(tmp_path, entrants=["sparse.py"], repeats=4, race=SHORT)
    tournament("run", file, "--out", tmp_path / "out", "--engine", "local", "--allow-code")
    heats = results(tmp_path / "out")["heats"]
    assert {(heat["cars"][0]["reason"], heat["decisions"]) for heat in heats} == {
        (TOO_MUCH_DISK, 16)
    }


def test_a_hand_in_of_many_files_forfeits_at_the_step_that_passes_the_limit(tmp_path):
    files = {f"frames/{number}": "" for number in range(120)}
    write_files(tmp_path / "ada", files | {"agent.py": follower(FILL)})
    file = write_tournament(tmp_path, entrants=["ada"], repeats=2, race=SHORT)
    tournament("run", file, "--out", tmp_path / "out", "--engine", "local", "--allow-code")
    heats = results(tmp_path / "out")["heats"]
    room_bytes = 16 * 2**20 + 2 * 123 * 4096  # 121 files, their folder and the launch file.
    endings = {(heat["cars"][0]["reason"], heat["decisions"]) for heat in heats}
    assert endings == {(TOO_MUCH_DISK, room_bytes // 400_000)}


def test_a_stray_fork_changes_nothing(tmp_path):
    (tmp_path / "forker.py").write_text(follower("if state['steps'] % 20 == 5: os.fork()"))
    (tmp_path / "plain.py").write_text(follower())
    file = write_tournament(tmp_path, entrants="*.py", format="time_trial", race=SHORT)
    tournament("run", file, "--out", tmp_path / "out", "--engine", "local", "--allow-code")
    assert len(set(digests(tmp_path / "out").values())) == 1
