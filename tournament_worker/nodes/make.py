"""Makes rclpy's messages, for the builders in `outputs.ros`."""

import functools
import importlib
from typing import Any

from tournament_worker.outputs.ros.making import Message


def make(kind: str, /, **fields: Any) -> Message:
    return class_of(kind)(**fields)


@functools.cache
def class_of(kind: str) -> Any:
    package, name = kind.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)
