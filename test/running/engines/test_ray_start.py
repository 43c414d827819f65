"""A local Ray that is stopped while it starts."""

import contextlib
import signal
import subprocess
import sys

import psutil
from support.runs import Run, assert_all_end, write_tournament

from tournament_worker.running.engines import reaper


def test_sigterm_while_ray_starts_is_an_interruption(tmp_path):
    def started(run):
        with contextlib.suppress(psutil.NoSuchProcess):
            return any(process.name() == "gcs_server" for process in run.family())

    arguments = write_tournament(tmp_path), "--out", tmp_path / "out", "--engine", "ray"
    with Run(tmp_path / "log", *arguments) as run:
        run.wait_until(lambda: started(run), "Ray's first process")
        family = run.family()
        run.process.send_signal(signal.SIGTERM)
        run.finish(130)
    assert_all_end(family)


def test_the_reaper_ends_what_was_started_after_it_and_spares_the_rest():
    program = f"""
import os, subprocess, sys
spared = subprocess.Popen(["sleep", "600"])
command = [sys.executable, "-P", {reaper.__file__!r}, str(os.getpid()), str(spared.pid)]
reaper = subprocess.Popen(command, stdin=subprocess.PIPE)
late = subprocess.Popen(["sleep", "600"])
reaper.communicate()
spared.terminate()
late.terminate()
sys.exit((late.wait(), spared.wait()) != (-9, -15))
"""
    subprocess.run([sys.executable, "-c", program], check=True)
