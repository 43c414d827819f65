"""Several learners in one race, behind PettingZoo's parallel interface."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from pettingzoo import ParallelEnv

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.errors import InputError
from tournament_worker.learning.config import changed, make_config
from tournament_worker.learning.env import RENDERING, rendering
from tournament_worker.learning.practice import Practice, heat_seed, info_of
from tournament_worker.learning.senses import Observation, row_of

Observations: TypeAlias = dict[str, Observation]
Infos: TypeAlias = dict[str, dict[str, Any]]


class RaceParallelEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo ships no types.
    """Agents are named for their slots, `racecar_0` and so on, and leave as they finish."""

    metadata = RENDERING | {"name": "race_v0"}

    def __init__(self, learners: int = 2, render_mode: str | None = None, **arguments: Any) -> None:
        self.render_mode, config = render_mode, make_config(learners, **arguments)
        self.metadata = self.metadata | rendering(render_mode, config)
        self._practice = Practice(config)
        self.possible_agents = [f"racecar_{slot}" for slot in self._practice.config.slots]
        self.agents: list[str] = []
        self._rows = {agent: row for row, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: self._practice.senses.space() for agent in self._rows}
        self.action_spaces = {agent: self._practice.actions.space() for agent in self._rows}
        self._random = np_random()[0]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        # PettingZoo's own API test passes this key. Any other that is unknown is a mistake.
        named = {key: value for key, value in (options or {}).items() if key != "options"}
        conditions = changed(self._practice.config.order.conditions, named, "options")
        if seed is not None:
            self._random = np_random(seed)[0]
        self._practice.begin(0, heat_seed(seed, self._random), conditions)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise InputError(f"actions has none for {missing[0]}. Give one for each of agents.")
        idle = np.zeros(self.action_spaces[self.possible_agents[0]].shape or ())
        outcome = self._practice.step(
            [actions[agent] if agent in self.agents else idle for agent in self._rows]
        )
        rewards, terminated, truncated = (self._by_agent(part.tolist()) for part in outcome)
        observations, infos = self._observations(), self._infos()
        self.agents = [
            agent for agent in self.agents if not (terminated[agent] or truncated[agent])
        ]
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Pixels | None:
        """The chase view of the first learner that is still racing."""
        if self.render_mode is None:
            return None
        row = self._rows[self.agents[0]] if self.agents else 0
        return self._practice.picture(0, self._practice.config.slots[row])

    def close(self) -> None:
        self._practice.close()

    def _by_agent(self, rows: list[Any]) -> dict[str, Any]:
        return {agent: rows[self._rows[agent]] for agent in self.agents}

    def _observations(self) -> Observations:
        seen = self._practice.observe()
        return {agent: row_of(seen, self._rows[agent]) for agent in self.agents}

    def _infos(self) -> Infos:
        report = self._practice.report()
        return {agent: info_of(report, self._rows[agent]) for agent in self.agents}
