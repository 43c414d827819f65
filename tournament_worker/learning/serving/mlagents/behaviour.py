"""What the trainer is told about the agents, and what it may answer."""

from collections.abc import Sequence

import cv2
import numpy as np

from tournament_worker.base.arrays import Floats, Pixels, Table
from tournament_worker.base.errors import InputError
from tournament_worker.learning.serving.mlagents.agents import AgentStep
from tournament_worker.learning.serving.mlagents.messages import PNG, Message
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.stamp import stamp_of

_PLAIN, _SHIFTABLE = 1, 2
"""Kinds of axis. A trainer convolves along the second kind."""


class Behaviour:
    """One policy's agents. Each team appears to the trainer under a name of its own."""

    def __init__(self, name: str, metadata: Metadata, teams: int) -> None:
        self._teams = [f"{name}?team={team}" for team in range(teams)]
        listed = metadata.action_space
        self._choices = len(listed) if isinstance(listed, list) else 0
        self._stamp = [
            _observation(f"STAMP_{number}", np.zeros(part.shape))
            for number, part in enumerate(stamp_of(metadata), 1)
        ]

    def specs(self) -> list[Message]:
        choices = self._choices
        actions = {"branches": 1, "branch_sizes": [choices]} if choices else {"continuous": 2}
        return [{"name": name, "is_training": True, "actions": actions} for name in self._teams]

    def report(self, steps: Sequence[AgentStep]) -> Message:
        teams = [
            {"behaviour": name, "steps": {"each": [self._step(s) for s in steps if s.team == team]}}
            for team, name in enumerate(self._teams)
        ]
        return {"teams": teams}

    def actions(self, order: Message, asked: Sequence[AgentStep]) -> dict[int, Floats]:
        """By agent. The trainer answers each team's decision steps in the order of the report."""
        given = {team.behaviour: team.actions.each for team in order.teams}
        if unknown := given.keys() - set(self._teams):
            raise InputError(
                f"the trainer sent actions for {min(unknown)!r:.80}, but the behaviour is "
                f"{' and '.join(self._teams)}."
            )
        actions: dict[int, Floats] = {}
        for team, name in enumerate(self._teams):
            agents = [step.agent for step in asked if step.team == team and not step.done]
            if len(answers := given.get(name, ())) != len(agents):
                raise InputError(
                    f"the trainer sent {len(answers)} actions for {name}, whose decision steps "
                    f"number {len(agents)}. Send one for each."
                )
            actions |= {one: self._action(one, a) for one, a in zip(agents, answers, strict=True)}
        return actions

    def _step(self, step: AgentStep) -> Message:
        seen = [_observation(name, values) for name, values in step.observations.items()]
        keys = ("agent", "group", "reward", "done", "interrupted")
        return {key: getattr(step, key) for key in keys} | {"observations": seen + self._stamp}

    def _action(self, agent: int, action: Message) -> Floats:
        numbers, picks = action.continuous[:], action.discrete[:]
        if self._choices and not numbers and len(picks) == 1 and 0 <= picks[0] < self._choices:
            return np.array(picks, float)
        if not self._choices and not picks and len(numbers) == 2 and np.isfinite(numbers).all():
            return np.array(numbers)
        wanted = f"one discrete action from 0 to {self._choices - 1}"
        raise InputError(
            f"the trainer's action for agent {agent} is continuous {numbers!r:.80} and discrete "
            f"{picks!r:.80}. Send {wanted if self._choices else 'two finite continuous actions'}."
        )


def _observation(name: str, values: Table) -> Message:
    named = {"name": name, "shape": values.shape}
    if values.ndim == 1:
        return named | {"axis_kinds": [_PLAIN], "numbers": {"each": values.tolist()}}
    return named | {"axis_kinds": [_PLAIN, _SHIFTABLE, _SHIFTABLE]} | _pictures(values)


def _pictures(planes: Pixels) -> Message:
    """The client reads only colour files. The map tells it to drop the planes that fill one up."""
    spare = -len(planes) % 3
    triples = np.pad(planes, ((0, spare), (0, 0), (0, 0))).reshape(-1, 3, *planes.shape[1:])
    files = (cv2.imencode(".png", cv2.merge(list(rgb[::-1])))[1].tobytes() for rgb in triples)
    channel_map = [*range(len(planes)), *[-1] * spare]
    return {"compression": PNG, "pictures": b"".join(files), "channel_map": channel_map}
