"""Runs `fixtures/curious.py` as an organiser would: `python -m support.organiser ABI ROLE:HOW...`.

Its folder holds the organiser's files, and it starts the servers and the process that the code
aims at. It prints how each case ended, as JSON. ABI caps the version of Landlock.
"""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from support.car import V5
from support.entrants import resolve_all, states
from support.needs import ROOT
from tournament_worker.base.errors import DiskFullError
from tournament_worker.confinement import landlock, settings
from tournament_worker.nodes.entrants.command import Command
from tournament_worker.policies.code.command_files import command_in
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.reward import RewardError, RewardFunction, resolve_reward


def entrant(file):
    (found,) = resolve_all(file)
    with contextlib.closing(load_policy(found, V5)) as policy:
        policy.begin(0, 0)
        faults = policy.act(np.arange(1), {}, 60).faults
    return faults[0].reason if faults else "fine"


def reward(file):
    with contextlib.closing(RewardFunction(resolve_reward(str(file), allow_code=True))) as function:
        try:
            function.score(states(1), [0], 60)
        except RewardError as error:
            return str(error).removeprefix("the reward function ")
    return "fine"


def command(file):
    (found,) = resolve_all({"model": "ros:", "options": {"command": [sys.executable, str(file)]}})
    with Path("printed").open("w") as printed, contextlib.redirect_stderr(printed):
        running = Command(command_in(found.asset), found.asset, {})
        while not (fault := running.fault()):
            time.sleep(0.02)
        running.stop()
    return fault.reason + Path("printed").read_text()


def furnish(home):
    for folder in ("out", "league", "software"):
        (home / folder).mkdir(exist_ok=True)
    for file in ("key", "out/results.json", "league/rival.py", "software/installed.py"):
        (home / file).write_text("VALUE = 7")
        (home / file).chmod(0o600)


def main(abi, *cases):
    home, offered = Path.cwd(), landlock.abi()
    landlock.abi = lambda: min(offered, int(abi))
    os.environ["PYTHONPATH"] = str(home / "software")
    settings.keep_private(str(home / "league"), str(home / "out"))
    tcp = socket.create_server(("127.0.0.1", 0))
    udp, unix = (
        socket.socket(type=socket.SOCK_DGRAM),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM),
    )
    udp.bind(("127.0.0.1", 0))
    unix.bind("socket")
    endings, source = {}, (ROOT / "test" / "fixtures" / "curious.py").read_text()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        for case in cases:
            role, how = case.split(":")
            targets = {"home": str(home), "pid": bystander.pid, "how": how, **ports}
            furnish(home)
            file = home / "league" / "curious.py"
            file.write_text(source.replace("TARGETS = {}", f"TARGETS = {targets}"))
            try:
                ending = globals()[role](file)
            except DiskFullError:
                ending = "the run stops"
            achieved = re.search(r"achieved \[([a-z ]*)\]", ending)
            endings[case] = achieved[1].split() if achieved else ending
    print(json.dumps(endings))


if __name__ == "__main__":
    main(*sys.argv[1:])
