"""The keys of a tournament file that name a file or a folder."""

from typing import Any

from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.typed_paths import typed_path

_RACE: dict[str, Any] = {"car": {}, "reward_function": {}}
_PATHS: dict[str, Any] = {
    "track": {},
    "track_dir": {},
    "race": _RACE,
    "stages": {"track": {}, "race": _RACE},
    "entrants": {"model": {}},
    "season": {"roster": {}},
    "deepracer": {"report": {}, "outputs": {"simtrace": {}, "metrics": {}, "video": {}}},
}
"""A tree of keys, whose leaves hold a path or a list of them."""


def with_typed_paths(tournament: Tournament, base: str) -> Tournament:
    """Respell its paths once, since seeds and default names come from their spelling."""

    def respelt(part: Any, keys: dict[str, Any]) -> Any:
        if isinstance(part, str):
            return typed_path(part, base)
        if isinstance(part, tuple):
            return tuple(respelt(item, keys) for item in part)
        if part is None:
            return None
        values = dict(part)
        found = {key: respelt(values[key], keys[key]) for key in keys if key in values}
        changed = {key: value for key, value in found.items() if value != values[key]}
        return part | changed if isinstance(part, dict) else part.model_copy(update=changed)

    result: Tournament = respelt(tournament, _PATHS)
    return result
