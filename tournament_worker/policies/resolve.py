"""From the `entrants` list as written to entrants that any process can load."""

import functools
import logging
import time
import unicodedata
from collections.abc import Mapping, Sequence

from tournament_worker.base.errors import InputError, about
from tournament_worker.policies.car_choice import missing_sensor
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.kinds import KINDS, kind_of
from tournament_worker.policies.permission import NotAllowedError
from tournament_worker.policies.sources import archives
from tournament_worker.policies.sources.files import NotReadyError, open_model
from tournament_worker.policies.sources.globs import default_name, expand, is_glob
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.library import BUILT_IN, DEFAULT, builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_POLL_S = 1.0
_SUFFIXES = (*archives.SUFFIXES, *(suffix for kind in KINDS for suffix in kind.suffixes))

logger = logging.getLogger(__name__)


def resolve_entrants(
    entries: Sequence[EntrantSpec],
    base: str,
    *,
    allow_code: bool,
    wait_s: float = 0,
    unloadable: str = "refuse",
    vehicles: Mapping[str, Vehicle] | None = None,
) -> list[Entrant]:
    """Find, check and cache every model. Paths start at the folder `base`.

    Checkpoints that are not ready get `wait_s` between them, once all the others have been checked.
    Each entrant must suit all of `vehicles`, or without any the built-in car that it was made for.
    """
    singles = [single for entry in entries for single in _expanded(entry, base)]
    resolved: dict[int, list[Entrant]] = {}
    announced = set()
    deadline = time.monotonic() + wait_s
    while pending := [index for index in range(len(singles)) if index not in resolved]:
        for index in pending:
            entry = singles[index]
            # A model without files was typed by the organiser, whose slip is nobody's forfeit.
            policy = "refuse" if _by_prefix(entry) else unloadable
            try:
                found = _resolve(entry, base, allow_code)
            except InputError as error:
                if not isinstance(error, NotReadyError) or time.monotonic() >= deadline:
                    resolved[index] = [_given_up(entry, error, policy, wait_s)]
                elif index not in announced:
                    announced.add(index)
                    logger.warning("waiting up to %g s for %s: %s", wait_s, _name(entry), error)
            else:
                resolved[index] = [_admitted(_fitted(one, vehicles), policy) for one in found]
        if len(resolved) < len(singles):
            time.sleep(min(_POLL_S, max(deadline - time.monotonic(), 0)))
    entrants = [entrant for index in sorted(resolved) for entrant in resolved[index]]
    _refuse_duplicates(entrants)
    return entrants


def _by_prefix(entry: EntrantSpec) -> PolicyKind | None:
    model = entry.model.lower()
    return next((kind for kind in KINDS if kind.prefix and model.startswith(kind.prefix)), None)


def _name(entry: EntrantSpec) -> str:
    return entry.name or (
        entry.model if _by_prefix(entry) else default_name(entry.model, _SUFFIXES)
    )


def _expanded(entry: EntrantSpec, base: str) -> list[EntrantSpec]:
    with about(f"entrant {_name(entry)!r}"):
        if _by_prefix(entry) or not is_glob(entry.model, base):
            return [entry]
        prefix = f"{entry.name} " if entry.name else ""
        return [
            entry.model_copy(update={"model": model, "name": prefix + name})
            for model, name in expand(entry.model, base, _SUFFIXES).items()
        ]


def _resolve(entry: EntrantSpec, base: str, allow_code: bool) -> list[Entrant]:
    files = functools.cache(lambda: open_model(entry.model, base, _SUFFIXES))
    if not (kind := _by_prefix(entry)):
        file = (files().named or "").lower()
        kind = next((kind for kind in KINDS if file.endswith(kind.suffixes)), KINDS[-1])
    return kind.resolve(Submission(entry, _name(entry), files, allow_code))


def _fitted(entrant: Entrant, vehicles: Mapping[str, Vehicle] | None) -> Entrant:
    """The entrant, marked as unloadable if it cannot drive one of the vehicles."""
    own = entrant.trained_on if entrant.trained_on in BUILT_IN else DEFAULT
    vehicles = vehicles or {own: builtin_vehicle(own)}
    for car, vehicle in () if entrant.unloadable else vehicles.items():
        missing = missing_sensor(entrant.sensors, vehicle)
        if why := missing or kind_of(entrant).misfit(entrant, vehicle):
            why = f"on {car}, {why}" if len(vehicles) > 1 else why
            return entrant.model_copy(update={"unloadable": why, "sensors": ()})
    return entrant


def _given_up(entry: EntrantSpec, error: InputError, unloadable: str, waited_s: float) -> Entrant:
    if isinstance(error, NotReadyError) and waited_s:
        error = InputError(f"{error} Waited {waited_s:g} s for it (checkpoint_wait_s).")
    if isinstance(error, NotAllowedError):
        unloadable = "refuse"
    absent = Entrant(name=_name(entry), kind="unloadable", model=entry.model, unloadable=str(error))
    return _admitted(absent, unloadable)


def _admitted(entrant: Entrant, unloadable: str) -> Entrant:
    if entrant.unloadable is not None:
        if unloadable != "forfeit":
            raise InputError(f"entrant {entrant.name!r}: {entrant.unloadable}")
        logger.warning("%s forfeits every heat: %s", entrant.name, entrant.unloadable)
    return entrant


def _refuse_duplicates(entrants: Sequence[Entrant]) -> None:
    seen: dict[str, Entrant] = {}
    for entrant in entrants:
        first = seen.setdefault(unicodedata.normalize("NFC", entrant.name), entrant)
        if first is not entrant:
            raise InputError(
                f"entrants: duplicate name {entrant.name!r}, for {first.model} and "
                f"{entrant.model}. Give each a name of its own."
            )
