"""Takes a tournament from its plan to its standings, on any engine, resuming where it stopped."""

import contextlib
import logging
import time
from collections.abc import Callable

from tournament_worker.competition.progress import Progress, compete
from tournament_worker.competition.summary import HeatSummary, Results, summarize
from tournament_worker.engines.protocol import Engine
from tournament_worker.errors import InputError, TournamentError
from tournament_worker.outputs import layout
from tournament_worker.outputs.courier import Courier
from tournament_worker.outputs.deepracer_job import export_job
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.report import write_report
from tournament_worker.outputs.results import results_files, standings_text, write_results
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.plan import Plan
from tournament_worker.progress_bar import ProgressBar
from tournament_worker.race.fingerprint import differences
from tournament_worker.race.record import HeatRecord
from tournament_worker.storage.locations import is_s3
from tournament_worker.storage.lock import exclusive
from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)

_RESULTS_SHARE = 0.03
"""`results.json` is rewritten as often as this share of the time allows."""
_MOST_CHANGES_SHOWN = 5


class Conductor:
    def __init__(
        self,
        plan: Plan,
        store: Store,
        on_results: Callable[[Progress, Results], None] = lambda progress, results: None,
    ) -> None:
        self._on_results = on_results
        self.plan, self.results = plan, dict[str, HeatSummary]()
        self._stored, self._outbox = StoredOutput(store), Outbox(store.location)
        self._next_write, self._written = 0.0, -1
        self._courier: Courier[None] = Courier(store)

    def run(self, engine: Engine) -> str:
        """Race every heat that is not stored yet, and return the standings as text."""
        tournament = self.plan.tournament
        with contextlib.closing(self._courier), exclusive(self._stored.store):
            self._open_output()
            progress = self.progress()
            with ProgressBar(len(self.results), progress.expected_heats) as bar:
                while not progress.complete:
                    self._race_round(engine, progress, bar)
                    progress = self.progress()
                    bar.expect(progress.expected_heats)
            self._courier.delivered(wait=True)  # Or it might overwrite the final results.
            self._require_records()
            write_report(self._stored, tournament, progress, self.results)
            export_job(self._stored, tournament, progress, self.results)
            self._write_results(progress)
            self._outbox.remove()
        return standings_text(tournament, progress, self.results)

    def progress(self) -> Progress:
        return compete(self.plan.tournament, self.plan.names, self.results)

    def _write_results(self, progress: Progress) -> None:
        plan = self.plan
        write_results(self._stored.store, plan.tournament, progress, self.results, plan.entrants)
        self._written = len(self.results)
        self._on_results(progress, self.results)

    def _send_results(self, progress: Progress) -> None:
        """To S3 in the background, so that an outage does not stop the racing."""
        if not is_s3(self._stored.store.location):
            self._write_results(progress)
            return
        files = results_files(self.plan.tournament, progress, self.results, self.plan.entrants)
        parcel = self._outbox.new_parcel()
        parcel.add(files)
        parcel.seal(list(files))
        self._courier.send(parcel, None)
        self._written = len(self.results)
        self._on_results(progress, self.results)

    def _open_output(self) -> None:
        store = self._stored.store
        if store.read(layout.PLAN) is None:
            if store.read("results.json") is not None or self._stored.heat_ids():
                raise InputError(
                    f"{store.location} holds results but no {layout.PLAN}. Choose another --out."
                )
            self._outbox.remove()
            self._stored.save_plan(self.plan)
            self._outbox.take_over(store)
        else:
            self._refuse_changes()
            self._outbox.take_over(store)
            self._load_results()
        if not (progress := self.progress()).complete:
            self._write_results(progress)

    def _refuse_changes(self) -> None:
        if changes := self.plan.changes_since(self._stored.plan()):
            more = len(changes) - _MOST_CHANGES_SHOWN
            listed = "; ".join(changes[:_MOST_CHANGES_SHOWN] + [f"and {more} more"] * (more > 0))
            raise InputError(
                f"{self._stored.store.location} holds another tournament: {listed}. "
                "Undo the change to resume it, or choose another --out."
            )

    def _load_results(self) -> None:
        changed: dict[str, None] = {}
        for heat in self._stored.heat_ids():
            record = self._stored.record(heat)
            self.results[heat] = summarize(record)
            changed |= dict.fromkeys(differences(record))
        self.results = dict(self._stored.with_rendered_videos(self.results))
        _log.info("Resuming with %d heats already finished.", len(self.results))
        if changed and not self.progress().complete:
            _log.warning("this tournament will mix two fingerprints: %s", "; ".join(changed))

    def _require_records(self) -> None:
        """Someone may have emptied the outbox, or part of the output, during the run."""
        if lost := self.results.keys() - set(self._stored.heat_ids()):
            raise TournamentError(
                f"the record of heat {min(lost)} has gone from {self._stored.store.location}. "
                "Run the same command again to race what is missing."
            )

    def _race_round(self, engine: Engine, progress: Progress, bar: ProgressBar) -> None:
        for records in engine.race([self.plan.order(fixture) for fixture in progress.pending]):
            for record in records:
                self.results[record.order.id] = summarize(record)
                _report_trouble(record)
                bar.advance(record)
            self._courier.delivered()
            started, is_stale = time.monotonic(), self._written != len(self.results)
            if is_stale and started >= self._next_write and not self._courier.waiting:
                if not (now := self.progress()).complete:  # `complete` vouches for the report too.
                    self._send_results(now)
                self._next_write = started + (time.monotonic() - started) / _RESULTS_SHARE


def _report_trouble(record: HeatRecord) -> None:
    for warning in record.warnings:
        _log.warning("heat %s: %s", record.order.id, warning)
    for car, entrant in zip(record.cars, record.order.entrants, strict=True):
        if car.status == "forfeit" and not entrant.unloadable:
            _log.warning("heat %s: %r forfeits: %s", record.order.id, car.name, car.reason)
