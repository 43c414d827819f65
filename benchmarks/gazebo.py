"""The figures of docs/gazebo.md, and those with Gazebo in docs/worlds.md and docs/fidelity.md.

scripts/python benchmarks/gazebo.py speed
scripts/python benchmarks/gazebo.py laps
scripts/python benchmarks/gazebo.py cameras WORLD [--picture docs/images/cameras.png]
scripts/python benchmarks/gazebo.py fidelity FOLDER_OF_TRACES
"""

import argparse
import contextlib
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test"))  # The tests measure the same things, on less data.

from support.gazebo import gazebos_under, grey_differences, in_gazebo, tour  # noqa: E402
from support.racing import entrant, order_of, pace_car, race  # noqa: E402
from support.traces import CARS, errors_m  # noqa: E402

from tournament_worker.race.heat_runner import HeatRunner  # noqa: E402
from tournament_worker.sim.gazebo.drivetrain import replay  # noqa: E402

SPEEDS = (0.9, 1.0, 1.1, 1.2, 1.3, 1.4)


def speed(_):
    """Two camera cars, policies and referee included. The first heat includes starting Gazebo."""
    cars = [entrant(ROOT / "config" / "models" / name) for name in ("falcon", "heron")]

    def clocks():
        theirs = sum(sum(each.cpu_times()[:2]) for each in gazebos_under())
        return np.array([time.perf_counter(), time.process_time() + theirs])

    with contextlib.closing(HeatRunner()) as runner:
        for seed in range(3):
            order, before = in_gazebo(order_of(*cars, track="kidney", seed=seed, laps=3)), clocks()
            (heat,) = runner.race([order], lambda arenas: [])
            wall, cpu = heat.record.sim_seconds / (clocks() - before)
            print(f"heat {seed + 1}: {wall:.2f}x real time by the clock, {cpu:.2f}x by CPU time")


def laps(_):
    """`builtin:centerline` alone for a lap, at each of six speeds."""
    print("| Car | Track | Largest difference | Same ranking |\n|---|---|--:|---|")
    for car in ("v4", "v5", "v6"):
        for track in ("oval", "kidney"):
            orders = [
                order_of(pace_car(mps), track=track, seed=seed, car=car)
                for seed, mps in enumerate(SPEEDS)
            ]
            ours, theirs = (
                np.array([heat.record.cars[0].total_time_s for heat in heats])
                for heats in (race(*orders), race(*map(in_gazebo, orders), arenas=1))
            )
            same = "yes" if (ours.argsort() == theirs.argsort()).all() else "no"
            print(
                f"| {car} | {track} | {np.abs(theirs / ours - 1).max():.2%} | {same} |", flush=True
            )


def cameras(arguments):
    """Both cameras at 50 seeded poses in one world."""
    frames = [tour(name, arguments.path, 50) for name in ("gazebo", "builtin")]
    differences = grey_differences(*frames)
    print(f"grey levels: {differences.mean():.1f} mean, {differences.max():.1f} at worst")
    if arguments.picture:
        framed = np.pad(frames, [(0, 0), (0, 0), (2, 2), (2, 2), (0, 0)], constant_values=255)
        Image.fromarray(np.vstack([np.hstack(row[::10]) for row in framed])).save(arguments.picture)


def fidelity(arguments):
    errors = []
    for name in CARS:
        errors.append(errors_m(arguments.path, name, replay))
        print(f"{name}: {np.median(errors[-1]):.3f} m", flush=True)
    print(f"all: {np.median(np.concatenate(errors)):.3f} m")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    verbs = parser.add_subparsers(required=True)
    for measure in (speed, laps, cameras, fidelity):
        verb = verbs.add_parser(measure.__name__, help=measure.__doc__)
        verb.set_defaults(measure=measure)
        if measure in (cameras, fidelity):
            verb.add_argument("path", type=Path)
        if measure is cameras:
            verb.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    arguments.measure(arguments)


if __name__ == "__main__":
    main()
