"""Checks what a user's code returned, in the process that ran it."""

import math
from typing import Any

import numpy as np


class BreachError(Exception):
    """The user's code ran, but did not keep to the interface."""


def numbers_in(answer: Any, count: int, wanted: str) -> list[float]:
    try:
        array = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "fiub" or array.size != count:
        size = f" of {array.size} numbers" if array.dtype.kind in "fiub" and array.ndim else ""
        raise BreachError(f"returned {type(answer).__name__}{size} instead of {wanted}")
    numbers = [float(value) for value in array.flat]
    if not all(map(math.isfinite, numbers)):
        raise BreachError(f"returned a number that is not finite: {', '.join(map(str, numbers))}")
    return numbers
