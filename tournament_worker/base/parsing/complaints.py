"""Pydantic's findings, reworded for the person who wrote the file."""

import re
from collections.abc import Mapping

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tournament_worker.base.parsing.spelling import KeyPath, Place
from tournament_worker.base.suggestions import closest

MAX_COMPLAINTS = 10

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


def explain(error: ValidationError, source: str, places: Mapping[KeyPath, Place]) -> str:
    """One line for each mistake."""
    found: dict[KeyPath, str] = {}
    for details in error.errors():
        place, rest = _locate(details["loc"], places)
        if details["type"] == "too_short" and found and details["input"]:
            continue  # A list that is short only of the items already complained of.
        if not place.name and details["type"] not in ("missing", "value_error"):
            place = Place(rest, ".".join(map(str, rest)))  # Written in some other shorthand.
        if details["type"] == "missing" and rest:
            if isinstance(rest[-1], int):
                found[place.path] = f"{place.within(source)} has too few items."
            else:
                where = place.within(source)
                found[(*place.path, rest[-1])] = f"{where} needs the key {rest[-1]}."
        elif place.path not in found or details["type"] == "value_error":
            found[place.path] = place.within(source) + _problem(details)
    # A union complains once for each alternative. The one that got furthest in is meant.
    outer = {path[:length] for path in found for length in range(len(path))}
    lines = [line for path, line in found.items() if path not in outer]
    if len(lines) > MAX_COMPLAINTS:
        lines[MAX_COMPLAINTS:] = [f"... and {len(lines) - MAX_COMPLAINTS} more."]
    return "\n".join(lines)


def _locate(loc: KeyPath, places: Mapping[KeyPath, Place]) -> tuple[Place, KeyPath]:
    """The deepest place on the way that the file has, and the steps that go on from there."""
    place = Place()
    rest: KeyPath = ()
    for step in loc:
        inherited = loc[0] == "stages" and len(place.path) <= 2 and (step,) in places
        if (*place.path, step) in places:
            place, rest = places[(*place.path, step)], ()
        elif inherited:  # A stage takes what it lacks from the top level.
            place, rest = places[(step,)], ()
        else:
            rest += (step,)
    return place, rest


def _problem(details: ErrorDetails) -> str:
    kind, context, value = details["type"], details.get("ctx", {}), details["input"]
    if kind == "value_error":
        return f": {str(context['error']).rstrip('.')}."
    if kind in ("too_long", "string_too_long"):
        unit = "characters" if kind.startswith("string") else "items"
        return f" has more than the limit of {context['max_length']:,} {unit}."
    if kind in ("too_short", "string_too_short"):
        return " is empty." if not value else f" needs at least {context['min_length']} items."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        meant = closest(str(value), choices)
        hint = f" Did you mean {meant}?" if meant else ""
        return f" is {_shown(value)}; it must be one of {', '.join(choices)}.{hint}"
    expected = _EXPECTED.get(kind.partition("_")[0])
    demand = f"must be {expected}" if expected else details["msg"].replace("Input should", "must")
    return f" is {_shown(value)}; it {demand}."


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return "empty" if value is None else repr(value)[:80]
