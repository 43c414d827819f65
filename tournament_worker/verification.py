"""Checks an output: that nothing in it has changed, and that its heats repeat."""

import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tournament_worker.competition.progress import Progress, compete
from tournament_worker.competition.summary import Results
from tournament_worker.engines.local import race_heats
from tournament_worker.errors import InputError
from tournament_worker.outputs.results import write_results
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.plan import Plan, refuse_ros_entrants, resolve_plan
from tournament_worker.race.fingerprint import differences
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import DIGESTED, TrialSteps, digest
from tournament_worker.sim.car import STEP_S
from tournament_worker.storage.locations import open_store

_log = logging.getLogger(__name__)

RESULTS = "results.json"
_PUBLISHED = {
    "standings": ("rank", "name", "wins", "losses", "draws"),
    "heats": ("id", "digest", "cars"),
}
_CAR_FIELDS = ("name", "position", "status", "lap_times_s", "total_time_s")
_NO_PART_OF_THE_RESULT: dict[str, Any] = {
    "order": True,
    "fingerprint": True,
    "warnings": True,
    "cars": {"__all__": {"simtrace", "metrics", "videos"}},
    "trials": {"__all__": {"cars": {"__all__": {"reward"}}}},
}


class Verifier:
    def __init__(self, stored: StoredOutput, base: str | None, allow_code: bool) -> None:
        """`base` is where the tournament file's relative paths start, if its folder has moved."""
        self._stored, self._then = stored, stored.plan()
        self._base, self._allow_code = base or self._then.base, allow_code
        self.heats = sorted(stored.heat_ids())

    def problems(self, heats: Sequence[str], workers: int) -> Iterator[str]:
        """Check every record, then rerun some heats. Each problem comes in words."""
        try:
            now = resolve_plan(self._then.tournament, self._base, self._allow_code)
        except InputError as error:
            raise InputError(
                f"{error} (If the tournament's folder has moved, use --base.)"
            ) from error
        refuse_ros_entrants(now)
        changes = now.changes_since(self._then)
        yield from (f"since the run, {change}" for change in changes)
        orders: dict[str, HeatOrder] = {}
        try:
            yield from self._audit(now, orders)
        except InputError as error:
            yield str(error)
        if not changes:
            for record, trials in race_heats([orders[h] for h in heats if h in orders], workers):
                if difference := self._compare(record, trials):
                    yield f"heat {record.order.id}: {difference}"

    def _audit(self, now: Plan, orders: dict[str, HeatOrder]) -> Iterator[str]:
        """Fills `orders` with those of the heats whose stored files agree with each other."""
        for track in self._then.tracks.values():
            self._stored.restore_track(track.asset)
        results = self._stored.summaries()
        progress = compete(self._then.tournament, self._then.names, results)
        fixtures = {fixture.id: fixture for fixture in progress.fixtures}
        changed: dict[str, None] = {}
        for heat in self.heats:
            record = self._stored.record(heat)
            changed |= dict.fromkeys(differences(record))
            if heat not in fixtures or _terms(record.order) != _terms(
                self._then.order(fixtures[heat])
            ):
                yield f"heat {heat}: its record has another order than the tournament gives it"
            elif digest(self._stored.steps(heat)) != record.digest:
                yield f"heat {heat}: its steps do not match the digest in its record"
            elif any(incident.rule == "intervention" for incident in record.incidents):
                yield f"heat {heat}: a car was moved from outside, so it does not follow from its seed"
            elif set(fixtures[heat].names) <= set(now.names):
                orders[heat] = now.order(fixtures[heat])
        yield from self._audit_results(progress, results)
        if changed:
            _log.warning("results may differ, since %s", "; ".join(changed))

    def _audit_results(self, progress: Progress, results: Results) -> Iterator[str]:
        """`results.json` must be what the records give, unless the run is still under way."""
        try:
            published = json.loads(self._stored.store.read(RESULTS) or b"")
            listed, complete = {heat["id"] for heat in published["heats"]}, published["complete"]
        except (ValueError, KeyError, TypeError):
            yield f"{RESULTS} is missing or damaged"
            return
        yield from (f"heat {heat}: its record is gone" for heat in sorted(listed - set(results)))
        if not complete or not progress.complete:
            return
        with tempfile.TemporaryDirectory() as folder:
            write_results(open_store(folder), self._then.tournament, progress, results)
            derived = json.loads(Path(folder, RESULTS).read_bytes())
        for key, fields in _PUBLISHED.items():
            if _pick(published.get(key), fields) != _pick(derived[key], fields):
                yield f"the {key} in {RESULTS} are not what the records give"

    def _compare(self, rerun: HeatRecord, trials: list[TrialSteps]) -> str | None:
        record = self._stored.record(rerun.order.id)
        if rerun.digest != record.digest:
            return first_difference(record, self._stored.steps(rerun.order.id), trials)
        then, now = (one.model_dump(exclude=_NO_PART_OF_THE_RESULT) for one in (record, rerun))
        keys = [key for key in then if then[key] != now[key]]
        return f"its record's {' and '.join(keys)} do not follow from its steps" if keys else None


def _pick(items: object, fields: Sequence[str]) -> object:
    if not isinstance(items, list):
        return items
    return [
        [_pick(item.get(field), _CAR_FIELDS) for field in fields]
        if isinstance(item, dict)
        else item
        for item in items
    ]


def _terms(order: HeatOrder) -> object:
    """An order without what a resumed run may have changed."""
    return order.model_dump(exclude={"gui": True, "entrants": {"__all__": {"model", "asset"}}})


def first_difference(
    record: HeatRecord, stored: Sequence[TrialSteps], rerun: Sequence[TrialSteps]
) -> str:
    for index, (then, now) in enumerate(zip(stored, rerun, strict=False)):
        rows = min(len(then.cars), len(now.cars))
        differs = np.stack([then.cars[f][:rows] != now.cars[f][:rows] for f in DIGESTED], axis=2)
        if differs.any():
            step, slot, column = np.argwhere(differs)[0].tolist()
            name = DIGESTED[column]
            return (
                f"first differs at step {step} ({step * STEP_S:.2f} s) of trial {index + 1}: "
                f"{name} of {record.cars[slot].name!r} was {then.cars[name][step, slot]} "
                f"and is {now.cars[name][step, slot]}"
            )
        moved = np.flatnonzero((then.traffic[:rows] != now.traffic[:rows]).any(axis=(1, 2)))
        if len(moved) or len(then.cars) != len(now.cars):
            what = "the traffic" if len(moved) else "the trial's length"
            return f"first differs at step {[*moved, rows][0]} of trial {index + 1}, in {what}"
    return f"it had {len(stored)} trials and has {len(rerun)}"
