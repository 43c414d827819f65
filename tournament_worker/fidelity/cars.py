"""Which car follows a trace's commands best."""

from collections.abc import Callable, Mapping

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.fidelity.trace import Trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.sim.builtin import dynamics
from tournament_worker.vehicles.library import BUILT_IN, DEFAULT, builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_CLEARLY_BETTER = 0.2
"""Another car must cut the median error by this share to displace a model's own."""


def errors_m(
    trace: Trace,
    vehicle: Vehicle,
    speed_scale: float,
    replay: Callable[[Vehicle, Table], Floats] = dynamics.replay,
) -> Floats:
    """One for each window."""
    starts = window_starts(trace)
    poses = replay(vehicle, script_of(trace, vehicle.limits, speed_scale))
    return np.abs(misses(trace, vehicle.body, poses, starts))


def candidates(trained_on: str | None) -> dict[str, Vehicle]:
    """The built-in cars, but for those whose camera is not where the model knows it."""
    cars = {name: builtin_vehicle(name) for name in BUILT_IN}
    mount = _camera_mount(cars.get(trained_on or DEFAULT, cars[DEFAULT]))
    return {name: car for name, car in cars.items() if _camera_mount(car) == mount}


def best_car(medians_m: Mapping[str, float], trained_on: str | None) -> str:
    return min(
        medians_m, key=lambda car: medians_m[car] * (1 - _CLEARLY_BETTER * (car == trained_on))
    )


def _camera_mount(vehicle: Vehicle) -> tuple[float, float] | None:
    camera = vehicle.cameras.get("camera")
    return (camera.ahead_m, camera.up_m) if camera else None
