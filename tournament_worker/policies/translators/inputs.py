"""Pairs a graph's inputs with the sensors that its metadata lists."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import METADATA_FILE, Metadata
from tournament_worker.policies.network.description import Feed, ImageFeed

Shape: TypeAlias = tuple[int | None, ...]
"""Without the batch axis. None stands for an axis of any size."""
STACK_LIMIT = 64
"""How many steps' frames or scans an input may hold."""
OTHER_LIDAR_HINT = " For a lidar that is not DeepRacer's, describe it in options.sensors."


def fits(declared: Shape | None, shape: tuple[int, ...]) -> bool:
    """An input for one grey frame may lack the axis of the channels."""
    if declared is not None and len(declared) == 2 and len(shape) == 3 and shape[0] == 1:
        shape = shape[1:]
    return declared is None or (
        len(declared) == len(shape)
        and all(a in (None, b) for a, b in zip(declared, shape, strict=True))
    )


def match_sensors(
    inputs: Mapping[str, Shape | None], metadata: Metadata, source: str
) -> dict[str, Feed]:
    """Match by shape: exporters rename inputs, and a model has at most one camera and one lidar."""
    free = metadata.feeds()
    matched = {}
    for name, declared in inputs.items():
        candidates = [
            (sensor, layout)
            for sensor, feed in sorted(free.items(), key=lambda item: item[0] not in name)
            for layout in _layouts(feed)
            if fits(declared, layout.shape) and _named_lidar(name) in (None, sensor)
        ]
        if not candidates:
            raise InputError(
                f"{source}: the input {name!r} of the shape {declared} fits none of the "
                f"sensors in its {METADATA_FILE} ({', '.join(metadata.feeds())}). "
                "Check that the two files belong together." + OTHER_LIDAR_HINT * ("LIDAR" in free)
            )
        sensor, matched[name] = candidates[0]
        del free[sensor]
    if free:
        raise InputError(
            f"{source} has no input for the sensor {min(free)} in its {METADATA_FILE}. "
            "Check that the two files belong together."
        )
    return matched


def _named_lidar(name: str) -> str | None:
    """The lidar sensor in an input's name. Shape is not enough: two encodings have 64 values."""
    match = re.search(r"/((DISCRETIZED_)?(SECTOR_)?LIDAR)(:0)?$", name)
    return match[1] if match else None


def _layouts(feed: Feed) -> list[Feed]:
    if isinstance(feed, ImageFeed):
        return [feed.model_copy(update={"channels_first": False}), feed]
    return [feed]
