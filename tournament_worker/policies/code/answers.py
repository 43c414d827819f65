"""Checks what a user's code returned, in the process that ran it."""

import math
from typing import Any

import numpy as np

_TEXT = (str, bytes, bytearray, memoryview)
_SHOWN = 4


class BreachError(Exception):
    """The user's code ran, but did not keep to the interface."""


def numbers_in(answer: Any, count: int, wanted: str) -> list[float]:
    plain = answer.tolist() if hasattr(answer, "tolist") else answer
    try:  # NumPy would take the bytes of a `bytearray` for numbers.
        array = np.asarray(None if isinstance(answer, _TEXT) else plain)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "fiub":
        raise BreachError(f"returned {_described(plain)} instead of {wanted}")
    if array.size != count:
        size = f" of {array.size} numbers" if array.ndim else ""
        raise BreachError(f"returned {type(answer).__name__}{size} instead of {wanted}")
    numbers = [float(value) for value in array.flat]
    if not all(map(math.isfinite, numbers)):
        raise BreachError(f"returned a number that is not finite: {', '.join(map(str, numbers))}")
    return numbers


def _described(value: object, depth: int = 0) -> str:
    """Never by an object's own `repr`, whose address would differ from run to run."""
    if isinstance(value, str):
        return f"the text {str.__str__(value)[:20]!r}"
    if isinstance(value, list | tuple) and depth < 2:
        items = [_described(item, depth + 1) for item in value[:_SHOWN]]
        shown = ", ".join(items + ["..."] * (len(value) > _SHOWN))
        return f"[{shown}]" if isinstance(value, list) else f"({shown})"
    return "None" if value is None else type(value).__name__
