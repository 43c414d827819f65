"""A simtrace spells each number as Python does."""

import numpy as np
from support.racing import order_of, pace_car, race

from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.race.steps import Status, TrialSteps

EDGES = [0.0, -0.0, 1e-4, 9.9999e-5, 1e-7, 5e-324, 1e15, 1e16, 1e22, 100.0, np.inf, -np.inf, np.nan]


def test_numbers_of_every_size_and_both_kinds_of_action():
    (heat,), random = race(order_of(pace_car(), time_limit_s=1)), np.random.default_rng(0)
    sizes = random.normal(size=2000) * 10.0 ** random.integers(-8, 20, 2000)
    values = np.concatenate([EDGES, sizes, sizes.astype(np.float32)])
    cars = np.repeat(heat.trials[0].cars[5:6], len(values), axis=0)
    for name in ("steering_deg", "throttle_mps", "reward", "progress"):
        cars[name][:, 0] = random.permutation(values)
    cars["choice"] = random.integers(-1, 2, cars.shape)
    steps = TrialSteps(cars, np.zeros((len(cars), 0, 3)), np.zeros(len(cars)))

    lines = simtrace(heat.record, [steps], 0).decode().splitlines()[1:]
    answers = [*cars[1:, 0], cars[-1, 0]]
    for number, (line, row, answer) in enumerate(zip(lines, cars[:, 0], answers, strict=True), 1):
        steer, throttle, choice = answer[["steering_deg", "throttle_mps", "choice"]].item()
        reward, progress = row[["reward", "progress"]].item()
        action = choice if choice >= 0 else f"[{steer} {throttle}]"
        expected = (
            steer,
            throttle,
            action,
            reward,
            False,
            True,
            100 if progress == 100 else progress,
        )
        cells = line.split(",")
        assert cells[:2] + cells[5:12] == ["0", f"{number}.0", *map(str, expected)]

    cars["status"] = Status.GONE
    assert simtrace(heat.record, [steps], 0).count(b"\n") == 1
