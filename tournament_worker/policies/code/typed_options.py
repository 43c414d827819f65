"""Decimal commas in the options of a user's factory, in the process that runs it."""

import inspect
from collections.abc import Callable
from typing import Any

from tournament_worker.base.parsing.decimal_commas import (
    comma_advice,
    first_with_comma,
    with_points,
)

_FLOATS = (float, float | None, "float", "float | None")


def for_factory(factory: Callable[..., object], options: dict[str, Any]) -> dict[str, Any]:
    """`1,5` is 1.5 for a parameter that is a float, by its annotation or else by its default."""
    texts = [key for key, one in options.items() if isinstance(one, str) and first_with_comma(one)]
    parameters = inspect.signature(factory).parameters if texts else {}
    numbers = [key for key in texts if key in parameters and _is_float(parameters[key])]
    return options | {key: with_points(options[key]) for key in numbers}


def comma_hint(options: dict[str, Any]) -> str:
    """What to add to a fault that text in place of a number may have caused."""
    for key, value in options.items():
        if text := first_with_comma(value):
            return f". Its option {key[:40]} has the text {text!r}. {comma_advice(text)}"
    return ""


def _is_float(parameter: inspect.Parameter) -> bool:
    if parameter.annotation is parameter.empty:
        return isinstance(parameter.default, float)
    return parameter.annotation in _FLOATS
