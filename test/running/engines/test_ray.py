"""Real Ray: on its own, and as a cluster of two nodes on loopback."""

import contextlib
import os
import secrets
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from support.command import tournament
from support.minio import KMS_KEY, free_port
from support.needs import ROOT
from support.runs import Run, assert_all_end, pace_cars, results, wait_for, write_tournament

from tournament_worker.base.cache import cache_folder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    entrants = [{"model": str(ROOT / "config/models/falcon")}, *pace_cars(1.0, 1.2, 1.4)]
    file = write_tournament(
        folder, entrants=entrants, repeats=2, video="all", race={"time_limit_s": 1}
    )
    tournament("run", file, "--out", folder / "local", "--engine", "local")
    return file, results(folder / "local")


class RayNode:
    """One machine of a cluster, with a model cache of its own."""

    def __init__(self, folder, *flags):
        self.cache = folder / "cache"
        self.cache.mkdir(parents=True)
        (self.cache / "compiled").symlink_to(cache_folder("compiled"))
        command = [
            Path(sys.executable).with_name("ray"),
            "start",
            "--block",
            "--num-cpus=1",
            *flags,
        ]
        command += ["--object-store-memory=200000000", "--node-ip-address=127.0.0.1"]
        self._log = folder / "log"
        with self._log.open("w") as log:
            environment = os.environ | {"TOURNAMENT_CACHE": str(self.cache)}
            self.process = psutil.Popen(
                command, env=environment, stdout=log, stderr=subprocess.STDOUT
            )

    def __enter__(self):
        wait_for(
            lambda: "Ray runtime started" in self._log.read_text() or self.process.poll(), "Ray"
        )
        assert self.process.poll() is None, self._log.read_text()
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        if self.process.poll() is None:
            family = [self.process, *self.process.children(recursive=True)]
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            assert_all_end(family)


def test_a_cluster_that_loses_a_node_gives_the_results_of_local(
    league, minio, tmp_path, monkeypatch
):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))
    monkeypatch.setenv("RAY_worker_niceness", "0")
    monkeypatch.setenv("RAY_health_check_failure_threshold", "3")
    (file, expected), port = league, free_port()
    bucket = minio.bucket()
    with tempfile.TemporaryDirectory(prefix="ray") as short:  # Ray's socket paths must be short.
        head_flags = "--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={short}"
        with (
            RayNode(tmp_path / "head", *head_flags) as head,
            RayNode(tmp_path / "other", f"--address=127.0.0.1:{port}") as other,
        ):
            monkeypatch.setenv("S3_KMS_CMK_ARN", KMS_KEY)  # The nodes have started without it.
            flags = "--out", bucket, "--ray-address", f"127.0.0.1:{port}"
            with Run(tmp_path / "log", file, *flags) as run:
                run.wait_until(
                    lambda: any((other.cache / "assets").glob("[!.]*")), "work on the second node"
                )
                other.kill()
                run.finish()
    assert "a Ray task was lost" in run.output
    assert results(bucket) == expected
    assert minio.keys_used(bucket.removeprefix("s3://")) == {KMS_KEY}
    assert len(list((head.cache / "assets").iterdir())) == 2


def test_a_local_ray_resumes_after_sigkill_and_leaves_no_process(league, tmp_path):
    file, expected = league
    arguments = file, "--out", tmp_path / "out", "--engine", "ray"
    with Run(tmp_path / "log", *arguments) as run:
        run.wait_until(lambda: run.heats_done, "a heat")
        family = run.family()
        run.process.send_signal(signal.SIGKILL)
        run.finish(-9)
    assert_all_end(family)
    tournament("run", *arguments)
    assert results(tmp_path / "out") == expected


def test_a_wrong_address_is_refused_at_once(league, tmp_path):
    flags = "--out", tmp_path / "out", "--ray-address", f"127.0.0.1:{free_port()}"
    assert "does not answer" in tournament("run", league[0], *flags, status=2).stderr
