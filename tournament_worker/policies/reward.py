"""A user's `reward_function.py`, run in a child process like a Python entrant."""

from collections.abc import Sequence
from contextlib import closing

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


class RewardFunction:
    """One process, with a copy of the file for each car, since many functions keep state.

    The caller numbers the cars.
    """

    def __init__(self, asset: str) -> None:
        self._child = Child(asset)
        self._child.ask("load_reward", _FILE)
        self._begun: set[int] = set()
        self._waypoints: Floats | None = None
        """Those that the process has been sent."""

    def restart(self, car: int) -> None:
        """Give the car a fresh copy from its next step on."""
        self._begun.discard(car)

    def score(self, states: States, cars: Sequence[int], timeout_s: float) -> list[float]:
        """A reward for each row of `states`, whose cars these are."""
        gather([self._child], LOAD_TIMEOUT_S)
        rewards: list[float] = []
        while len(rewards) < len(cars):
            rows = slice(len(rewards), len(rewards) + _MOST_CARS)
            rewards += self._some(states, rows, cars[rows], timeout_s)
        return rewards

    def close(self) -> None:
        self._child.close()

    def _some(
        self, states: States, rows: slice, cars: Sequence[int], timeout_s: float
    ) -> list[float]:
        """A slow function answers for the first cars only, so the time limit is for each car."""
        child, fresh = self._child, set(cars) - self._begun
        waypoints = None if states.waypoints is self._waypoints else states.waypoints.tolist()
        self._waypoints = states.waypoints
        request = (cars, fresh, states.columns(rows), waypoints, timeout_s / 100)
        child.call("rewards", *request, timeout_s=timeout_s)
        answered = len(child.value) if isinstance(child.value, list) else 0
        rewards = child.numbers(min(max(answered, 1), len(cars))) or []
        if child.fault:
            raise RewardError(f"the reward function {child.fault.reason}")
        self._begun.update(cars[:answered])
        if abs(worst := max(rewards, key=abs)) > REWARD_LIMIT:
            raise RewardError(f"the reward function returned {worst:g}, beyond ±{REWARD_LIMIT}")
        return rewards
