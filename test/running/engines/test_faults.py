"""A frozen worker, an outage and a full disk change no result."""

import contextlib
import os
import signal
import subprocess

import pytest
from support.command import COMMAND, tournament
from support.needs import need
from support.racing import order_of, pace_car
from support.runs import digests, results, write_tournament

from tournament_worker.outputs.outbox import Outbox
from tournament_worker.running.engines import pool
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow


def test_a_frozen_worker_is_replaced(monkeypatch):
    orders = [order_of(pace_car(), decision_timeout_s=1)]
    with contextlib.closing(pool.Pool(1, out=None)) as workers:
        (calm,) = (done.record for finished in workers.race(orders) for done in finished)
        (worker,) = workers._workers
        worker.process.send_signal(signal.SIGSTOP)
        records = []
        for finished in workers.race(orders):
            monkeypatch.setattr(pool, "_SILENCE_S", 600 if worker.process.poll() else 0)
            records += [done.record for done in finished]
    assert records == [calm]


def test_work_that_outlasts_an_outage_is_uploaded_by_the_next_run(tmp_path):
    file, out = write_tournament(tmp_path), tmp_path / "out"
    tournament("run", file, "--out", out, "--engine", "local")
    expected = digests(out)
    record = out / "heats/s1-m1-h1/record.json"
    outbox = Outbox(str(out))
    outbox.take_over(open_store(str(out)))
    for heat, content in (("s1-m1-h1", record.read_bytes()), ("s1-m1-h2", b"stored meanwhile")):
        upload = outbox.new_upload()
        upload.add({f"heats/{heat}/record.json": content})
        upload.seal([f"heats/{heat}/record.json"])
    record.unlink()
    outbox.new_upload().add({"half": b"written"})
    (outbox.new_upload().folder / "manifest.json").touch()
    done = tournament("run", file, "--out", out, "--engine", "local")
    assert "Resuming with 2 heats" in done.stderr
    assert digests(out) == expected
    assert not (out / ".outbox").exists()


@pytest.mark.parametrize("engine", ["local", "ros"])
def test_a_full_disk_gives_a_clear_error_and_the_output_resumes(tmp_path, engine):
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    mount = 'mount -t tmpfs -o size=700k none "$0"'
    (disk := tmp_path / "disk").mkdir()
    probe = subprocess.run([*private, "sh", "-c", mount, disk], capture_output=True, check=False)
    need(probe.returncode == 0, "this system allows no private mount")
    file = write_tournament(tmp_path, repeats=4)
    script = f'{mount} && "$@" --out "$0/out"; status=$?; cp -r "$0/out" "$0/.."; exit $status'
    command = [*private, "sh", "-c", script, disk, *COMMAND, "run", file, "--engine", engine]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert "the disk is full" in done.stderr
    assert results(tmp_path / "out")["complete"] is False

    for out in ("out", "calm"):
        tournament("run", file, "--out", tmp_path / out, "--engine", "local")
    assert results(tmp_path / "out") == results(tmp_path / "calm")
