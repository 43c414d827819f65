"""Fit the cars' dynamics to DeepRacer's simtraces, and print the table of docs/fidelity.md.

scripts/python scripts/fit_car.py ../shared/data/simtrace [--write]
"""

import argparse
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from tournament_worker.base.arrays import Floats
from tournament_worker.fidelity.trace import read_trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.sim.builtin.dynamics import replay
from tournament_worker.vehicles.library import BUILT_IN, builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

TRACES = {
    "v4": [
        "2020_aws_testmodel",
        "2021_americas_v4",
        "2022_reinvent_console_v4",
        "2022_reinvent_drfc_v4",
    ],
    "v5": ["champ_v5_TRAINING", "fs_june_v5_TRAINING"],
    "v6": ["2026_harmonic_continuous_TRAINING", "2026_spain_harmonic_v6"],
}

PRIORS = {
    "delay_s": (0.04, 0.7),
    "steering_lag_s": (0.1, 1.5),
    "steering_gain": (1.0, 0.2),
    "drive_lag_s": (0.03, 1.5),
    "acceleration_mps2": (10.0, 1.0),
    "grip": (0.35, 0.3),
    "side_grip": (0.35, 0.3),
    "slip_mps": (0.15, 0.5),
    "gyration_m": (0.12, 0.3),
}
"""A plausible value, and the spread of its logarithm. They settle what the traces leave open."""

PRIOR_WEIGHT = 0.03
OUTLIER_M = 0.15
"""Larger misses count less and less: a spin or a late stamp must not steer the fit."""
FULL_WEIGHT_WINDOWS = 600
"""Traces with this many windows weigh the same, however long they are; shorter ones weigh less."""

CENTRES, SPREADS = np.array(list(PRIORS.values())).T


class Sample:
    def __init__(self, path: Path) -> None:
        self.name = path.parent.name
        self.trace = read_trace(str(path))
        self.script = script_of(self.trace, builtin_vehicle().limits)
        self.every_start = window_starts(self.trace, stride=1)

    def residuals(self, vehicle: Vehicle) -> Floats:
        miss = misses(self.trace, vehicle.body, replay(vehicle, self.script), self.every_start)
        loss = np.log1p(np.abs(miss / OUTLIER_M) ** 2) / max(len(miss), FULL_WEIGHT_WINDOWS)
        return np.asarray(np.exp(1j * np.angle(miss)) * np.sqrt(loss)).view(np.float64)

    def errors_m(self, vehicle: Vehicle) -> Floats:
        return np.abs(
            misses(
                self.trace, vehicle.body, replay(vehicle, self.script), window_starts(self.trace)
            )
        )


def fit(car: str, samples: Sequence[Sample]) -> Vehicle:
    def vehicle(values: Iterable[float]) -> Vehicle:
        shipped = builtin_vehicle(car)
        dynamics = shipped.dynamics.model_copy(update=dict(zip(PRIORS, values, strict=True)))
        return shipped.model_copy(update={"dynamics": dynamics})

    def residuals(scores: Floats) -> Floats:
        tried = vehicle(CENTRES * np.exp(scores * SPREADS))
        return np.concatenate([*(each.residuals(tried) for each in samples), PRIOR_WEIGHT * scores])

    best = least_squares(residuals, np.zeros(len(PRIORS)), ftol=1e-5, max_nfev=60).x
    return vehicle(float(f"{value:.3g}") for value in CENTRES * np.exp(best * SPREADS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each trace")
    parser.add_argument("--write", action="store_true", help="put the figures in the vehicle files")
    parser.add_argument("--quick", action="store_true", help="skip the fits that leave one out")
    arguments = parser.parse_args()
    figures, fitted, unseen = {}, [], []
    print("| Trace | Car | Windows | Fitted | Left out |\n|---|---|--:|--:|--:|")
    for car, names in TRACES.items():
        samples = [Sample(arguments.folder / name / "0-iteration.csv") for name in names]
        vehicle = fit(car, samples)
        figures[car] = vehicle.dynamics.model_dump(include=set(PRIORS))
        if arguments.write:
            _write(BUILT_IN[car], figures[car])
        for sample in samples:
            fitted.append(sample.errors_m(vehicle))
            others = [other for other in samples if other is not sample]
            unseen.append(np.empty(0) if arguments.quick else sample.errors_m(fit(car, others)))
            print(_row(f"`{sample.name}`", car, fitted[-1], unseen[-1]), flush=True)
    print(_row("All", "", np.concatenate(fitted), np.concatenate(unseen)))
    print(json.dumps(figures, indent=2))


def _write(path: Path, figures: dict[str, float]) -> None:
    """In place, so that the file keeps its comments."""
    text = path.read_text()
    for name, value in figures.items():
        text = re.sub(rf"(?m)^  {name}: .*", f"  {name}: {value}", text)
    path.write_text(text)


def _row(name: str, car: str, fitted: Floats, unseen: Floats) -> str:
    left_out = f"{np.median(unseen):.3f}" if len(unseen) else ""
    return f"| {name} | {car} | {len(fitted)} | {np.median(fitted):.3f} | {left_out} |"


if __name__ == "__main__":
    main()
