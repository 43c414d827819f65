"""Races TinyLidarNet's networks on each map, beside their lap times in f1tenth_gym.

scripts/python benchmarks/lap_times.py [--seeds N]

It needs the F1TENTH files that the tests use. docs/f1tenth.md has its table.
"""

import argparse
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from support.f1tenth import DATA, heat_of, network, reference_laps
from support.racing import race


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=100)
    seeds = range(parser.parse_args().seeds)
    print("| Map | Network | In f1tenth_gym | Here, mean | Furthest off | Clean laps |")
    print("|---|---|--:|--:|--:|--:|")
    for (name, size), theirs_s in reference_laps().items():
        driver, track = network(size), DATA / f"maps/{name}.yaml"
        heats = race(*(heat_of(driver, track=track, seed=seed, max_resets=0) for seed in seeds))
        laps_s = [lap_s for heat in heats for lap_s in heat.record.cars[0].lap_times_s]
        furthest = max((lap_s / theirs_s - 1 for lap_s in laps_s), key=abs)
        ours = f"{statistics.mean(laps_s):.2f} s | {furthest:+.1%} | {len(laps_s)} of {len(seeds)}"
        print(f"| {name} | {size} | {theirs_s:.2f} s | {ours} |", flush=True)


if __name__ == "__main__":
    main()
