"""Pydantic's validation errors, reworded for the person who wrote the input."""

import re
from collections.abc import Callable, Collection
from typing import TypeAlias

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tournament_worker.base.parsing.decimal_commas import comma_advice, first_with_comma
from tournament_worker.base.parsing.normaliser import KeyPath, Place
from tournament_worker.base.suggestions import closest, key_hint

Locate: TypeAlias = Callable[[KeyPath], tuple[Place, KeyPath]]
"""Splits an error's path into the deepest place that the input has, and the steps beyond it."""

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "string": "text",
    "tuple": "a list",
    "list": "a list",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
}


def describe_errors(
    error: ValidationError, source: str, locate: Locate, top_keys: Collection[str] = ()
) -> list[str]:
    """One line for each mistake. An unknown key at the top level is compared with `top_keys`."""
    found: dict[KeyPath, str] = {}
    for details in error.errors():
        place, rest = locate(details["loc"])
        if details["type"] == "too_short" and found and details["input"]:
            continue  # The list is short only because its faulty items were dropped.
        if not place.name and details["type"] not in ("missing", "value_error"):
            place = Place(rest, ".".join(map(str, rest)))  # The input gave it in a shorthand.
        where = place.within(source)
        if details["type"] == "missing" and rest:
            if isinstance(rest[-1], int):
                found[place.path] = f"{where} has too few items."
            else:
                found[(*place.path, rest[-1])] = f"{where} needs the key {rest[-1]}."
        elif details["type"] == "extra_forbidden":
            hint = key_hint(place.name, top_keys) if len(details["loc"]) == 1 else ""
            found[place.path] = f"{where} is an unknown key.{hint}"
        elif place.path not in found or details["type"] == "value_error":
            found[place.path] = where + _problem(details)
    # A union has an error for each alternative. The one that got furthest in is meant.
    outer = {path[:length] for path in found for length in range(len(path))}
    return [line for path, line in found.items() if path not in outer]


def _problem(details: ErrorDetails) -> str:
    kind, context, value = details["type"], details.get("ctx", {}), details["input"]
    if kind == "value_error":
        problem = str(context["error"]).rstrip(".")
        return f": {problem}" if problem.endswith("?") else f": {problem}."
    if kind in ("too_long", "string_too_long"):
        unit = "characters" if kind.startswith("string") else "items"
        return f" has more than the limit of {context['max_length']:,} {unit}."
    if kind in ("too_short", "string_too_short"):
        return " is empty." if not value else f" needs at least {context['min_length']} items."
    if kind == "literal_error":
        allowed = re.split(", | or ", context["expected"].replace("'", ""))
        meant = closest(str(value), allowed)
        hint = f" Did you mean {meant}?" if meant else ""
        return f" is {_shown(value)}; it must be one of {', '.join(allowed)}.{hint}"
    if not details["msg"].startswith("Input should"):
        return f": {details['msg']}."
    expected = _EXPECTED.get(kind.partition("_")[0])
    demand = f"must be {expected}" if expected else details["msg"].replace("Input should", "must")
    if kind == "float_parsing" and first_with_comma(value):
        demand += f". {comma_advice(value)}"
    return f" is {_shown(value)}; it {demand}."


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return "empty" if value is None else repr(value)[:80]
