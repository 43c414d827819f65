"""Races stored heats again, with the models and tracks as they are now."""

from collections.abc import Iterator, Sequence

import numpy as np

from tournament_worker.base.errors import InputError
from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.plan import Plan, refuse_ros_entrants, resolve_plan
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.race.record import RULES_VERSION, HeatRecord
from tournament_worker.race.steps import DIGESTED, TrialSteps
from tournament_worker.running.engines.local import race_heats
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.verification.audit import differing_results


def plan_again(then: Plan, base: str, allow_code: bool, out: str) -> Plan:
    """Resolve the entrants that raced, even if `best` has moved on or a glob matches more."""
    refuse_ros_entrants(then)
    try:
        at_once = then.tournament.model_copy(update={"checkpoint_wait_s": 0})
        now = resolve_plan(at_once, base, allow_code, out).continuing(then)
    except InputError as error:
        hint = "If the tournament's folder has moved, use --base."
        if then.rules_version != RULES_VERSION:
            hint += (
                f" It may also need the release that has version {then.rules_version} of the rules."
            )
        raise InputError(f"{error} ({hint})") from error
    found = {entrant.name: entrant for entrant in now.entrants}
    entrants = (_as_raced(raced, found.get(raced.name), now) for raced in then.entrants)
    return now.model_copy(update={"entrants": tuple(filter(None, entrants))})


def _as_raced(raced: Entrant, found: Entrant | None, plan: Plan) -> Entrant | None:
    if raced.unloadable:
        return raced
    if found is None or raced.checkpoint in (None, found.checkpoint):
        return found
    entry = EntrantSpec.model_validate(raced.model_dump(include=set(EntrantSpec.model_fields)))
    vehicles = {car: plan.vehicle(car) for car in plan.tournament.cars}
    try:
        (again,) = resolve_entrants([entry], plan.base, allow_code=False, vehicles=vehicles)
    except InputError:  # That checkpoint is gone, which the comparison of the plans will say.
        return found
    return again.model_copy(update={"device": found.device})


def rerun_problems(
    stored: StoredOutput, plan: Plan, fixtures: Sequence[Fixture], workers: int
) -> Iterator[str]:
    for rerun, trials in race_heats([plan.order(fixture) for fixture in fixtures], workers):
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
