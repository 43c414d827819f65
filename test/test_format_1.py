"""What the first release stored must open, whole, in every later one."""

import json
import shutil

import pytest
from support.command import tournament
from support.needs import ROOT
from support.runs import results

from tournament_worker.outputs.metrics import metrics
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.race.steps import digest
from tournament_worker.storage.locations import open_store

FIXTURE = ROOT / "test" / "fixtures" / "format_1"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "copy")


def assert_keeps(old, new):
    """Later versions may add keys, but must keep every value."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_keeps(value, new[key])
    elif isinstance(old, list):
        for before, after in zip(old, new, strict=True):
            assert_keeps(before, after)
    else:
        assert new == old


def test_every_record_opens_whole():
    stored = StoredOutput(open_store(str(FIXTURE / "finished")))
    assert sorted(stored.plan().names) == ["Ada", "Bo", "Žofie"]
    assert len(stored.heat_ids()) == 4
    for heat in stored.heat_ids():
        record, steps = stored.record(heat), stored.steps(heat)
        on_disk = json.loads((FIXTURE / "finished/heats" / heat / "record.json").read_bytes())
        assert_keeps(on_disk, record.model_dump(mode="json"))
        assert digest(steps) == record.digest
        assert metrics(record, steps, 0) == stored.store.read(record.cars[0].metrics)
        assert stored.track(record.order).length_m == pytest.approx(5.01, abs=0.01)


@pytest.mark.slow
def test_it_reports_and_renders(copy):
    (copy / "finished/results.json").unlink()
    tournament("report", copy / "finished")
    assert_keeps(results(FIXTURE / "finished"), results(copy / "finished"))
    assert len(tournament("render", copy / "finished", "s1-m2-h1").stdout.splitlines()) == 2


@pytest.mark.slow
def test_the_finished_output_stands_as_raced_and_gets_back_what_it_lost(copy):
    out, simtrace = (
        copy / "finished",
        results(FIXTURE / "finished")["heats"][0]["cars"][0]["simtrace"],
    )
    lines = (out / simtrace).read_bytes().splitlines(keepends=True)
    (out / simtrace).write_bytes(b"".join(lines[:-1]))
    done = tournament("run", copy / "cup.yaml", "--out", out, "--engine", "local")
    assert "finished under version 1 of the rules" in done.stderr
    assert "Making 1 missing or damaged files" in done.stderr
    assert len((out / simtrace).read_bytes().splitlines()) == len(lines)
    assert_keeps(results(FIXTURE / "finished"), results(out))
    for record in (FIXTURE / "finished").glob("heats/*/record.json"):
        assert (copy / record.relative_to(FIXTURE)).read_bytes() == record.read_bytes()


@pytest.mark.slow
def test_the_half_finished_output_resumes(copy):
    assert results(copy / "half")["complete"] is False
    done = tournament("run", copy / "cup.yaml", "--out", copy / "half", "--engine", "local")
    assert "1 heats were raced under version 1 of the rules, and are raced again" in done.stderr
    kept = copy / "half/superseded/rules-1"
    for key in open_store(str(FIXTURE / "half")).sizes().keys() - {"tournament.yaml"}:
        assert (kept / key).read_bytes() == (FIXTURE / "half" / key).read_bytes()
    assert StoredOutput(open_store(str(kept))).plan().base == str(copy)
    records = (copy / "half/heats").glob("*/record.json")
    assert {json.loads(r.read_bytes())["fingerprint"]["rules"] for r in records} == {RULES_VERSION}
    tournament("verify", copy / "half")
    resumed, whole = results(copy / "half"), results(FIXTURE / "finished")
    assert resumed["complete"]
    assert [(h["id"], h["seed"]) for h in resumed["heats"]] == [
        (h["id"], h["seed"]) for h in whole["heats"]
    ]
