"""Gym's and Gymnasium's spaces, from the text that Stable-Baselines3 saves beside their pickles."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

_ENTRY = re.compile(r"""['"]([^'"]{1,200})['"][:,] (\w+)\(""")
_BOX = re.compile(r"([^,]+), ([^,]+), \(([\d, ]*)\), (\w+)\)")
_NUMBER = re.compile(r"-?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?)")
_TEXT_LIMIT = 2**20


class UnreadSpaceError(ValueError):
    """It names a kind of space that no car has."""


class Box(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    low: tuple[float, ...]
    """As printed: one number may stand for all, and of a long array only the ends are known."""
    high: tuple[float, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def bounds(self) -> tuple[float, float]:
        return min(self.low), max(self.high)

    @property
    def is_image(self) -> bool:
        """Stable-Baselines3 divides such a space by 255."""
        is_bytes = self.dtype == "uint8" and ({*self.low}, {*self.high}) == ({0}, {255})
        return len(self.shape) == 3 and is_bytes

    def __str__(self) -> str:
        return f"{self.shape} from {self.bounds[0]:g} to {self.bounds[1]:g}"


class Choices(NamedTuple):
    """`Discrete`, or with `is_multiple` the branches of `MultiDiscrete`."""

    sizes: tuple[int, ...]
    is_multiple: bool


Observations: TypeAlias = Mapping[str | None, Box]
"""A `Dict`'s boxes by key and in its order. A lone box has the key None."""


def read_observations(saved: Mapping[str, Any]) -> Observations:
    if _kind(saved) != "Dict":
        return {None: _box(saved)}
    text, boxes = saved["spaces"][:_TEXT_LIMIT], dict[str | None, Box]()
    for entry in _ENTRY.finditer(text):
        if not (box := entry[2] == "Box" and _BOX.match(text, entry.end())):
            raise UnreadSpaceError(entry[2])
        boxes[entry[1]] = _checked(_sizes(box[3]), box[4], box[1], box[2])
    if not boxes:
        raise ValueError("it observes nothing")
    return boxes


def read_actions(saved: Mapping[str, Any]) -> Box | Choices:
    if (kind := _kind(saved)) in ("Discrete", "MultiDiscrete"):
        sizes = _sizes(str(saved["n" if kind == "Discrete" else "nvec"]))
        return Choices(sizes, kind == "MultiDiscrete")
    box = _box(saved)
    is_bounded = np.isfinite([box.low, box.high]).all() and np.less(box.low, box.high).all()
    if len(box.low) != box.size or not is_bounded:
        raise UnreadSpaceError(f"Box {box}")
    return box


def _kind(saved: Mapping[str, Any]) -> str:
    return str(saved[":type:"]).removesuffix("'>").rpartition(".")[2]


def _box(saved: Mapping[str, Any]) -> Box:
    if _kind(saved) != "Box":
        raise UnreadSpaceError(_kind(saved))
    shape = saved.get("_shape") or saved["shape"]  # Gym renamed it in its version 0.20.
    return _checked(tuple(map(int, shape)), str(saved["dtype"]), saved["low"], saved["high"])


def _checked(shape: tuple[int, ...], dtype: str, low: str, high: str) -> Box:
    lows, highs = (tuple(map(float, _NUMBER.findall(text[:_TEXT_LIMIT]))) for text in (low, high))
    if not lows or not highs or min(shape) < 1:
        raise ValueError("a space is empty")
    return Box(shape, dtype, lows, highs)


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\b\d{1,9}\b", text)))
