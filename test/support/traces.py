"""DeepRacer's shared simtraces, by the car that drove them."""

import numpy as np

from tournament_worker.fidelity.trace import read_trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.vehicles.library import builtin_vehicle

CARS = {
    "2020_aws_testmodel": "v4",
    "2021_americas_v4": "v4",
    "2022_reinvent_console_v4": "v4",
    "2022_reinvent_drfc_v4": "v4",
    "champ_v5_TRAINING": "v5",
    "fs_june_v5_TRAINING": "v5",
    "2026_harmonic_continuous_TRAINING": "v6",
    "2026_spain_harmonic_v6": "v6",
}


def misses_m(folder, name, replay, vehicle):
    trace = read_trace(str(folder / name / "0-iteration.csv"))
    poses = replay(vehicle, script_of(trace, vehicle.limits))
    return misses(trace, vehicle.body, poses, window_starts(trace))


def errors_m(folder, name, replay, car=None):
    return np.abs(misses_m(folder, name, replay, builtin_vehicle(car or CARS[name])))
