"""The faults that we inject. Each takes a `Victim`, and says whether it could strike."""

import contextlib
import signal
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import psutil

from support.minio import Minio
from support.runs import Run, wait_for
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.storage.locations import open_store

NODES = ("simulator", "policy", "recorder", "writer", "orchestrator")
WORKER = "running.engines.worker"


@dataclass
class Victim:
    run: Run
    out: str
    """The output that is being raced. In a league, that is the round's."""
    source: str | None
    """The output from which it reuses heats."""
    cache: Path
    minio: Minio
    random: Random


def _send(number, processes, random):
    with contextlib.suppress(psutil.NoSuchProcess, IndexError):
        process = random.choice(processes)
        process.send_signal(number)
        return process
    return None


def _signal_main(number, victim):
    return bool(_send(number, [victim.run.process], victim.random))


def _signal_member(module, number, victim):
    return bool(_send(number, victim.run.members(module), victim.random))


def _kill_by_title(title, victim):
    found = []
    for process in victim.run.family():
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] * any(title in word for word in process.cmdline()[:1])
    return bool(_send(signal.SIGKILL, found, victim.random))


def _stall(modules, victim):
    """As on a machine that swaps, or a virtual one that is moved."""
    members = [process for module in modules for process in victim.run.members(module)]
    if process := _send(signal.SIGSTOP, members, victim.random):
        time.sleep(victim.random.uniform(0.2, 1))
        _send(signal.SIGCONT, [process], victim.random)
    return bool(process)


def _stop_minio(victim):
    """During an upload, if one comes soon."""
    folder, deadline = Outbox(victim.out).folder, time.monotonic() + 1

    def is_time():
        with contextlib.suppress(OSError):
            return any(folder.glob("*/manifest.json")) or time.monotonic() > deadline

    wait_for(is_time, "an upload", lambda: time.sleep(0.002))
    if not (victim.out.startswith("s3:") and victim.run.heats_done and victim.run.running):
        return False  # A run gives up on a server that has never answered it.
    victim.minio.stop()
    time.sleep(victim.random.uniform(0.2, 1))
    victim.minio.start()
    return True


def _spoil(location, prefixes, random):
    """Delete one file, empty it, cut it short or flip one of its bits."""
    store = open_store(str(location))
    names = sorted(name for name, size in store.sizes().items() if size)
    names = [name for name in names if name.startswith(prefixes) and "/." not in name]
    if not names:
        return False
    name, how = random.choice(names), random.choice(["delete", "empty", "cut", "flip"])
    content = bytearray(store.read(name))
    place = random.randrange(len(content))
    content[place] ^= 1 << random.randrange(8)
    print(f"  {how} {name} at {place}")
    if how == "delete":
        store.delete(name)
    else:
        store.write(name, bytes(content[: {"empty": 0, "cut": place, "flip": None}[how]]))
    return True


_HEAT_FILES = ("heats/", "entrants/")

AT_REST = {
    "damaged output": lambda victim: _spoil(victim.out, _HEAT_FILES, victim.random),
    "damaged source": lambda victim: _spoil(victim.source, _HEAT_FILES, victim.random),
    "damaged cache": lambda victim: _spoil(victim.cache, ("assets/",), victim.random),
}
"""These strike between two runs of a command."""

STOPS = {
    "main killed": partial(_signal_main, signal.SIGKILL),
    "main terminated": partial(_signal_main, signal.SIGTERM),
    "Ray killed": partial(_kill_by_title, "raylet"),
}
"""These may end the command, which is then given again."""

SURVIVED = {
    **{
        f"{node} killed": partial(_signal_member, f"nodes.{node}", signal.SIGKILL) for node in NODES
    },
    "node stalled": partial(_stall, [f"nodes.{node}" for node in NODES]),
    "worker killed": partial(_signal_member, WORKER, signal.SIGKILL),
    "worker crashed": partial(_signal_member, WORKER, signal.SIGSEGV),
    "worker stalled": partial(_stall, [WORKER]),
    "Ray task killed": partial(_kill_by_title, "ray::race_batch"),
    "Gazebo killed": partial(_signal_member, "sim.gazebo.host", signal.SIGKILL),
    "S3 down": _stop_minio,
}
"""The command must get over these by itself."""
