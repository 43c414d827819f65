"""What entrants, reward functions and commands can reach and use, whoever the organiser is."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.command import preparing, tournament, with_small_disk
from support.entrants import bad_entrant, resolve_all
from support.needs import ROOT, need
from support.runs import results, write_tournament

from tournament_worker.base.cache import put_asset
from tournament_worker.base.errors import InputError
from tournament_worker.confinement import landlock, seccomp, settings, usage
from tournament_worker.confinement.confined import Confined
from tournament_worker.confinement.software import installed_software
from tournament_worker.policies.submissions import close_off
from tournament_worker.spec.entrant import EntrantSpec

ROLES = ("entrant", "reward", "command")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
MAY_READ = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


def works(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.fixture(scope="module", params=["root", "an ordinary user"])
def user(request):
    """The words that run a command as that user."""
    is_root = os.geteuid() == 0
    if request.param == "root":
        need(is_root, "the tests do not run as root")
    if request.param == "root" or not is_root:
        return []
    need(works(*NOBODY, "true"), "there is no other user to become")
    can_start = works(*NOBODY, sys.executable, "-c", f"import numpy; open({__file__!r})")
    return NOBODY if can_start else NOBODY + MAY_READ  # The checkout may lie in root's home.


def organise(user, *cases, abi=99, **variables):
    home = Path(tempfile.mkdtemp())
    try:
        home.chmod(0o777)
        (home / "tmp").mkdir()
        (home / "tmp").chmod(0o777)
        folders = {"HOME": home, "TMPDIR": home / "tmp", "TOURNAMENT_CACHE": home / "cache"}
        environment = os.environ | folders | {"PYTHONPATH": ROOT / "test"} | variables
        command = [*user, sys.executable, "-m", "support.organiser", str(abi), *cases]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        assert list((home / "tmp").iterdir()) == []
    finally:
        shutil.rmtree(home)
    return json.loads(done.stdout)


@pytest.mark.slow
def test_unconfined_code_achieves_all_that_it_tries(user):
    (achieved,) = organise(user, "entrant:explore", TOURNAMENT_UNCONFINED="1").values()
    assert len(achieved) == 24, achieved


@pytest.mark.slow
@pytest.mark.parametrize("abi", [99, 1], ids=["this kernel", "as on Linux 5.13"])
def test_confined_code_achieves_nothing_but_the_udp_of_dds(user, abi):
    cases = [*(f"{role}:explore" for role in ROLES), "entrant:share_work"]
    assert list(organise(user, *cases, abi=abi).values()) == [[], [], ["udp"], "fine"]


@pytest.mark.slow
def test_limits_cover_children_and_the_disk(user):
    limits = {
        "hoard_memory": usage.TOO_MUCH_MEMORY,
        "start_processes": usage.TOO_MANY_PROCESSES,
        "write_files": usage.TOO_MUCH_DISK,
    }
    expected = {f"{role}:{how}": reason for role in ROLES for how, reason in limits.items()}
    expected["entrant:write_nameless_files"] = expected["entrant:hide_files"] = usage.TOO_MUCH_DISK
    assert organise(user, *expected) == expected


@pytest.mark.slow
def test_a_disk_with_too_little_room_is_nobodys_forfeit(user):
    need(works("unshare", "--mount", "--map-root-user", "true"), "no disk can be mounted")
    cases = [f"{role}:write_files" for role in ROLES]
    assert organise([*with_small_disk("4m"), *user], *cases) == dict.fromkeys(
        cases, "the run stops"
    )


def test_a_limit_is_known_though_the_warden_has_already_cleared_up():
    command = ["sh", "-c", "truncate -s 10M a b; sleep 600"]
    confined = Confined(command, put_asset({"own": b""}), {})
    confined.process.wait()
    assert confined.excess() == confined.post_mortem() == usage.TOO_MUCH_DISK


@pytest.mark.parametrize("lacks", ["Landlock", "libseccomp2"])
def test_a_system_that_cannot_confine_is_refused_and_nobody_forfeits(monkeypatch, lacks):
    if lacks == "Landlock":
        monkeypatch.setattr(landlock, "abi", lambda: 0)
    else:
        monkeypatch.setattr(seccomp, "LIBRARY", "libabsent.so")
    for entry in (bad_entrant("raises"), {"model": "ros:", "options": {"command": "true"}}):
        with pytest.raises(InputError, match=f"cannot confine.*{lacks}.*--unconfined"):
            resolve_all(entry, unloadable="forfeit")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["local", "ros"])
def test_the_flag_runs_code_on_such_a_system(tmp_path, engine):
    code = "from tournament_worker.confinement import landlock; landlock.abi = lambda: 0"
    environment = preparing(tmp_path, "tournament_worker", code)
    entrants, race = [bad_entrant("raises", at_step=99)], {"time_limit_s": 1}
    file = write_tournament(tmp_path, entrants=entrants, race=race)
    words = ["run", file, "--out", tmp_path / "out", "--engine", engine, "--allow-code"]
    assert "--unconfined" in tournament(*words, status=2, env=environment).stderr
    tournament(*words, "--unconfined", env=environment)
    assert results(tmp_path / "out")["heats"][0]["cars"][0]["reason"] == "time limit reached"


def test_a_league_amid_installed_software_stays_closed(tmp_path, monkeypatch):
    project, workspace = tmp_path / "project", tmp_path / "ws"
    league = workspace / "src" / "club"
    files = [project / "setup.py", project / "tools/__init__.py", project / "keys.txt"]
    files += [workspace / "install/gap/node", workspace / "src/gap/gap.py", league / "rival.py"]
    files += [league / "ada/__init__.py", workspace / "src/bo/agent.py"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    monkeypatch.setattr(os, "environ", dict(os.environ))
    os.environ["PYTHONPATH"] = f"{project}:{league}"
    os.environ["AMENT_PREFIX_PATH"] = str(workspace / "install/gap")
    settings.keep_private(str(league))
    close_off([EntrantSpec(model="../bo/*.py")], str(league))

    def readable(ros):
        roots = installed_software(ros=ros).readable
        return [file.name for file in files if any(map(file.is_relative_to, roots))]

    assert readable(ros=False) == ["setup.py", "__init__.py"]
    assert readable(ros=True) == ["setup.py", "__init__.py", "node", "gap.py"]
