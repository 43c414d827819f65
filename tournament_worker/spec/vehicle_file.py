"""Finds the vehicle that `race.car` means."""

from tournament_worker.spec.race import Race
from tournament_worker.storage.locations import join, read_file
from tournament_worker.vehicles.library import BUILT_IN, read_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_LIMIT_BYTES = 2**16


def read_own_vehicle(car: str, base: str) -> Vehicle | None:
    """The content of a user's vehicle file, whose path starts at `base`. None for a built-in."""
    if car in BUILT_IN:
        return None
    return read_vehicle(read_file(join(base, car), _LIMIT_BYTES), car)


def grid_for(vehicle: Vehicle, stated: set[str]) -> dict[str, float]:
    """Keys of `race`, besides the `stated` ones, that give a long vehicle room on the grid."""
    gap_m = min(round(vehicle.body.length_m * 2.3, 2), 5.0)  # DeepRacer's gap is 2.3 lengths.
    return {} if "grid_gap_m" in stated or gap_m <= Race().grid_gap_m else {"grid_gap_m": gap_m}
