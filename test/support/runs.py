"""Small tournaments, run by the real command, in the foreground or behind a test's back."""

import contextlib
import json
import subprocess
import time

import psutil
import yaml

from support.command import COMMAND
from tournament_worker.storage.locations import open_store

DEADLINE_S = 400


def pace_cars(*speeds):
    return [
        {"name": f"Car {speed}", "model": "builtin:centerline", "options": {"speed": speed}}
        for speed in speeds
    ]


def write_tournament(folder, file="race.yaml", **keys):
    """Two pace cars, one lap and no video, unless `keys` says otherwise."""
    race = {"laps": 1, **keys.pop("race", {})}
    data = {"track": "oval", "video": "none", "entrants": pace_cars(1.4, 1.2), "race": race, **keys}
    (folder / file).write_text(yaml.safe_dump(data, allow_unicode=True))
    return folder / file


def results(out):
    content = open_store(str(out)).read("results.json")
    return content and json.loads(content)


def digests(out):
    return {heat["id"]: heat["digest"] for heat in results(out)["heats"]}


def wait_for(condition, what, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + DEADLINE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        pause()
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Run:
    """A `tournament` command in the background. Leaving the `with` block kills what is left."""

    def __init__(self, log, *arguments, command="run", **options):
        self._log = log
        with log.open("w") as file:
            words = [*COMMAND, command, *map(str, arguments)]
            self.process = psutil.Popen(words, stdout=file, stderr=subprocess.STDOUT, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.running:
            self.process.kill()
        self.process.wait()

    @property
    def running(self):
        return self.process.poll() is None

    @property
    def output(self):
        return self._log.read_text()

    @property
    def heats_done(self):
        return sum(line.startswith("[") for line in self.output.splitlines())

    def wait_until(self, condition, what):
        def met():
            running, value = self.running, condition()
            assert value or running, f"the run ended before {what}:\n{self.output}"
            return value

        wait_for(met, what)

    def family(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            return self.process.children(recursive=True)
        return []

    def members(self, module):
        """Its living descendants that run a module of the package."""
        found = []
        for child in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                if f"tournament_worker.{module}" in child.cmdline():
                    found.append(child)
        return found

    def finish(self, status=0):
        wait_for(lambda: not self.running, "the run to end")
        assert self.process.poll() == status, self.output
        assert "Traceback" not in self.output, self.output


def assert_all_end(processes):
    wait_for(lambda: not any(map(is_alive, processes)), f"{processes} to end")
