"""Several batches of races as one Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tournament_worker.base.arrays import Table
from tournament_worker.base.seeds import generator
from tournament_worker.learning.practice import Practice, heat_seed
from tournament_worker.learning.rewards import is_incident


class Batches(VecEnv):
    """The races to train on. An episode ends at its first incident: waiting teaches nothing."""

    def __init__(self, practices: Sequence[Practice], seed: int) -> None:
        self.render_mode = None
        self.steps = 0
        """Taken so far, by all cars together."""
        self._practices = practices
        self._starts = np.cumsum([0, *(practice.batch.size for practice in practices)]).tolist()
        self._random = generator(seed, "episodes")
        self._actions: Table = np.zeros(0)
        super().__init__(
            self._starts[-1], practices[0].senses.space(), practices[0].actions.space()
        )

    def reset(self) -> Table:
        for practice in self._practices:
            for arena in range(practice.batch.size):
                practice.begin(arena, heat_seed(None, self._random))
        return np.concatenate([np.asarray(practice.observe()) for practice in self._practices])

    def step_async(self, actions: Table) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        self.steps += self.num_envs
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        parts = [
            self._step(practice, self._actions[start:end], infos[start:end])
            for practice, start, end in zip(
                self._practices, self._starts, self._starts[1:], strict=False
            )
        ]
        seen, rewards, ended = (np.concatenate(column) for column in zip(*parts, strict=True))
        return seen, rewards, ended, infos

    def close(self) -> None:
        for practice in self._practices:
            practice.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError("the races of a batch are not separate objects")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        raise NotImplementedError("the races of a batch are not separate objects")

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _step(
        self, practice: Practice, actions: Table, infos: list[dict[str, Any]]
    ) -> tuple[Table, Table, Table]:
        rewards, terminated, truncated = practice.step(actions)
        ended = terminated | truncated | is_incident(practice.rows)
        seen = np.asarray(practice.observe())
        if ended.any():
            arenas = np.flatnonzero(ended)
            for arena in arenas.tolist():
                infos[arena]["terminal_observation"] = seen[arena].copy()
                infos[arena]["TimeLimit.truncated"] = bool(truncated[arena])
                practice.begin(arena, heat_seed(None, self._random))
            seen[arenas] = practice.observe(arenas)
        return seen, rewards, ended
