"""Steps per second of the vector environment, on one thread, with random actions."""

import contextlib
import itertools
import json
import time

import gymnasium

from tournament_worker.learning import ENV_ID

ENVS = 64


def steps_per_second(sensor: str, seconds: float) -> float:
    """Counts each race's step, and includes the resets of the episodes that end."""
    with contextlib.closing(gymnasium.make_vec(ENV_ID, ENVS, sensors=sensor)) as envs:
        envs.action_space.seed(0)
        actions = itertools.cycle([envs.action_space.sample() for _ in range(256)])
        envs.reset(seed=0)
        envs.step(next(actions))  # The first may compile code.
        steps, started = 0, time.perf_counter()
        while (elapsed_s := time.perf_counter() - started) < seconds:
            envs.step(next(actions))
            steps += ENVS
        return steps / elapsed_s


def measure(seconds: float = 5.0) -> dict[str, float]:
    """By sensor."""
    return {sensor: steps_per_second(sensor, seconds) for sensor in ("camera", "state")}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
