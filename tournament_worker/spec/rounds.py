"""Lays the keys of a league's round, from `season.rounds`, over the rest of its file."""

from typing import Any

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import Scalar
from tournament_worker.base.suggestions import fold
from tournament_worker.spec.stages import CARS_PER_HEAT, FORMATS_BY_KEY

MAX_ROUNDS = 200
_MERGED = ("race", "conditions", "palette")
"""Of these sections, a round replaces only the keys that it names."""


def round_trees(tree: dict[str, Any], source: str, wanted: str | None) -> dict[str, dict[str, Any]]:
    """The file for each listed round, by its name in lower case.

    Only that of the `wanted` round is whole. The others hold enough to check their own keys.
    """
    rounds = _section(_section(tree, "season"), "rounds")
    if len(rounds) > MAX_ROUNDS:
        raise InputError(f"{source}: season.rounds is past the limit of {MAX_ROUNDS} rounds.")
    trees = {}
    for name, own in rounds.items():
        where = f"{source}, line {name.line}: season.rounds.{name:.60}"
        if name.casefold() in trees:
            raise InputError(f"{where} is there twice. Keep one.")
        if isinstance(own, Scalar) and own.is_null:
            own = {}
        if not isinstance(own, dict):
            raise InputError(f"{where} must hold the keys that it replaces, as in `track: kidney`.")
        if fixed := {"season", "name"} & set(map(fold, own)):
            raise InputError(f"{where} cannot change {min(fixed)}, which is the whole league's.")
        is_wanted = wanted is not None and name.casefold() == wanted.casefold()
        trees[name.casefold()] = _laid_over(tree if is_wanted else _outline(tree, own), own)
    return trees


def _outline(tree: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Without the long lists, which would else be checked once for each round."""
    kept = {key: value for key, value in tree.items() if fold(key) != "season"}
    if {"entrants", "deepracer"} & set(map(fold, own)):  # One names the other.
        return kept
    return _replacing(kept, {"entrants": Scalar("builtin:centerline"), "deepracer": Scalar("")})


def _laid_over(tree: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = {
        key: _replacing(_section(tree, fold(key)), value)
        for key, value in own.items()
        if fold(key) in _MERGED and isinstance(value, dict)
    }
    dropped = _of_another_format({fold(key): value for key, value in own.items()})
    return _replacing({k: v for k, v in tree.items() if fold(k) not in dropped}, own | merged)


def _of_another_format(own: dict[str, Any]) -> set[str]:
    """A round with a format of its own leaves behind the file's keys that would not suit it."""
    if "stages" in own:
        kinds = set(map(fold, CARS_PER_HEAT))
    elif isinstance(own.get("format"), Scalar):
        kinds = {fold(own["format"])}
    else:
        return set()
    unsuited = (k for k, formats in FORMATS_BY_KEY.items() if not kinds <= set(map(fold, formats)))
    return {"format", "stages", *map(fold, unsuited)}


def _replacing(section: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    replaced = set(map(fold, own))
    return {key: value for key, value in section.items() if fold(key) not in replaced} | own


def _section(tree: dict[str, Any], name: str) -> dict[Any, Any]:
    return next((v for key, v in tree.items() if fold(key) == name and isinstance(v, dict)), {})
