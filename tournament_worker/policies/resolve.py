"""From the `entrants` list as written to entrants that any process can load."""

import logging
import os
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tournament_worker.base.errors import InputError, NotAllowedError
from tournament_worker.base.parsing.decimal_commas import with_points
from tournament_worker.policies.admission import admit, refuse_unloadable
from tournament_worker.policies.car_choice import missing_sensor
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import Submission
from tournament_worker.policies.kinds import kind_of
from tournament_worker.policies.sources.files import NotReadyError
from tournament_worker.policies.sources.league import League
from tournament_worker.policies.submissions import (
    afresh,
    by_checkpoint,
    by_prefix,
    hand_in_name,
    names_without,
    opened,
    refuse_too_many_checkpoints,
    submissions,
)
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.library import BUILT_IN, DEFAULT, builtin_vehicle
from tournament_worker.vehicles.sensors import STATE
from tournament_worker.vehicles.vehicle import Vehicle

_POLL_S = 1.0

logger = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    place: tuple[int, ...]
    """That of its hand-in in the list, and then that of its checkpoint."""
    submission: Submission


def resolve_entrants(
    entries: Sequence[EntrantSpec],
    base: str,
    *,
    allow_code: bool,
    unloadable: str = "refuse",
    **options: Any,
) -> list[Entrant]:
    """Find the entrants as `find_entrants` does with these `options`, and admit them."""
    entrants = find_entrants(entries, base, allow_code=allow_code, unloadable=unloadable, **options)
    admit(entrants, unloadable)
    return entrants


def find_entrants(
    entries: Sequence[EntrantSpec],
    base: str,
    *,
    allow_code: bool,
    wait_s: float = 0,
    unloadable: str = "refuse",
    vehicles: Mapping[str, Vehicle] | None = None,
    sensors: Collection[str] | None = None,
    league: League = League(),  # noqa: B008
) -> list[Entrant]:
    """Find, check and cache every model, and mark those that are unloadable. Paths start at `base`.

    Checkpoints that are not ready get `wait_s` between them, once all the others have been checked,
    unless one of those is to be refused anyway. Each entrant must suit all of `vehicles`, or
    without any the built-in car that it was made for, and may read only `sensors` if given.
    """
    readable = _readable(vehicles or {}, sensors)
    submitted = submissions(entries, base, league, allow_code)
    refuse_too_many_checkpoints(submitted)
    pending = [_Waiting((i,), one._replace(readable=readable)) for i, one in enumerate(submitted)]
    resolved: dict[tuple[int, ...], list[Entrant]] = {}
    announced = set()
    deadline = time.monotonic() + wait_s
    while pending:
        stack, pending = pending[::-1], []
        while stack:
            place, submission = stack.pop()
            try:
                if parts := by_checkpoint(submission):
                    stack += [_Waiting((*place, i), part) for i, part in enumerate(parts)][::-1]
                    continue
                found = [_fitted(one, vehicles) for one in _resolve(submission)]
            except InputError as error:
                if isinstance(error, NotReadyError) and time.monotonic() < deadline:
                    if place not in announced:
                        logger.warning(
                            "waiting up to %g s for %s: %s", wait_s, submission.name, error
                        )
                    announced.add(place)
                    pending.append(_Waiting(place, afresh(submission)))
                    continue
                found = [_given_up(submission, error, wait_s)]
            # A model without files was typed by the organiser, whose slip is nobody's forfeit.
            if by_prefix(submission.spec):
                refuse_unloadable(found)
            resolved[place] = [_bound(one, sensors) for one in found]
        if pending:
            if unloadable == "refuse":
                refuse_unloadable(_named(submitted, resolved, unloadable))
            time.sleep(min(_POLL_S, max(deadline - time.monotonic(), 0)))
    return _named(submitted, resolved, unloadable)


def _named(
    submitted: Sequence[Submission],
    resolved: Mapping[tuple[int, ...], Sequence[Entrant]],
    unloadable: str,
) -> list[Entrant]:
    """In order, each with its hand-in. `ada.zip` is `ada` if `ada.rar` beside it is left out."""
    found = [(place[0], one) for place in sorted(resolved) for one in resolved[place]]
    broken = {one.model for _, one in found} - {one.model for _, one in found if not one.unloadable}
    names = names_without(submitted, broken if unloadable == "skip" else ())
    entrants = []
    for index, one in found:
        first, name = _as_text(submitted[index].name), _as_text(names[index])
        if not by_prefix(submitted[index].spec):
            ending = one.name.removeprefix(first)
            hand_in, name = hand_in_name(submitted[index], name), name + ending
            one = one.model_copy(
                update={"name": name, "hand_in": None if hand_in == name else hand_in}
            )
        entrants.append(one)
    return entrants


def _readable(vehicles: Mapping[str, Vehicle], allowed: Collection[str] | None) -> tuple[str, ...]:
    fitted = [[*vehicle.sensors, STATE] for vehicle in vehicles.values()]
    lists = fitted if allowed is None else [*fitted, list(allowed)]
    return tuple(name for name in (lists or [[]])[0] if all(name in each for each in lists))


def _resolve(submission: Submission) -> list[Entrant]:
    if _as_text(submission.spec.model) != submission.spec.model:
        raise InputError(f"the name of {submission.spec.model} is not UTF-8. Rename it.")
    kind, submission = opened(submission)
    if submission.spec.learns and not kind.can_learn:
        raise InputError(
            f"`learns: true` is for a Python entrant, and {submission.spec.model} is not one. "
            "Remove the key, or enter Python code that drives and trains the model."
        )
    if not kind.passes_options_on:
        numbers = {"options": with_points(submission.spec.options)}
        submission = submission._replace(spec=submission.spec.model_copy(update=numbers))
    return kind.resolve(submission)


def _fitted(entrant: Entrant, vehicles: Mapping[str, Vehicle] | None) -> Entrant:
    """The entrant, marked as unloadable if it cannot drive one of the vehicles."""
    own = entrant.trained_on if entrant.trained_on in BUILT_IN else DEFAULT
    vehicles = vehicles or {own: builtin_vehicle(own)}
    for car, vehicle in () if entrant.unloadable else vehicles.items():
        missing = missing_sensor(entrant.sensors, vehicle)
        if why := missing or kind_of(entrant).misfit(entrant, vehicle):
            return _ruled_out(entrant, f"on {car}, {why}" if len(vehicles) > 1 else why)
    return entrant


def _bound(entrant: Entrant, allowed: Collection[str] | None) -> Entrant:
    if allowed is None or not (others := [s for s in entrant.sensors if s not in allowed]):
        return entrant
    return _ruled_out(
        entrant,
        f"it reads {' and '.join(others)}, but race.sensors allows "
        f"{'only ' + ', '.join(allowed) if allowed else 'no sensor'}.",
    )


def _ruled_out(entrant: Entrant, why: str) -> Entrant:
    return entrant.model_copy(update={"unloadable": why, "sensors": ()})


def _given_up(submission: Submission, error: InputError, waited_s: float) -> Entrant:
    name, why = submission.name, str(error)
    if isinstance(error, NotAllowedError):
        if submission.allow_code or not (submission.glob and submission.league.takes_no_code):
            raise InputError(f"entrant {name!r}: {why}")
        why = f"{submission.spec.model} is code, and this league takes none. Hand in a model."
    if isinstance(error, NotReadyError) and waited_s:
        why += f" Waited {waited_s:g} s for it (checkpoint_wait_s)."
    name, model, why = map(_as_text, (name, submission.spec.model, why))
    return Entrant(name=name, kind="unloadable", model=model, unloadable=why)


def _as_text(text: str) -> str:
    """A file's name may hold bytes that no output could."""
    return os.fsencode(text).decode(errors="backslashreplace")
