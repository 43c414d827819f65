"""`run` shares repeated steps among its workers, and `verify` does without that."""

import logging

import pytest
from support.needs import ROOT
from support.runs import pace_cars, results, write_tournament

from tournament_worker.cli.main import main
from tournament_worker.running.engines import local, pool


@pytest.mark.slow
def test_verify_decides_every_step_that_the_run_shared(tmp_path, monkeypatch, capfd, caplog):
    entrants = [{"model": str(ROOT / "config/models/falcon")}, *pace_cars(0.5, 0.6, 0.7)]
    file = write_tournament(tmp_path, entrants=entrants, race={"time_limit_s": 2})
    out = str(tmp_path / "out")
    with caplog.at_level(logging.INFO):
        assert main(["run", str(file), "--out", out, "--engine", "local", "--workers", "2"]) == 0
    decisions = sum(heat["decisions"] for heat in results(out)["heats"])
    assert f" of {decisions:,} decisions were computed" in caplog.text + capfd.readouterr().err

    reruns = []

    class Watched(pool.Pool):
        def race(self, orders, past=()):
            for finished in super().race(orders, past):
                reruns.extend(finished)
                yield finished

    monkeypatch.setattr(local, "Pool", Watched)
    assert main(["verify", out, "--workers", "1"]) == 0
    assert [done.repeated for done in reruns] == [0] * 12
