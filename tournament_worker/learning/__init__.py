"""Practice under the tournament's own rules. Importing this registers the environments."""

from tournament_worker.base.errors import TournamentError

ENV_ID = "tournament_worker/Race-v0"


class MissingExtraError(TournamentError, ImportError):
    """The `learning` extra is not installed."""


try:
    import gymnasium
    import pettingzoo
except ModuleNotFoundError as error:
    raise MissingExtraError(
        f"{error.name} is not installed. Install the extra: pip install '.[learning]'"
    ) from error

gymnasium.register(
    ENV_ID, f"{__name__}.env:RaceEnv", vector_entry_point=f"{__name__}.vector:RaceVectorEnv"
)
pettingzoo.register("parallel", ENV_ID, f"{__name__}.parallel:RaceParallelEnv")
