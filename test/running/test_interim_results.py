"""`results.json` while a run is under way."""

from types import SimpleNamespace

from support.racing import race
from support.runs import pace_cars, results, write_tournament

from tournament_worker.competition.plan import make_plan
from tournament_worker.outputs.heat_files import pack_heat
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.running.tournament_runner import TournamentRunner
from tournament_worker.storage.locations import open_store


def test_an_outage_during_its_upload_stops_no_racing_and_it_catches_up(
    tmp_path, minio, monkeypatch
):
    monkeypatch.setenv("TOURNAMENT_S3_OUTAGE_S", "120")
    entrants, limit = pace_cars(1.0, 1.2, 1.4), {"time_limit_s": 0.2}
    file = write_tournament(tmp_path, entrants=entrants, format="time_trial", race=limit)
    store = open_store(f"{minio.bucket()}/out")

    def stored(heat):
        upload = Outbox(store.location).new_upload()
        record = pack_heat(upload, heat.record, heat.trials)
        upload.deliver(store)
        return record

    def race_through_an_outage(orders):
        first, second, third = map(stored, race(*orders))
        minio.stop()
        yield [first]
        yield [second]
        minio.start()
        while len(results(store.location)["heats"]) < 2:
            yield []
        yield [third]

    runner = TournamentRunner(make_plan(str(file)), store, on_event=print)
    runner.run(SimpleNamespace(race=race_through_an_outage))
    assert results(store.location)["complete"]
