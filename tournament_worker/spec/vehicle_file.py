"""Finds the vehicle that `race.car` means, and the defaults that come with it."""

from collections.abc import Iterable

from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.race import Race
from tournament_worker.storage.locations import join, read_file
from tournament_worker.vehicles.library import BUILT_IN, read_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_LIMIT_BYTES = 2**16
_GRID_GAP_LENGTHS = {"deepracer": 2.3, "roboracer": 1.38}
"""Each league's gap, in lengths of its own car."""
_ROOM_TO_BACK_S = 3.0
"""A car that has a reverse gear may back out of trouble for this long."""


def read_own_vehicle(car: str, base: str) -> Vehicle | None:
    """The content of a user's vehicle file, whose path starts at `base`. None for a built-in."""
    if car in BUILT_IN:
        return None
    return read_vehicle(read_file(join(base, car), _LIMIT_BYTES), car)


def race_defaults(vehicle: Vehicle, stated: set[str]) -> dict[str, float]:
    """Keys of `race`, besides the `stated` ones, whose usual values do not suit the vehicle."""
    gap_m = min(round(vehicle.body.length_m * _GRID_GAP_LENGTHS[vehicle.rules], 2), 5.0)
    keys = {"grid_gap_m": gap_m} if gap_m > Race().grid_gap_m else {}
    if vehicle.rules == "roboracer":
        keys |= {"collision_penalty_s": 2.0, "reverse_steps": vehicle.whole_steps(_ROOM_TO_BACK_S)}
    return {key: value for key, value in keys.items() if key not in stated}


def conditions_for(vehicles: Iterable[Vehicle], conditions: Conditions) -> Conditions:
    """Without DeepRacer's uneven timing, unless it is stated or one of the cars is to have it."""
    stated = "command_jitter_s" in conditions.model_fields_set
    if stated or any(vehicle.rules == "deepracer" for vehicle in vehicles):
        return conditions
    return conditions.model_copy(update={"command_jitter_s": 0.0})
