"""How an export of ML-Agents shows that it was trained with `tournament serve mlagents`.

An export keeps only the shapes of its observations, which any Unity project might share. So the
last two observations that we serve are a *stamp* of zeros. One stamp says that the other shapes
tell everything: the sensors, actions and car are standard. Another says that it takes metadata.
Exports depend on every figure here, so none may change.
"""

import functools
import itertools
from typing import Any

from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.description import StampFeed
from tournament_worker.vehicles.library import DEFAULT

STANDARD_STAMP = (StampFeed(shape=(11,)), StampFeed(shape=(7,)))
CUSTOM_STAMP = (StampFeed(shape=(11,)), StampFeed(shape=(13,)))
"""A Unity agent has one vector of any width, so one part would not do. The widths are primes,
since those of its ray sensors and stacked vectors are products."""
STANDARD_SENSORS = {
    "state": "STATE",
    "rays": "RAYS",
    "camera": "FRONT_FACING_CAMERA",
    "stereo": "STEREO_CAMERAS",
    "lidar": "LIDAR",
}
STANDARD_ACTIONS: dict[str, Any] = {
    "continuous": DEFAULT_ACTIONS,
    "discrete": [
        {"steering_angle": angle, "speed": speed}
        for angle in (-30, -15, 0, 15, 30)
        for speed in (0.5, 1.5, 2.5)
    ],
}


@functools.cache
def standard_metadata() -> tuple[Metadata, ...]:
    """Each has shapes of its own."""
    choices = (
        names
        for count in range(1, len(STANDARD_SENSORS))
        for names in itertools.combinations(STANDARD_SENSORS, count)
        if not {"camera", "stereo"} <= set(names)
    )
    return tuple(
        Metadata(action_space=actions, sensor=[STANDARD_SENSORS[name] for name in names])
        for names, actions in itertools.product(choices, STANDARD_ACTIONS.values())
    )


def stamp_of(metadata: Metadata) -> tuple[StampFeed, ...]:
    is_standard = any(drive_alike(metadata, standard) for standard in standard_metadata())
    return STANDARD_STAMP if is_standard else CUSTOM_STAMP


def drive_alike(one: Metadata, other: Metadata) -> bool:
    return _facts(one) == _facts(other)


def _facts(metadata: Metadata) -> tuple[object, ...]:
    """All that a race takes from metadata."""
    feeds, car = list(metadata.feeds().values()), metadata.named_car or DEFAULT
    return feeds, metadata.action_space, metadata.speed_scale, car, metadata.edition
