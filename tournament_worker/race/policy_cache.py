"""The policies that a process has loaded."""

from collections.abc import Iterable
from dataclasses import dataclass

from tournament_worker.base.cache import asset_bytes
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.protocol import Policy
from tournament_worker.vehicles.vehicle import Vehicle

MOST_MODEL_BYTES = 600_000_000
"""Of the models that a worker holds in memory: 25 of DeepRacer's default network."""
_FEWEST_SPARES, _MOST_SPARES = 2, 32
_LOADED_FROM = {"kind", "asset", "options", "sensors", "device"}
"""The fields that a policy is made from. Entrants that hand in the same model share one."""


def model_bytes(assets: Iterable[str | None]) -> int:
    return sum(map(asset_bytes, filter(None, assets)))


@dataclass
class _Loaded:
    policy: Policy
    asset: str | None
    users: int = 0


class PolicyCache:
    """Loads policies, and keeps those not in use while they fit, in case they race again soon."""

    def __init__(self) -> None:
        self._loaded: dict[str, _Loaded] = {}
        """The most recently taken come last."""
        self.isolates = False
        """Whether to run every network in a child process, to find one that crashes this one."""

    def take(self, entrant: Entrant, vehicle: Vehicle) -> Policy:
        key = entrant.model_dump_json(include=_LOADED_FROM) + vehicle.model_dump_json()
        if not (loaded := self._loaded.pop(key, None)):
            self._make_room(model_bytes([entrant.asset]))
            loaded = _Loaded(load_policy(entrant, vehicle), entrant.asset)
        self._loaded[key] = loaded
        if self.isolates:
            loaded.policy.isolate()
        loaded.users += 1
        return loaded.policy

    def give_back(self, policy: Policy) -> None:
        next(loaded for loaded in self._loaded.values() if loaded.policy is policy).users -= 1

    def close(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].policy.close()

    def _make_room(self, size: int) -> None:
        size += model_bytes(loaded.asset for loaded in self._loaded.values())
        spares = [key for key, loaded in self._loaded.items() if not loaded.users]
        while len(spares) > (_FEWEST_SPARES if size > MOST_MODEL_BYTES else _MOST_SPARES):
            oldest = self._loaded.pop(spares.pop(0))
            size -= model_bytes([oldest.asset])
            oldest.policy.close()
