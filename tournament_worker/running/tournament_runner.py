"""Takes a tournament from its plan to its standings, on any engine, resuming where it stopped."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import available_cores
from tournament_worker.competition.orders import orders_and_past
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import HeatSummaries, HeatSummary
from tournament_worker.outputs import layout
from tournament_worker.outputs.deepracer_job import export_job
from tournament_worker.outputs.numerals import plural
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.repair import due_files, remake
from tournament_worker.outputs.report.document import write_report
from tournament_worker.outputs.results import write_results
from tournament_worker.outputs.resuming import open_output
from tournament_worker.outputs.reusing import EarlierOutput
from tournament_worker.outputs.stored import StoredOutput, summary_as_stored, with_rendered_files
from tournament_worker.outputs.vacancy import require_room_for_a_run
from tournament_worker.race.pairing import PastHeat, heats_raced_again
from tournament_worker.race.record import HeatRecord
from tournament_worker.running.engine_advice import advise_local
from tournament_worker.running.engines.protocol import Engine
from tournament_worker.running.events import Event, HeatFinished, Started
from tournament_worker.running.interim import Interim
from tournament_worker.spec.tournament import View
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.lock import exclusive
from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)

_MOST_REMADE_AT_ONCE = 4
"""Heats, each on a thread. Most of filming is outside Python's lock, but not enough for more."""


class TournamentRunner:
    def __init__(
        self,
        plan: Plan,
        store: Store,
        on_event: Callable[[Event], object],
        on_results: Callable[[Progress, HeatSummaries], None] = lambda progress, results: None,
        reuse: Sequence[str] = (),
        suggest_local: bool = False,
    ) -> None:
        """`reuse` names the outputs to take heats from, in the order to look in them.

        With `suggest_local`, it says before the first heat if that engine would save minutes.
        """
        self._suggest_local = suggest_local
        self._earlier = [EarlierOutput(open_store(o), plan.tournament.simulator) for o in reuse]
        self._lacking: dict[str, list[str]] = {}
        """The files to make, for each heat that this run has reused."""
        self._plan, self._on_event, self._on_results = plan, on_event, on_results
        self._results: dict[str, HeatSummary] = {}
        self._stored, self._outbox = StoredOutput(store), Outbox(store.location)
        self._views: dict[str, tuple[View, ...]] = {}
        """The views to film, for each heat that this run has raced."""

    def run(self, engine: Engine, quick: bool = False) -> None:
        """Race every heat that is not stored yet, and write the results and the report.

        A league, which runs a finished round again and again, opens it the `quick` way.
        """
        stored = self._stored
        require_room_for_a_run(stored.store, self._plan)
        with exclusive(stored.store):
            reused = [earlier.store for earlier in self._earlier]
            opened = open_output(stored, self._plan, self._outbox, quick, reused)
            self._plan, self._results = opened.plan, opened.results
            tournament = self._plan.tournament
            with contextlib.closing(Interim(stored, self._plan, self._on_results)) as interim:
                progress = self._race(engine, interim)
            lacking = {heat: keys for heat, keys in self._lacking.items() if keys}
            failures = self._remake(opened.damaged | lacking | self._missing_files())
            write_report(stored, self._plan, progress, self._results)
            export_job(stored, tournament, progress, self._results)
            write_results(stored.store, tournament, progress, self._results, self._plan.entrants)
            self._on_results(progress, self._results)
            self._outbox.remove()
        if self._earlier:
            _log.info("%d heats were raced, and %d reused.", len(self._views), len(self._lacking))
        if failures:
            more = f", nor could {len(failures) - 1} more" * (len(failures) > 1)
            raise TournamentError(
                f"{failures[0]}{more}. The results are stored in {stored.store.location}. "
                "Run the same command again to make what is missing."
            )

    def _race(self, engine: Engine, interim: Interim) -> Progress:
        progress, name = self._plan.progress(self._results), self._plan.tournament.name
        if not progress.complete:
            interim.write(progress, self._results)
        self._on_event(Started(name, progress.expected_heats, tuple(self._results)))
        try:
            while not progress.complete:
                self._race_round(engine, progress, interim)
                progress = self._plan.progress(self._results)
        except KeyboardInterrupt:
            if interim.is_idle_soon():
                now = self._plan.progress(self._results)
                interim.write(progress if now.complete else now, self._results)
            raise
        interim.finish()
        return progress

    def _missing_files(self) -> dict[str, list[str]]:
        """What the heats just raced lack: a video may have failed, or someone deleted a file."""
        store = self._stored.store
        sizes = self._stored.heat_files() if self._views else {}
        missing = {}
        for heat, views in self._views.items():
            if not (sizes.get(layout.record_key(heat)) and sizes.get(layout.steps_key(heat))):
                raise TournamentError(
                    f"the record or the steps of heat {heat} have gone from {store.location}. "
                    "Run the same command again to race what is missing."
                )
            due = due_files(heat, self._results[heat].cars, views)
            if keys := [key for key in due if not sizes.get(key)]:
                missing[heat] = keys
        return missing

    def _remake(self, damaged: dict[str, list[str]]) -> list[str]:
        """Make the damaged files again, and return why any could not be made."""
        if not damaged:
            return []
        _log.info("Making %d missing or damaged files.", sum(map(len, damaged.values())))

        def remake_heat(heat: str) -> list[str]:
            return remake(self._stored, self._stored.record(heat), damaged[heat])

        with ThreadPool(min(available_cores(), _MOST_REMADE_AT_ONCE)) as threads:
            failures = [why for whys in threads.imap(remake_heat, damaged) for why in whys]
        remade = {heat: self._results[heat] for heat in damaged}
        self._results |= with_rendered_files(remade, self._stored.heat_files())
        return failures

    def _race_round(self, engine: Engine, progress: Progress, interim: Interim) -> None:
        orders, past = orders_and_past(self._plan, progress.pending, progress, self._results)
        for earlier in self._earlier:
            for record, missing in earlier.take(orders, self._stored.store):
                self._lacking[record.order.id] = missing
                self._add(record, progress)
                past += [PastHeat.of(record)] if record.order.pairing else []
            if not (orders := [order for order in orders if order.id not in self._results]):
                return
        if self._suggest_local:
            self._suggest_local = False
            advise_local(self._plan, progress, len(self._results), len(orders))
        if again := heats_raced_again(orders):  # They show no progress, and may take long.
            _log.info("Racing %s again, to restore a learner.", plural(again, "earlier heat"))
        for records in engine.race(orders, past):
            for record in records:
                self._views[record.order.id] = record.order.views
                self._add(record, progress)
            interim.refresh(self._results)

    def _add(self, record: HeatRecord, progress: Progress) -> None:
        heat = record.order.id
        summary = self._results[heat] = summary_as_stored(record)
        _log_warnings(record)
        self._on_event(HeatFinished.of(heat, summary, len(self._results), progress.expected_heats))


def _log_warnings(record: HeatRecord) -> None:
    for warning in record.warnings:
        _log.warning("heat %s: %s", record.order.id, warning)
    for reason in record.not_repeatable_because:
        _log.info("heat %s is not repeatable: %s", record.order.id, reason)
    for car, entrant in zip(record.cars, record.order.entrants, strict=True):
        if car.status == "forfeit" and not entrant.unloadable:
            _log.warning("heat %s: %r forfeits: %s", record.order.id, car.name, car.reason)
