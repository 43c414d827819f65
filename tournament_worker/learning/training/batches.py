"""Several batches of races as one Stable-Baselines3 `VecEnv`."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tournament_worker.base.arrays import Table
from tournament_worker.base.seeds import generator
from tournament_worker.learning.practice import Practice, heat_seed
from tournament_worker.learning.rewards import is_incident
from tournament_worker.learning.senses import Observation, row_of


class Batches(VecEnv):
    """The races to train on. An episode ends at its first incident: waiting teaches nothing."""

    def __init__(self, practices: Sequence[Practice], seed: int) -> None:
        self.render_mode = None
        self.steps = 0
        """Taken so far, by all cars together."""
        self.on_step: Callable[[int], None] = lambda steps: None
        self._practices = practices
        self._starts = np.cumsum([0, *(practice.batch.size for practice in practices)]).tolist()
        self._random = generator(seed, "episodes")
        self._actions: Table = np.zeros(0)
        super().__init__(
            self._starts[-1], practices[0].senses.space(), practices[0].actions.space()
        )

    def reset(self) -> Observation:
        for practice in self._practices:
            for arena in range(practice.batch.size):
                practice.begin(arena, heat_seed(None, self._random))
        return _joined([practice.observe() for practice in self._practices])

    def step_async(self, actions: Table) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        self.steps += self.num_envs
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        batches = list(zip(self._practices, self._starts, self._starts[1:], strict=False))
        for practice, start, end in batches:  # All first, so that reward functions work meanwhile.
            practice.advance(self._actions[start:end])
        parts = [self._finish(practice, infos[start:end]) for practice, start, end in batches]
        seen, rewards, ended = zip(*parts, strict=True)
        self.on_step(self.steps)
        return _joined(seen), np.concatenate(rewards), np.concatenate(ended), infos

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

    def _finish(
        self, practice: Practice, infos: list[dict[str, Any]]
    ) -> tuple[Observation, Table, Table]:
        seen = practice.observe()
        rewards, terminated, truncated = practice.outcome()
        ended = terminated | truncated | is_incident(practice.rows)
        if ended.any():
            arenas = np.flatnonzero(ended)
            for arena in arenas.tolist():
                infos[arena]["terminal_observation"] = copy.deepcopy(row_of(seen, arena))
                infos[arena]["TimeLimit.truncated"] = bool(truncated[arena])
                practice.begin(arena, heat_seed(None, self._random))
            for rows, fresh in zip(_arrays(seen), _arrays(practice.observe(arenas)), strict=True):
                rows[arenas] = fresh
        return seen, rewards, ended


def _arrays(observation: Observation) -> list[Table]:
    return list(observation.values()) if isinstance(observation, dict) else [observation]


def _joined(batches: Sequence[Observation]) -> Observation:
    columns = [np.concatenate(column) for column in zip(*map(_arrays, batches), strict=True)]
    return dict(zip(batches[0], columns, strict=True)) if len(columns) > 1 else columns[0]
