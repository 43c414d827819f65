"""Kills parts of running tournaments at seeded moments, and checks that nothing comes of it."""

import contextlib
import itertools
import random
import time
from collections import Counter

import psutil

from support.command import tournament
from support.runs import Run, assert_all_end, pace_cars, results, wait_for, write_tournament
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.storage.locations import open_store

NODES = ("simulator", "policy", "recorder", "writer", "orchestrator")
FAULTS = {"ros": [*NODES, "main", "minio"], "local": ["worker", "main", "minio"]}


class Ordeal:
    """One tournament, raced again and again to S3 until it has suffered enough."""

    def __init__(self, folder, minio, seed):
        self.folder, self.minio, self.random = folder, minio, random.Random(seed)
        self.suffered, self.runs = Counter(), 0
        race = {"laps": 2, "continuous": False, "time_limit_s": 1}
        entrants = [*pace_cars(1.0, 1.2, 1.4), {"model": "builtin:random"}]
        self.file = write_tournament(folder, entrants=entrants, repeats=2, video="all", race=race)
        tournament("run", self.file, "--out", folder / "calm", "--engine", "local")
        self.expected = results(folder / "calm")

    def suffer(self, engine, count):
        """Each kind of fault comes once, in a seeded order, before any comes again."""
        rounds = (
            self.random.sample(FAULTS[engine], len(FAULTS[engine])) for _ in itertools.count()
        )
        faults = list(itertools.islice(itertools.chain.from_iterable(rounds), count))
        while faults:
            out = f"{self.minio.bucket()}/out"
            while not self._run(engine, out, faults):
                pass
            self._check(out)

    def _run(self, engine, out, faults):
        """Returns whether the tournament finished."""
        with Run(self.folder / "log", self.file, "--out", out, "--engine", engine) as run:
            while faults and self._wait_for_a_moment(run):
                family = run.family()
                if not self._strike(faults[0], run, out):
                    continue
                self.suffered[f"{engine} {faults[0]}"] += 1
                if faults.pop(0) == "main":
                    assert_all_end(family)
                    return False
            run.finish()
        return True

    def _wait_for_a_moment(self, run):
        """Some time after one more heat has finished, which shows that the run has recovered."""
        done = run.heats_done
        wait_for(lambda: run.heats_done > done or not run.running, "a heat")
        time.sleep(self.random.uniform(0, 0.4))
        return run.running and "[24/24]" not in run.output

    def _strike(self, fault, run, out):
        if fault == "minio":
            return self._stop_minio_during_an_upload(run, out)
        module = "running.engines.worker" if fault == "worker" else f"nodes.{fault}"
        victims = [run.process] if fault == "main" else run.members(module)
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):
            self.random.choice(victims).kill()
            return True
        return False

    def _stop_minio_during_an_upload(self, run, out):
        def uploading():
            with contextlib.suppress(OSError):
                return any(Outbox(out).folder.glob("*/manifest.json"))

        wait_for(lambda: uploading() or not run.running, "an upload", lambda: time.sleep(0.002))
        if not run.running:
            return False
        self.minio.stop()
        time.sleep(self.random.uniform(0.2, 1))
        self.minio.start()
        return True

    def _check(self, out):
        heats = results(out)["heats"]
        changed = [heat for heat in heats if heat not in self.expected["heats"]]
        assert results(out) == self.expected, f"{changed}\n{(self.folder / 'log').read_text()}"
        calm = set(open_store(str(self.folder / "calm")).sizes())
        assert set(open_store(out).sizes()) == calm
        self.runs += 1
