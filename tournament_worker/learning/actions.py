"""A model's action space as a Gymnasium space, decoded as a raced network's output is."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.controls import decode
from tournament_worker.policies.network.description import Description
from tournament_worker.policies.protocol import Actions

_OUTPUT = "action"


class ActionSpace:
    """An index into a list of actions, or steering and speed from -1 to 1 across their ranges."""

    def __init__(self, metadata: Metadata) -> None:
        listed = metadata.action_space
        self._choices = len(listed) if isinstance(listed, list) else 0
        rule = {"rule": "index" if self._choices else "clip"}
        steering, speed = (part.model_copy(update=rule) for part in metadata.controls(_OUTPUT))
        self._description = Description(feeds={}, steering=steering, speed=speed)

    def space(self) -> spaces.Space[Any]:
        if self._choices:
            return spaces.Discrete(self._choices)
        return spaces.Box(-1.0, 1.0, (2,), np.float32)

    def decode(self, actions: ArrayLike, count: int) -> Actions:
        try:
            values = np.asarray(actions, np.float64).reshape(count, 1 if self._choices else 2)
        except (TypeError, ValueError) as error:
            raise self._refusal(actions) from error
        decoded = decode(self._description, {_OUTPUT: values}, count)
        if decoded.faults:
            raise self._refusal(values[min(decoded.faults)].tolist())
        return decoded

    def _refusal(self, action: object) -> InputError:
        return InputError(
            f"action: {action!r:.80} does not fit. Give each car one of {self.space()}."
        )
