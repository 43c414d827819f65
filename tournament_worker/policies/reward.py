"""A user's `reward_function.py`, run in a child process like a Python entrant."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from tournament_worker.base.arrays import Floats
from tournament_worker.base.cache import put_asset
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.policies.code.child import LOAD_TIMEOUT_S, Child, gather
from tournament_worker.policies.permission import require_permission
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES
from tournament_worker.policies.states import States
from tournament_worker.storage.locations import read_file

REWARD_LIMIT = 100_000
_FILE = "reward_function.py"
_MOST_CARS = 1024
"""In one request. Their rewards fit in an answer."""


class RewardError(TournamentError):
    """The reward function failed, or gave a value that DeepRacer would refuse."""


def resolve_reward(location: str, allow_code: bool) -> str:
    """Check that the file loads, and return its asset. As in DeepRacer, it is one file."""
    source = read_file(location, TEXT_LIMIT_BYTES)
    require_permission(allow_code, location)
    asset = put_asset({_FILE: source})
    with closing(Child(asset)) as child:
        has_function = child.call("load_reward", _FILE)
    if child.fault:
        reason = child.fault.reason.rstrip(".")
        raise InputError(f"{location} failed while loading: {reason}. Mend it.")
    if not has_function:
        raise InputError(f"{location} defines no reward_function(params). Add it.")
    return asset


class _Request(NamedTuple):
    states: States
    cars: Sequence[int]
    """One for each row of `states`."""
    timeout_s: float
    """For each car. To keep it so, a slow function answers for the first cars only."""


class RewardFunction:
    """One process, with a copy of the file for each car, since many functions keep state.

    The caller numbers the cars, and may do other work between `ask` and `collect`.
    """

    def __init__(self, asset: str, recorded: bool = True) -> None:
        """If its rewards are not `recorded`, the step at which it passes a limit may vary."""
        self._child, self._recorded = Child(asset), recorded
        self._child.ask("load_reward", _FILE)
        self._begun: set[int] = set()
        self._waypoints: Floats | None = None
        """Those that the process has been sent."""

    def restart(self, car: int) -> None:
        """Give the car a fresh copy from its next step on."""
        self._begun.discard(car)

    def ask(self, states: States, cars: Sequence[int], timeout_s: float) -> None:
        gather([self._child], LOAD_TIMEOUT_S)
        self._child.measures_answers = self._recorded
        self._request = _Request(states, cars, timeout_s)
        self._ask_from(0)

    def collect(self) -> list[float]:
        """A reward for each car."""
        rewards: list[float] = []
        while len(rewards) < len(self._request.cars):
            rewards += self._answer(len(self._request.cars) - len(rewards))
            self._begun.update(self._request.cars[: len(rewards)])
            self._ask_from(len(rewards))
        return rewards

    def score(self, states: States, cars: Sequence[int], timeout_s: float) -> list[float]:
        self.ask(states, cars, timeout_s)
        return self.collect()

    def close(self) -> None:
        self._child.close()

    def _ask_from(self, first: int) -> None:
        states, cars, timeout_s = self._request
        rows = slice(first, first + _MOST_CARS)
        if cars := cars[rows]:
            waypoints = None if states.waypoints is self._waypoints else states.waypoints.tolist()
            self._waypoints = states.waypoints
            arguments = (cars, set(cars) - self._begun, states.columns(rows), waypoints)
            self._child.ask("rewards", *arguments, timeout_s / 100, timeout_s=timeout_s)

    def _answer(self, most: int) -> list[float]:
        child = self._child
        gather([child], self._request.timeout_s)
        count = len(child.value) if isinstance(child.value, list) else 0
        rewards = child.numbers(min(max(count, 1), most)) or []
        if child.fault:
            raise RewardError(f"the reward function {child.fault.reason}")
        if abs(worst := max(rewards, key=abs)) > REWARD_LIMIT:
            raise RewardError(f"the reward function returned {worst:g}, beyond ±{REWARD_LIMIT}")
        return rewards
