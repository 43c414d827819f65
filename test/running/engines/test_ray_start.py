"""A local Ray that is stopped, or fails, while it starts."""

import contextlib
import os
import signal

import psutil
import pytest
from support.runs import Run, assert_all_end, write_tournament

from tournament_worker.base.errors import TournamentError
from tournament_worker.running.engines.ray import RayEngine

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_signal_while_ray_starts_leaves_none_of_it(tmp_path, number, status):
    def started(run):
        with contextlib.suppress(psutil.NoSuchProcess):
            return any(process.name() == "gcs_server" for process in run.family())

    arguments = write_tournament(tmp_path), "--out", tmp_path / "out", "--engine", "ray"
    with Run(tmp_path / "log", *arguments) as run:
        run.wait_until(lambda: started(run), "Ray's first process")
        family = run.family()
        run.process.send_signal(number)
        run.finish(status)
    assert_all_end(family)


def test_a_ray_that_gives_up_starting_is_a_clear_error(tmp_path, monkeypatch):
    def time_out(*_, **__):  # As Ray does, 30 s after its raylet has died.
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr("ray.init", time_out)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with pytest.raises(TournamentError, match=r"cannot use Ray at localhost: .* timed out"):
        next(RayEngine(str(tmp_path), 1, None).race([], []))
