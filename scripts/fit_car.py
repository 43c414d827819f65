"""Fit a built-in car's dynamics to DeepRacer's traces, and print its rows of docs/fidelity.md.

scripts/python scripts/fit_car.py CAR TRACE... [--quick] [--write]

fitted_traces.tsv, beside this script, lists the traces that gave the built-in figures.
"""

import argparse
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from tournament_worker.base.arrays import Floats
from tournament_worker.fidelity.cars import errors_m
from tournament_worker.fidelity.trace import read_trace
from tournament_worker.fidelity.windows import misses, script_of, window_starts
from tournament_worker.sim.builtin.dynamics import replay
from tournament_worker.vehicles.library import BUILT_IN, builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

PRIORS = {
    "delay_s": (0.015, 0.7),
    "steering_lag_s": (0.02, 1.5),
    "steering_gain": (1.0, 0.2),
    "steering_offset_rad": (0.0044, 0.7),  # The mean angle at which its front wheels are mounted.
    "drive_lag_s": (0.01, 1.0),
    "grip": (0.35, 0.3),
    "side_grip": (0.35, 0.3),
    "slip_mps": (0.4, 0.5),
    "gyration_m": (0.11, 0.2),
}
"""A plausible value, and the spread of its logarithm. They settle what the traces leave open."""
CLASSIC_PRIORS = PRIORS | {
    "slow_surplus": (0.05, 0.5),
    "side_slip_factor": (0.17, 0.5),
    "front_slip_factor": (0.35, 0.5),
    "front_side_slip_factor": (0.35, 0.5),
}
FITTED = {"v4": CLASSIC_PRIORS, "v5": CLASSIC_PRIORS, "v6": PRIORS}

PRIOR_WEIGHT = 0.03
OUTLIER_M = 0.15
"""Larger misses count less and less: a spin or a late stamp must not steer the fit."""
FULL_WEIGHT_WINDOWS = 600
"""Traces with this many windows weigh the same, however long they are; shorter ones weigh less."""
FITTED_ROWS = 2500
"""Of a longer trace, the fit takes the episodes that reach into this many rows at its end."""
SLOPE_STEP = 0.03
"""In spreads. Slopes taken over a shorter step would be those of a few spins."""


class Sample:
    def __init__(self, path: Path) -> None:
        self.name = path.parent.name if path.stem.endswith("-iteration") else path.stem
        self._trace = read_trace(str(path))
        self._script = script_of(self._trace, builtin_vehicle().limits)
        at_rest = np.flatnonzero(~self._script["driving"][:-FITTED_ROWS])
        self._first = at_rest.max(initial=0)
        starts = window_starts(self._trace, stride=1)
        self._starts = starts[starts >= self._first]

    def residuals(self, vehicle: Vehicle) -> Floats:
        poses = np.zeros((len(self._script), 3))
        poses[self._first :] = replay(vehicle, self._script[self._first :])
        miss = misses(self._trace, vehicle.body, poses, self._starts)
        loss = np.log1p(np.abs(miss / OUTLIER_M) ** 2) / max(len(miss), FULL_WEIGHT_WINDOWS)
        return np.asarray(np.exp(1j * np.angle(miss)) * np.sqrt(loss)).view(np.float64)

    def errors_m(self, vehicle: Vehicle) -> Floats:
        return errors_m(self._trace, vehicle, speed_scale=1.0)


@dataclass(frozen=True)
class Fitter:
    """It varies *scores*: how many spreads each figure lies from its plausible value."""

    car: str

    def figures(self, scores: Floats) -> dict[str, float]:
        priors = zip(FITTED[self.car].items(), scores.tolist(), strict=True)
        return {name: mean * np.exp(score * spread) for (name, (mean, spread)), score in priors}

    def vehicle(self, figures: dict[str, float]) -> Vehicle:
        shipped = builtin_vehicle(self.car)
        return shipped.model_copy(update={"dynamics": shipped.dynamics.model_copy(update=figures)})

    def fit(self, samples: Sequence[Sample]) -> dict[str, float]:
        def residuals(scores: Floats) -> Floats:
            tried = self.vehicle(self.figures(scores))
            return np.concatenate([*(s.residuals(tried) for s in samples), PRIOR_WEIGHT * scores])

        def slopes(scores: Floats) -> Floats:
            nudged = [residuals(each) for each in scores + SLOPE_STEP * np.eye(len(scores))]
            return np.asarray((np.array(nudged) - residuals(scores)).T / SLOPE_STEP)

        start = np.zeros(len(FITTED[self.car]))
        best = least_squares(residuals, start, slopes, ftol=3e-4, max_nfev=40).x
        return {name: float(f"{value:.3g}") for name, value in self.figures(best).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("car", choices=FITTED)
    parser.add_argument("traces", nargs="+", type=Path, metavar="trace", help="a simtrace or a log")
    parser.add_argument("--write", action="store_true", help="put the figures in the vehicle file")
    parser.add_argument("--quick", action="store_true", help="skip the fits that leave one out")
    arguments = parser.parse_args()
    fitter, samples = Fitter(arguments.car), [Sample(path) for path in arguments.traces]
    figures, fitted, unseen = fitter.fit(samples), [], []
    if arguments.write:
        _write(BUILT_IN[fitter.car], figures)
    print("| Trace | Car | Windows | Fitted | Left out |\n|---|---|--:|--:|--:|")
    for sample in samples:
        fitted.append(sample.errors_m(fitter.vehicle(figures)))
        others = [] if arguments.quick else [other for other in samples if other is not sample]
        without = fitter.vehicle(fitter.fit(others)) if others else None
        unseen.append(sample.errors_m(without) if without else np.empty(0))
        print(_row(f"`{sample.name}`", fitter.car, fitted[-1], unseen[-1]), flush=True)
    print(_row("All", fitter.car, np.concatenate(fitted), np.concatenate(unseen)))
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
