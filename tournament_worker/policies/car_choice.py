"""Which car a field races where nobody has named one, and whether a car suits an entrant."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.sources.files import listing
from tournament_worker.spec.race import Race
from tournament_worker.vehicles.library import BUILT_IN, builtin_vehicle
from tournament_worker.vehicles.sensors import STATE
from tournament_worker.vehicles.vehicle import Vehicle

_KINDRED = {"v1", "v2", "v4"}
"""These handle alike, so a field that mixes them races the newest."""


def with_the_fields_car(race: Race, entrants: Sequence[Entrant]) -> Race:
    """Unless `race.car` is set, use the car that the networks were trained on, if there is one."""
    names = defaultdict(list)
    for entrant in entrants:
        if entrant.trained_on:
            names[entrant.trained_on].append(entrant.name)
    if "car" in race.model_fields_set or not names:
        return race
    if len(names) > 1 and not names.keys() <= _KINDRED:
        cars = "; ".join(f"{car}: {listing(names[car])}" for car in sorted(names))
        raise InputError(
            f"the networks were made for different cars ({cars}). Set race.car to the one that "
            "all of them are to drive. For a DeepRacer job, set it in the file that "
            "`tournament import` prints."
        )
    car = max(names)
    if car not in BUILT_IN:
        raise InputError(
            f"{listing(names[car])} trained on the vehicle file {car}. Set race.car to its path, "
            "in a tournament file."
        )
    chosen = race.model_copy(update={"car": car})
    chosen.model_fields_set.discard("car")  # It still counts as not named by the user.
    return chosen


def is_same_car(one: str, other: str) -> bool:
    """Whether two values of `race.car` are known to mean the same figures."""
    if {one, other} <= BUILT_IN.keys():
        return builtin_vehicle(one) == builtin_vehicle(other)
    return one == other


def allowed_sensors(races: Iterable[Race], vehicles: Mapping[str, Vehicle]) -> list[str] | None:
    """Those that every one of these races allows, or None if none of them sets a rule."""
    allowed = None
    for race in races:
        if race.sensors is not None:
            if why := missing_sensor(race.sensors, vehicles[race.car]):
                raise InputError(f"race.sensors: {why}")
            allowed = [s for s in dict.fromkeys(race.sensors) if allowed is None or s in allowed]
    return allowed


def missing_sensor(names: Iterable[str], vehicle: Vehicle) -> str | None:
    """A sentence about the first of these sensors that the vehicle lacks."""
    known = [*vehicle.sensors, STATE]
    for name in names:
        if name not in known:
            return f"the car has no sensor {name[:80]!r}.{did_you_mean(name, known)}"
    return None
