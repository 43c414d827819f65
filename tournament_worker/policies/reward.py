"""A user's `reward_function.py`, run in a child process like a Python entrant."""

from tournament_worker.base.cache import put_asset
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.policies.code.child import LOAD_TIMEOUT_S, Child, gather
from tournament_worker.policies.code.kind import functions_in
from tournament_worker.policies.permission import require_permission
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES
from tournament_worker.policies.states import States
from tournament_worker.storage.locations import read_file

REWARD_LIMIT = 100_000
_FILE = "reward_function.py"


class RewardError(TournamentError):
    """The reward function failed, or gave a value that DeepRacer would refuse."""


def resolve_reward(location: str, allow_code: bool) -> str:
    """Check that the file loads, and return its asset. As in DeepRacer, it is one file."""
    source = read_file(location, TEXT_LIMIT_BYTES)
    require_permission(allow_code, location)
    asset = put_asset({_FILE: source})
    if "reward_function" not in functions_in(asset, _FILE, location):
        raise InputError(f"{location} defines no reward_function(params). Add it.")
    return asset


class RewardFunction:
    """A reward function for one car in one heat, since many keep state between steps."""

    def __init__(self, asset: str) -> None:
        self._child = Child(asset)
        self._child.ask("load", _FILE, 0)

    def restart(self) -> None:
        """Load the file afresh, which is much quicker than a new process."""
        gather([self._child], LOAD_TIMEOUT_S)
        self._child.ask("load", _FILE, 0)

    def score(self, states: States, row: int, timeout_s: float) -> float:
        gather([self._child], LOAD_TIMEOUT_S)
        self._child.call("reward", self._child.params(states, row), timeout_s=timeout_s)
        [reward] = self._child.numbers(1) or [0.0]
        if self._child.fault:
            raise RewardError(f"the reward function {self._child.fault.reason}")
        if abs(reward) > REWARD_LIMIT:
            raise RewardError(f"the reward function returned {reward:g}, beyond ±{REWARD_LIMIT}")
        return reward

    def close(self) -> None:
        self._child.close()
