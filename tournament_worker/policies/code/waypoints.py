"""Sends a track's waypoints to an entrant's process once, since they can outweigh all else."""

from collections.abc import Callable
from typing import Any

_MUTATORS = (
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
    *("__delitem__", "__iadd__", "__imul__", "__setitem__"),
)


class _Watched(list[tuple[float, float]]):
    """A list that knows whether it has been changed."""

    is_changed = False


def _noting(name: str) -> Callable[..., Any]:
    def mutate(self: _Watched, *arguments: Any, **options: Any) -> Any:
        self.is_changed = True
        return getattr(list, name)(self, *arguments, **options)

    return mutate


for _name in _MUTATORS:
    setattr(_Watched, _name, _noting(_name))


class KeptWaypoints:
    """Each step sees them whole, even after code that reverses the list in place."""

    def __init__(self) -> None:
        self._points: list[tuple[float, float]] = []
        self._given = _Watched()

    def complete(self, params: dict[str, Any]) -> dict[str, Any]:
        if "waypoints" in params or self._given.is_changed:
            self._points = params.get("waypoints", self._points)
            self._given = _Watched(self._points)
        params["waypoints"] = self._given
        return params
