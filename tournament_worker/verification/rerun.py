"""Races stored heats again, with the models and tracks as they are now, and no short cuts."""

from collections.abc import Iterator, Sequence

import numpy as np

from tournament_worker.base.errors import InputError
from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.orders import orders_and_past
from tournament_worker.competition.plan import Plan, refuse_ros_entrants, resolve_plan
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.record import RULES_VERSION, HeatRecord
from tournament_worker.race.steps import DIGESTED, TrialSteps
from tournament_worker.running.engines.local import race_heats
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.verification.audit import differing_results


def plan_again(then: Plan, base: str, allow_code: bool, out: str) -> Plan:
    """Resolve the entrants that raced, even if `best` has moved on or a glob matches more."""
    refuse_ros_entrants(then)
    at_once = then.tournament.model_copy(update={"checkpoint_wait_s": 0})
    entries = tuple(map(_entry, then.entrants))
    job = then.tournament.deepracer  # Its outputs may name an entrant that was left out.
    quiet_job = job and job.model_copy(update={"outputs": ()})
    as_raced = at_once.model_copy(
        update={"entrants": entries, "unloadable": "forfeit", "deepracer": quiet_job}
    )
    try:
        now = resolve_plan(as_raced, base, allow_code, out)
        if _loadable(then) - _loadable(now):  # The file's own entries will say why.
            now = resolve_plan(at_once, base, allow_code, out)
    except InputError as error:
        hint = "If the tournament's folder has moved, use --base."
        if then.rules_version != RULES_VERSION:
            hint += (
                f" It may also need the release that has version {then.rules_version} of the rules."
            )
        raise InputError(f"{error} ({hint})") from error
    as_written = {"entrants": then.tournament.entrants, "deepracer": job}
    now = now.model_copy(update={"tournament": now.tournament.model_copy(update=as_written)})
    found = {entrant.name: entrant for entrant in now.continuing(then).entrants}
    entrants = (raced if raced.unloadable else found.get(raced.name) for raced in then.entrants)
    return now.with_entrants(filter(None, entrants))


def _entry(raced: Entrant) -> EntrantSpec:
    keys = raced.model_dump(include=set(EntrantSpec.model_fields), exclude_none=True)
    return EntrantSpec.model_construct(**keys)


def _loadable(plan: Plan) -> set[str]:
    return {entrant.name for entrant in plan.entrants if not entrant.unloadable}


def rerun_problems(
    stored: StoredOutput,
    plan: Plan,
    fixtures: Sequence[Fixture],
    results: HeatSummaries,
    workers: int,
) -> Iterator[str]:
    if not fixtures:
        return
    orders, past = orders_and_past(plan, fixtures, plan.progress(results), results)
    for rerun, trials in race_heats(orders, workers, past, short_cuts=False):
        heat = rerun.order.id
        record = stored.record(heat)
        if rerun.digest != record.digest:
            yield f"heat {heat}: {_first_difference(record, stored.steps(heat), trials)}"
        elif keys := differing_results(record, rerun):
            yield f"heat {heat}: its rerun has other {' and '.join(keys)}"


def _first_difference(
    record: HeatRecord, stored: Sequence[TrialSteps], rerun: Sequence[TrialSteps]
) -> str:
    for index, (then, now) in enumerate(zip(stored, rerun, strict=False)):
        rows = min(len(then.cars), len(now.cars))
        differs = np.stack([then.cars[f][:rows] != now.cars[f][:rows] for f in DIGESTED], axis=2)
        if differs.any():
            step, slot, column = np.argwhere(differs)[0].tolist()
            name, time_s = DIGESTED[column], step * record.order.vehicle.step_s
            return (
                f"first differs at step {step} ({time_s:.2f} s) of trial {index + 1}: "
                f"{name} of {record.cars[slot].name!r} was {then.cars[name][step, slot]} "
                f"and is {now.cars[name][step, slot]}"
            )
        moved = np.flatnonzero((then.traffic[:rows] != now.traffic[:rows]).any(axis=(1, 2)))
        if len(moved) or len(then.cars) != len(now.cars):
            what = "the traffic" if len(moved) else "the trial's length"
            return f"first differs at step {[*moved, rows][0]} of trial {index + 1}, in {what}"
    return f"it had {len(stored)} trials and has {len(rerun)}"
