"""`tournament_worker/Race-v0`: one learner in one race."""

from typing import Any

import gymnasium

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.errors import InputError
from tournament_worker.learning.config import EnvConfig, changed, make_config
from tournament_worker.learning.practice import Practice, heat_seed, info_of
from tournament_worker.learning.senses import Observation, row_of

RENDERING: dict[str, Any] = {"render_modes": ["rgb_array"]}


def rendering(mode: str | None, config: EnvConfig) -> dict[str, int]:
    """Check the mode, and return what this race adds to an environment's `metadata`."""
    if mode is not None and mode not in RENDERING["render_modes"]:
        raise InputError(f"render_mode is {mode!r}. Use 'rgb_array', or leave it out.")
    return {"render_fps": config.order.vehicle.control_rate_hz}


class RaceEnv(gymnasium.Env[Observation, Any]):
    """It takes the arguments of `make_config`. `reset(seed=s)` starts the heat of seed `s`."""

    metadata = RENDERING

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self.render_mode, config = render_mode, make_config(**arguments)
        self.metadata = self.metadata | rendering(render_mode, config)
        self._practice = Practice(config)
        self.observation_space = self._practice.senses.space()
        self.action_space = self._practice.actions.space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options` changes named conditions for this episode."""
        super().reset(seed=seed)
        practice = self._practice
        conditions = changed(practice.config.order.conditions, options, "options")
        practice.begin(0, heat_seed(seed, self.np_random), conditions)
        return row_of(practice.observe(), 0), info_of(practice.report(), 0)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        rewards, terminated, truncated = self._practice.step(action)
        observation, info = row_of(self._practice.observe(), 0), info_of(self._practice.report(), 0)
        return observation, rewards.item(), terminated.item(), truncated.item(), info

    def render(self) -> Pixels | None:
        if self.render_mode is None:
            return None
        return self._practice.picture(0, self._practice.config.slots[0])

    def close(self) -> None:
        self._practice.close()
