"""Makes the messages that `rosbags` writes, for the builders in `outputs.ros`."""

import functools
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from tournament_worker.outputs.ros.making import Message

TYPES = get_typestore(Stores.ROS2_JAZZY)
_STATED_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}
"""`rosbags` keeps no defaults. Every other field in a bag starts at zero, or empty."""


def make(kind: str, /, **fields: Any) -> Message:
    name = _full_name(kind)
    values = _defaults(name) | fields
    for field, dtype in _arrays(name):
        values[field] = np.asarray(values[field], dtype)
    return TYPES.types[name](**values)


@functools.cache
def _full_name(kind: str) -> str:
    package, *_, name = kind.split("/")
    return f"{package}/msg/{name}"


@functools.cache
def _defaults(name: str) -> dict[str, Any]:
    blanks = {field: _blank(*description) for field, description in TYPES.fielddefs[name][1]}
    return blanks | _STATED_DEFAULTS.get(name, {})


def _blank(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return make(detail)
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    element, length = detail
    return [_blank(*element)] * length if node == Nodetype.ARRAY else []


@functools.cache
def _arrays(name: str) -> list[tuple[str, np.dtype[Any]]]:
    """The fields that hold several numbers, which `rosbags` takes only as NumPy arrays."""
    descriptions: list[tuple[str, tuple[Nodetype, Any]]] = [*TYPES.fielddefs[name][1]]
    elements = {
        field: detail[0]
        for field, (node, detail) in descriptions
        if node in (Nodetype.ARRAY, Nodetype.SEQUENCE)
    }
    return [
        (field, np.dtype(detail[0]))
        for field, (node, detail) in elements.items()
        if node == Nodetype.BASE and detail[0] != "string"
    ]
