"""Whether an output's files follow from each other. Nothing is raced, and no model is needed."""

import json
import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    NewerVersionError,
)
from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.orders import paired_orders
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.outputs import layout
from tournament_worker.outputs.repair import damaged_files
from tournament_worker.outputs.results import results_files
from tournament_worker.outputs.results_reader import refuse_newer_results
from tournament_worker.outputs.spreadsheet import spreadsheet
from tournament_worker.outputs.stored import DamagedHeatError, StoredOutput, summary_as_stored
from tournament_worker.race.batch import TrialResult
from tournament_worker.race.fingerprint import differences
from tournament_worker.race.heat import Heat
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import digest
from tournament_worker.spec.job import REPORT_FILE

_log = logging.getLogger(__name__)

_NO_PART_OF_THE_RESULT: dict[str, Any] = {
    "order": True,
    "fingerprint": True,
    "repeatable": True,
    "not_repeatable_because": True,
    "warnings": True,
    "reused": True,
    "cars": {"__all__": {"simtrace", "metrics", "videos"}},
    "trials": {"__all__": {"cars": {"__all__": {"reward"}}}},
}
_RATING_POINTS = 0.11
"""A rating is fitted and then rounded to a tenth, which another SciPy may do the other way."""


class Audit:
    def __init__(self, stored: StoredOutput, plan: Plan) -> None:
        self._stored, self._plan = stored, plan
        self.sound: dict[str, Fixture] = {}
        """The heats in which `problems` found nothing wrong."""
        self.results: HeatSummaries = {}
        """Those that `problems` has read."""

    def problems(self) -> Iterator[str]:
        refuse_newer_results(self._stored.store)
        try:
            for track in self._plan.tracks.values():
                self._stored.restore_track(track.asset)
            records = ((heat, self._stored.record(heat)) for heat in self._stored.heat_ids())
            results = self.results = {heat: summary_as_stored(record) for heat, record in records}
            yield from self._in_records(results)
            yield from self._in_results(results)
        except NewerVersionError:
            raise
        except InputError as error:
            yield str(error)

    def _in_records(self, results: HeatSummaries) -> Iterator[str]:
        progress = self._plan.progress(results)
        fixtures = {fixture.id: fixture for fixture in progress.fixtures}
        paired = paired_orders(self._plan, progress.fixtures)
        changed: dict[str, None] = {}
        listed = self._stored.listed_files()
        for heat in sorted(results):
            record = self._stored.record(heat)
            changed |= dict.fromkeys(differences(record))
            order = paired.get(heat) or (
                self._plan.order(fixtures[heat]) if heat in fixtures else None
            )
            if problem := self._in_record(record, order):
                yield f"heat {heat}: {problem}"
            else:
                self.sound[heat] = fixtures[heat]
                try:
                    self._stored.checked_record(heat)
                except DamagedHeatError as error:  # A rerun may still show what was changed.
                    yield str(error)
                yield from map(_not_whole, damaged_files(self._stored, record, listed))
        if not progress.complete:
            yield (
                f"the tournament is unfinished, with {len(results)} of {progress.expected_heats} "
                "heats. Run it again to finish it"
            )
        if changed:
            _log.warning("results may differ, since %s", "; ".join(changed))

    def _in_record(self, record: HeatRecord, order: HeatOrder | None) -> str | None:
        if order is None or _terms(record.order) != _terms(order):
            return "its record has another order than the tournament gives it"
        steps = self._stored.steps(order.id)
        if digest(steps) != record.digest or len(steps) != len(record.trials):
            return "its steps do not match the digest in its record"
        heat = Heat(record.order)
        for trial, rows in zip(record.trials, steps, strict=True):
            cars = enumerate(trial.cars)
            heat.add(
                TrialResult(rows, {i: c.reason or "" for i, c in cars if c.status == "forfeit"})
            )
        try:
            derived = heat.finish().record
        except KeyError:  # A car left the track, and the record gives no forfeit to explain it.
            return "its record's trials do not follow from its steps"
        if keys := differing_results(record, derived):
            return f"its record's {' and '.join(keys)} do not follow from its steps"
        if any(incident.rule == "intervention" for incident in record.incidents):
            return "a car was moved from outside, so it does not follow from its seed"
        return None

    def _in_results(self, results: HeatSummaries) -> Iterator[str]:
        """Compare `results.json` with the records. After a stop, it may list fewer heats."""
        try:
            published = json.loads(self._stored.store.read(layout.RESULTS) or b"")
            listed = {heat["id"] for heat in published["heats"]}
        except (ValueError, KeyError, TypeError):
            yield f"{layout.RESULTS} is missing or damaged"
            return
        if gone := sorted(listed - set(results)):
            yield from (f"heat {heat}: its record is gone" for heat in gone)
            return
        counted = {heat: results[heat] for heat in listed}
        progress = self._plan.progress(counted)
        others = self._differing_keys(published, progress, counted)
        if "standings" in others:  # An earlier release may have fitted the ratings.
            earlier = self._differing_keys(published, replace(progress, by_choix=True), counted)
            others = min(others, earlier, key=len)
        yield from (f"{layout.RESULTS} has other {key} than the records give" for key in others)
        if "standings" not in others:
            yield from self._in_tables(published, len(listed) == len(results))

    def _differing_keys(
        self, published: dict[str, Any], progress: Progress, results: HeatSummaries
    ) -> list[str]:
        files = results_files(self._plan.tournament, progress, results, self._plan.entrants)
        derived = json.loads(files[layout.RESULTS])
        keys = ("complete", "standings", "stages", "heats")
        return [key for key in keys if not _agrees(published.get(key), derived[key])]

    def _in_tables(self, published: dict[str, Any], is_current: bool) -> Iterator[str]:
        store, table = self._stored.store, published["standings"]
        if not is_current:
            yield f"{layout.RESULTS} lacks the last heats. Run the tournament again to finish it"
        if store.read(layout.STANDINGS) != spreadsheet(list(table[0]), map(dict.values, table)):
            yield _not_whole(layout.STANDINGS)
        page = store.read(layout.REPORT) or b""
        if published["complete"] and (not page.endswith(b"</html>\n") or b"\0" in page):
            yield _not_whole(layout.REPORT)
        job = self._plan.tournament.deepracer
        if job and job.report and not (store.read(REPORT_FILE) or b"").endswith(b"]\n}"):
            yield _not_whole(REPORT_FILE)


def _not_whole(key: str) -> str:
    return f"{key} is missing or damaged. Run the tournament again to make it anew"


def differing_results(one: HeatRecord, other: HeatRecord) -> list[str]:
    first, second = (record.model_dump(exclude=_NO_PART_OF_THE_RESULT) for record in (one, other))
    return [key for key in first if first[key] != second[key]]


def _terms(order: HeatOrder) -> object:
    """An order without what a resumed run may have changed, or an early release left out."""
    entrant = {"model", "asset", "unloadable", "hand_in"}
    return order.model_dump(
        exclude={
            "gui": True,
            "billing": True,
            "entrants": {"__all__": entrant},
            "pairing": {"after"},
        }
    )


def _agrees(published: object, derived: object, key: str = "") -> bool:
    """Compare results. Keys that one side lacks are from another version, and are skipped."""
    if isinstance(published, dict) and isinstance(derived, dict):
        shared = (published.keys() & derived.keys()) - {"videos", "film"}
        if "simtrace" in shared and derived["simtrace"] is None:  # `render` may have made it.
            shared.remove("simtrace")
        return all(_agrees(published[name], derived[name], name) for name in shared)
    if isinstance(published, list) and isinstance(derived, list):
        return len(published) == len(derived) and all(map(_agrees, published, derived))
    if isinstance(published, float) and isinstance(derived, float):
        slack = _RATING_POINTS if key.startswith("rating") else 1e-3 * key.startswith("chance")
        return math.isclose(published, derived, abs_tol=slack)
    return published == derived
