"""`tournament fidelity`: how closely a simulated car follows a DeepRacer simtrace."""

import argparse
import json
from typing import get_args

import numpy as np

from tournament_worker.base.parsing.validation import validate
from tournament_worker.fidelity.trace import read_trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.policies.metadata import read_metadata
from tournament_worker.sim.builtin import dynamics
from tournament_worker.sim.gazebo import drivetrain
from tournament_worker.spec.race import Race
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.spec.vehicle_file import read_own_vehicle
from tournament_worker.storage.locations import read_file
from tournament_worker.vehicles.library import builtin_vehicle

_MAX_METADATA_BYTES = 2**20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE.csv", help="a simtrace: a path or an s3:// URI")
    parser.add_argument(
        "--car", required=True, help="v1, v2, v4 (for versions 3 and 4), v5, v6, or a vehicle file"
    )
    parser.add_argument("--simulator", choices=get_args(SimulatorName), default="builtin")
    parser.add_argument(
        "--metadata",
        metavar="model_metadata.json",
        help="needed only for model versions 1 and 2, whose logged speeds are on other scales",
    )


def main(arguments: argparse.Namespace) -> int:
    car = validate(Race, {"car": arguments.car}, "--car").car
    vehicle = read_own_vehicle(car, ".") or builtin_vehicle(car)
    trace = read_trace(arguments.trace)
    starts = window_starts(trace)
    speed_scale = 1.0
    if (file := arguments.metadata) is not None:
        metadata = read_metadata(read_file(file, _MAX_METADATA_BYTES), file)
        speed_scale = metadata.with_deepracers_default().speed_scale
    replay = drivetrain.replay if arguments.simulator == "gazebo" else dynamics.replay
    poses = replay(vehicle, script_of(trace, vehicle.limits, speed_scale))
    errors_m = np.abs(misses(trace, vehicle.body, poses, starts))
    result = {
        "car": car,
        "simulator": arguments.simulator,
        "windows": len(starts),
        "median_error_m": round(float(np.median(errors_m)), 6),
        "p90_error_m": round(float(np.percentile(errors_m, 90)), 6),
    }
    print(json.dumps(result, indent=2))
    return 0
