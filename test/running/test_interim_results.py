"""`results.json` and the report while a run is under way."""

from types import SimpleNamespace

import pytest
from support.racing import race
from support.runs import pace_cars, results, write_tournament

from tournament_worker.competition.plan import make_plan
from tournament_worker.outputs.heat_files import pack_heat
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.report.document import report_page
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.running.tournament_runner import TournamentRunner
from tournament_worker.storage.locations import open_store


def time_trial(folder, store, engine):
    """Three heats. `engine` gets their records, each stored when it is asked for."""
    entrants, limit = pace_cars(1.0, 1.2, 1.4), {"time_limit_s": 0.2}
    file = write_tournament(folder, entrants=entrants, format="time_trial", race=limit)

    def stored(heat):
        upload = Outbox(store.location).new_upload()
        record = pack_heat(upload, heat.record, heat.trials)
        upload.deliver(store)
        return record

    runner = TournamentRunner(make_plan(str(file)), store, on_event=print)
    runner.run(SimpleNamespace(race=lambda orders, past: engine(map(stored, race(*orders)))))


def report_is_of(store, count):
    """Whether the stored report is that of the first heats."""
    stored = StoredOutput(store)
    plan, summaries = stored.plan(), dict(list(stored.summaries().items())[:count])
    return store.read("report.html") == report_page(
        stored, plan, plan.progress(summaries), summaries
    )


def test_the_report_is_there_after_the_first_heat_and_up_to_date_after_ctrl_c(tmp_path):
    store = open_store(str(tmp_path / "out"))

    def interrupted(records):
        yield [next(records)]
        assert report_is_of(store, 1)
        yield [next(records)]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        time_trial(tmp_path, store, interrupted)
    assert report_is_of(store, 2)
    assert len(results(store.location)["heats"]) == 2


def test_an_outage_during_its_upload_stops_no_racing_and_it_catches_up(
    tmp_path, minio, monkeypatch
):
    monkeypatch.setenv("TOURNAMENT_S3_OUTAGE_S", "120")
    store = open_store(f"{minio.bucket()}/out")

    def race_through_an_outage(records):
        first, second, third = records
        minio.stop()
        yield [first]
        yield [second]
        minio.start()
        while len(results(store.location)["heats"]) < 2 or not report_is_of(store, 2):
            yield []
        yield [third]

    time_trial(tmp_path, store, race_through_an_outage)
    assert results(store.location)["complete"]


def test_a_report_that_an_outage_held_up_does_not_replace_the_final_one(
    tmp_path, minio, monkeypatch
):
    monkeypatch.setenv("TOURNAMENT_S3_OUTAGE_S", "120")
    store = open_store(f"{minio.bucket()}/out")
    writes, write = [], store.write
    monkeypatch.setattr(store, "write", lambda key, data: (write(key, data), writes.append(key)))

    def finish_in_an_outage(records):
        first, *rest = records
        minio.stop()
        yield [first]
        yield rest
        minio.start()

    time_trial(tmp_path, store, finish_in_an_outage)
    assert writes.count("report.html") == 2
    assert report_is_of(store, 3)
    assert results(store.location)["complete"]
