"""The learners of a batch of races, as ML-Agents' agents: each asks for decisions until it ends."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.learning.config import EnvConfig
from tournament_worker.learning.practice import Practice
from tournament_worker.race.heat import Heat
from tournament_worker.spec.conditions import Conditions


class Start(NamedTuple):
    """How an episode begins."""

    seed: int
    conditions: Conditions
    turn: int
    """How far the agents are moved round their grid slots."""


class AgentStep(NamedTuple):
    agent: int
    team: int
    group: int
    """Shared by team mates in one race. 0 means that it has none."""
    observations: dict[str, Table]
    reward: float = 0.0
    done: bool = False
    interrupted: bool = False


class Agents:
    """An agent keeps its id, its team and its race. A race restarts when all of its agents end."""

    def __init__(self, config: EnvConfig, races: range, teams: int) -> None:
        """`races` numbers these races among all those that are served."""
        self._practice, self._races, self._teams = Practice(config, len(races)), races, teams
        self._learners = len(config.slots)
        self._rows = np.arange(len(races) * self._learners).reshape(len(races), -1)
        self._ids = np.zeros(self._rows.size, np.int64)
        self._driving = np.zeros(self._rows.size, bool)
        self._endings: dict[int, AgentStep] = {}
        """By row, until they are reported."""
        self._idle = np.zeros(self._practice.actions.space().shape or 1)

    def reset(self, start: Callable[[int], Start]) -> list[AgentStep]:
        self._endings.clear()
        return self._begin(np.arange(len(self._races)), start)

    def step(self, actions: Mapping[int, Floats], start: Callable[[int], Start]) -> list[AgentStep]:
        """A race restarts one step after its end.

        ML-Agents' PettingZoo wrappers overlook an agent's last step if its next comes with it.
        """
        over = self._over()
        return (self._drive(actions) if self._driving.any() else []) + self._begin(over, start)

    def close(self) -> None:
        self._practice.close()

    def _over(self) -> Ints:
        return np.flatnonzero(~self._driving[self._rows].any(axis=1))

    def _drive(self, actions: Mapping[int, Floats]) -> list[AgentStep]:
        outcome = self._practice.step([actions.get(one, self._idle) for one in self._ids.tolist()])
        steps, rows = [], np.flatnonzero(self._driving)
        for row, step in zip(rows.tolist(), self._observe(rows), strict=True):
            step = step._replace(reward=outcome.rewards.item(row))
            if outcome.terminated[row] or outcome.truncated[row]:
                self._driving[row] = False
                self._endings[row] = step._replace(
                    done=True, interrupted=outcome.truncated.item(row)
                )
            else:
                steps.append(step)
        if self._teams == 1:
            return steps + [self._endings.pop(row) for row in list(self._endings)]
        ended = np.intersect1d(self._over(), rows // self._learners)
        return steps + [step for arena in ended.tolist() for step in self._results(arena)]

    def _begin(self, arenas: Ints, start: Callable[[int], Start]) -> list[AgentStep]:
        for arena in arenas.tolist():
            race, rows = self._races[arena], self._rows[arena]
            seed, conditions, turn = start(race)
            self._practice.begin(arena, seed, conditions)
            self._ids[rows] = race * self._learners + np.roll(np.arange(self._learners), turn)
            self._driving[rows] = True
        return self._observe(self._rows[arenas].ravel()) if len(arenas) else []

    def _observe(self, rows: Ints) -> list[AgentStep]:
        seen, steps = self._practice.observe_by_source(rows), []
        for index, agent in enumerate(self._ids[rows].tolist()):
            team, race = agent % self._teams, agent // self._learners
            group = race * self._teams + team + 1 if 1 < self._teams < self._learners else 0
            steps.append(AgentStep(agent, team, group, {k: v[index] for k, v in seen.items()}))
        return steps

    def _results(self, arena: int) -> list[AgentStep]:
        """The last steps of a race between teams. Its best car's position decides for each team.

        The trainer reads the result from the sign of the last reward, and rates no episode that
        was interrupted. So a car that retires waits for the result, and the time limit decides.
        """
        config = self._practice.config
        heat = Heat(config.order)
        heat.add(self._practice.batch.result(arena))
        cars = heat.finish().record.cars
        endings = [self._endings.pop(row) for row in self._rows[arena].tolist()]
        places = [
            (s.team, cars[slot].position) for s, slot in zip(endings, config.slots, strict=True)
        ]
        best = min(place for _, place in places)
        winners = {team for team, place in places if place == best}
        prize = 1.0 if len(winners) == 1 else 0.0
        return [
            step._replace(reward=prize if step.team in winners else -1.0, interrupted=False)
            for step in endings
        ]
