"""Races a job again and again under seeded faults, and checks that nothing comes of them."""

import itertools
import json
import re
import shutil
import signal
import time
from collections import Counter, deque
from dataclasses import dataclass
from random import Random

from support.command import tournament
from support.faults import AT_REST, STOPS, SURVIVED, Victim
from support.needs import ROOT
from support.runs import Run, assert_all_end, pace_cars, results, wait_for, write_tournament
from tournament_worker.outputs.checksums import checksum, parse_sums
from tournament_worker.storage.locations import open_store

MOST_FAULTS_IN_A_RUN = 6
"""A run rightly gives up on a heat that has failed 8 times."""
NETWORK = {"model": str(ROOT / "config/models/falcon")}
LEARNER = {"model": "learner", "learns": True}
RANDOM = {"model": "builtin:random"}
SHORT = {"laps": 2, "continuous": False, "time_limit_s": 1}


@dataclass
class Command:
    """One step of a job. Its places are relative to the job's own folder or bucket."""

    words: list
    out: str = "out"
    raced: str = "out"
    source: str | None = None

    def arguments(self, root, engine):
        reuse = ["--reuse", f"{root}/{self.source}"] if self.source else []
        flags = "--out", f"{root}/{self.out}", "--engine", engine, "--allow-code", *reuse
        return [*self.words, *flags]


def cup(folder):
    """A round robin with a network and a learner, and a filmed final that depends on it."""
    stages = [{"format": "round_robin", "repeats": 1, "advance": 2}, {"format": "knockout"}]
    entrants = [NETWORK, LEARNER, RANDOM, *pace_cars(1.2)]
    file = write_tournament(folder, entrants=entrants, stages=stages, video="final", race=SHORT)
    return [Command(["run", file])]


def gazebo_duel(folder):
    keys = {"simulator": "gazebo", "repeats": 4, "race": SHORT}
    return [Command(["run", write_tournament(folder, entrants=[RANDOM, *pace_cars(1.2)], **keys)])]


def season(folder):
    """A round, a second with a resubmission, and an update of that for a latecomer."""
    commands = []
    for number, (name, speeds) in enumerate([("a", [1, 1.2]), ("b", [1, 1.4]), ("b", [1, 1.4, 2])]):
        entrants = [NETWORK, RANDOM, *pace_cars(*speeds)]
        keys = {"entrants": entrants, "repeats": 1, "race": SHORT, "season": {"points": [3, 2, 1]}}
        file = write_tournament(folder, f"league{number}.yaml", **keys)
        commands.append(Command(["league", file, "--round", name], raced=f"out/rounds/{name}"))
    return commands


def rematch(folder):
    """A tournament, and one with another entrant that reuses its heats."""
    first, second = (
        write_tournament(folder, name, entrants=[NETWORK, LEARNER, *cars], repeats=1, race=SHORT)
        for name, cars in (("1.yaml", pace_cars(1)), ("2.yaml", [*pace_cars(1), RANDOM]))
    )
    return [Command(["run", first], "first", "first"), Command(["run", second], source="first")]


class Ordeal:
    def __init__(self, folder, minio, cache, job, seed):
        self.folder, self.minio, self.cache, self.random = folder, minio, cache, Random(seed)
        (folder / "learner").mkdir()
        shutil.copy(ROOT / "config/examples/learner.py", folder / "learner")
        self.commands, self.suffered, self.passes = job(folder), Counter(), 0
        self.expected = []
        for command in self.commands:
            tournament(*command.arguments(folder / "calm", "local"))
            self.expected.append(_outcome(folder / "calm", command))

    def suffer(self, engine, kinds, count):
        """Each kind of fault comes once, in a seeded order, before any comes again."""
        rounds = (self.random.sample(kinds, len(kinds)) for _ in itertools.count())
        faults = deque(itertools.islice(itertools.chain.from_iterable(rounds), count))
        while faults:
            on_s3 = "S3 down" in itertools.islice(faults, len(kinds)) and self.passes % 2 == 0
            root = self.minio.bucket() if on_s3 else self.folder / "stormy"
            for command, expected in zip(self.commands, self.expected, strict=True):
                while not self._run(command, root, engine, faults):
                    pass
                assert not _damaged_files(f"{root}/{command.raced}")
                for found, calm in zip(_outcome(root, command), expected, strict=True):
                    assert found == calm, (self.folder / "log").read_text()
            shutil.rmtree(self.folder / "stormy", ignore_errors=True)
            self.passes += 1

    def _run(self, command, root, engine, faults):
        """Returns whether the command has finished, and nothing has been damaged since."""
        name, *arguments = command.arguments(root, engine)
        source = command.source and f"{root}/{command.source}"
        print(name, *arguments)
        with Run(self.folder / "log", *arguments, command=name) as run:
            out = f"{root}/{command.raced}"
            victim = Victim(run, out, source, self.cache, self.minio, self.random)
            stopped = self._torment(victim, faults)
            if stopped:
                wait_for(lambda: not run.running, "the run to stop")
                assert run.process.poll() in stopped, run.output
                assert "Traceback" not in run.output, run.output
            else:
                run.finish()
        damaged = False
        for kind in list(itertools.islice(faults, MOST_FAULTS_IN_A_RUN)):
            if kind in AT_REST and (source or kind != "damaged source") and AT_REST[kind](victim):
                damaged = self._count(kind, faults)
        return not (stopped or damaged)

    def _torment(self, victim, faults):
        """Strike until the command ends. If we stopped it, return the statuses that it may have."""
        for _ in range(MOST_FAULTS_IN_A_RUN):
            self._wait_for_a_moment(victim.run, faults)
            family = victim.run.family()
            for kind in list(itertools.islice(faults, MOST_FAULTS_IN_A_RUN)):
                if kind in AT_REST or not victim.run.running:
                    continue
                if (STOPS | SURVIVED)[kind](victim):
                    self._count(kind, faults)
                    if kind in SURVIVED:
                        break
                    assert_all_end(family)
                    failed = [1] if kind == "Ray killed" else []
                    return 0, 130, -signal.SIGKILL, -signal.SIGTERM, *failed
        return ()

    def _wait_for_a_moment(self, run, faults):
        """Mostly soon after one more heat. Otherwise at any time, as in a start or a recovery."""
        done = run.heats_done
        if not faults:
            return
        if self.random.random() < 0.3:
            time.sleep(self.random.uniform(0, 3))
        else:
            wait_for(lambda: run.heats_done > done or not run.running, "a heat")
            time.sleep(self.random.uniform(0, 0.3) ** 2)

    def _count(self, kind, faults):
        print(f"  {kind}")
        faults.remove(kind)
        self.suffered[kind] += 1
        return True


def _outcome(root, command):
    """The results with their digests, the season's table, and the names of all files."""
    store, found = open_store(f"{root}/{command.out}"), results(f"{root}/{command.raced}")
    for heat in found["heats"]:
        del heat["reused"]  # A heat that is damaged in the source is raced again.
    names = {name for name in store.sizes() if not re.search("superseded/|tournament.lock", name)}
    return found, json.loads(store.read("season.json") or "null"), store.read("season.csv"), names


def _damaged_files(out):
    store = open_store(out)
    listings = (store.read(f"heats/{heat['id']}/SHA256SUMS") for heat in results(out)["heats"])
    sums = [item for listing in listings for item in parse_sums(listing).items()]
    assert sums
    return [name for name, listed in sums if checksum(store.read(name) or b"") != listed]
