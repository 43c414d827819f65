"""Many races in one batch of the race loop, behind Gymnasium's vector interface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from tournament_worker.base.arrays import Bools, Floats, Pixels
from tournament_worker.base.errors import InputError
from tournament_worker.learning.config import changed, make_config
from tournament_worker.learning.env import RENDERING, rendering
from tournament_worker.learning.practice import Practice, heat_seed
from tournament_worker.learning.senses import Observation


class RaceVectorEnv(VectorEnv[Observation, Any, Any]):
    """Gives what a `SyncVectorEnv` of `RaceEnv` would, but `options` outlast autoresets."""

    metadata = RENDERING | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **arguments: Any) -> None:
        if num_envs < 1:
            raise InputError(f"num_envs is {num_envs}. Ask for at least one.")
        self.num_envs, self.render_mode = num_envs, render_mode
        config = make_config(**arguments)
        self.metadata = self.metadata | rendering(render_mode, config)
        self._practice = Practice(config, num_envs)
        self.single_observation_space = self._practice.senses.space()
        self.single_action_space = self._practice.actions.space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._streams = [np_random()[0] for _ in range(num_envs)]
        self._conditions = [self._practice.config.order.conditions] * num_envs
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """One seed counts up from race to race. `options` holds until a race's next `reset`."""
        options = dict(options or {})
        chosen = self._chosen(options.pop("reset_mask", None))
        conditions = changed(self._practice.config.order.conditions, options, "options")
        for arena, own_seed in enumerate(self._seeds(seed)):
            if chosen[arena]:
                self._conditions[arena], self._ended[arena] = conditions, False
                self._begin(arena, own_seed)
        self._practice.require_begun()
        return self._practice.observe(), self._infos()

    def step(self, actions: Any) -> tuple[Observation, Floats, Bools, Bools, dict[str, Any]]:
        rewards, terminated, truncated = self._practice.step(actions)
        for arena in np.flatnonzero(self._ended).tolist():
            self._begin(arena, None)
            rewards[arena], terminated[arena], truncated[arena] = 0.0, False, False
        self._ended = terminated | truncated
        return self._practice.observe(), rewards, terminated, truncated, self._infos()

    def render(self) -> tuple[Pixels, ...] | None:
        if self.render_mode is None:
            return None
        slot = self._practice.config.slots[0]
        return tuple(self._practice.picture(arena, slot) for arena in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._practice.close()

    def _chosen(self, reset_mask: object) -> Bools:
        chosen = np.ones(self.num_envs, bool) if reset_mask is None else np.asarray(reset_mask)
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise InputError(f"options: reset_mask must be {self.num_envs} booleans, one a race.")
        return chosen

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int):
            super().reset(seed=seed)
            return range(seed, seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"seed lists {len(seed)} seeds. Give {self.num_envs}, or one number.")
        return seed

    def _begin(self, arena: int, seed: int | None) -> None:
        if seed is not None:
            self._streams[arena] = np_random(seed)[0]
        self._practice.begin(arena, heat_seed(seed, self._streams[arena]), self._conditions[arena])

    def _infos(self) -> dict[str, Any]:
        report = self._practice.report()
        return report | {f"_{key}": np.ones(self.num_envs, bool) for key in report}
