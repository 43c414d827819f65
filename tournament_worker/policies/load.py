"""From a resolved entrant to its policy. Each kind pays only for its own imports."""

from typing import Any

import numpy as np

from tournament_worker.base.arrays import Ints
from tournament_worker.base.errors import InputError
from tournament_worker.policies.baselines import Random, Straight
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.protocol import Actions, Fault, Observations, Policy


def load_policy(entrant: Entrant) -> Policy:
    options: dict[str, Any] = entrant.options
    if entrant.unloadable is not None:
        return _Absent(Fault(entrant.unloadable))
    match entrant.kind, entrant.asset:
        case "straight", _:
            return Straight(**options)
        case "random", _:
            return Random(**options)
        case "centerline", _:
            from tournament_worker.policies.centerline import Centerline

            return Centerline(**options)
        case "ros", _:
            raise InputError(f"{entrant.name} is a ROS node, which needs --engine ros.")
        case "python", str(asset):
            from tournament_worker.policies.code.policy import CodePolicy

            return CodePolicy(entrant, asset)
        case _, str(asset):
            from tournament_worker.policies.network.policy import NetworkPolicy

            return NetworkPolicy(asset, entrant.device)
    raise InputError(
        f"{entrant.name} is of the unknown kind {entrant.kind!r}. Upgrade the package."
    )


class _Absent:
    """Forfeits at the first step."""

    def __init__(self, fault: Fault) -> None:
        self._fault = fault

    def begin(self, seat: int, seed: int) -> None:
        pass

    def act(self, seats: Ints, observations: Observations, timeout_s: float) -> Actions:
        faults = dict.fromkeys(range(len(seats)), self._fault)
        return Actions(np.zeros((len(seats), 2)), faults=faults)

    def end(self, seat: int) -> None:
        pass

    def close(self) -> None:
        pass
