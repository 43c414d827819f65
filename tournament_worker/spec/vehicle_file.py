"""Finds the vehicle that `race.car` means."""

from tournament_worker.storage.locations import join, read_file
from tournament_worker.vehicles.library import BUILT_IN, read_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_LIMIT_BYTES = 2**16


def read_own_vehicle(car: str, base: str) -> Vehicle | None:
    """The content of a user's vehicle file, whose path starts at `base`. None for a built-in."""
    if car in BUILT_IN:
        return None
    return read_vehicle(read_file(join(base, car), _LIMIT_BYTES), car)
