"""A local Ray that is stopped while it starts."""

import contextlib
import signal

import psutil
import pytest
from support.runs import Run, assert_all_end, write_tournament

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
