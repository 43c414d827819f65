"""Metadata, or else options, that wire a graph in plain form as its description says."""

from typing import Any, get_args

from tournament_worker.policies.lifting.trace import UnsupportedError
from tournament_worker.policies.metadata import LIDAR_KEYS, Metadata, SensorName
from tournament_worker.policies.network.description import (
    Description,
    Feed,
    ImageFeed,
    RoadFeed,
    VectorFeed,
)
from tournament_worker.vehicles.sensors import STATE

_CARRIED = {"version", "action_space_type", *LIDAR_KEYS, "car", "world_edition"}
_PREFERRED = ("FRONT_FACING_CAMERA", *get_args(SensorName))


def metadata_of(description: Description, source: Metadata | None) -> Metadata | None:
    """None if metadata cannot say it. `source` is that of the entrant, if it had any."""
    actions = action_space_of(description)
    if isinstance(actions, dict) and any(one["low"] >= one["high"] for one in actions.values()):
        return None
    keys = {"action_space": actions, **picture_keys(description)}
    if source:
        carried = _CARRIED | ({"neural_network"} if source.layers is None else set())
        keys |= source.model_dump(include=carried, exclude_unset=True)
    keys["training_algorithm"] = "sac" if description.steering.rule == "tanh" else "clipped_ppo"
    offered = [
        item
        for name in (*(source.sensor if source else ()), *_PREFERRED)
        for item in Metadata.model_validate(keys | {"sensor": name}).feeds().items()
    ]
    names = [
        next((name for name, known in offered if known == feed), None)
        for feed in description.feeds.values()
    ]
    pictures = sum(isinstance(feed, ImageFeed) for feed in description.feeds.values())
    if None in names or len(set(names)) < len(names) or pictures > 1:
        return None
    return Metadata.model_validate(keys | {"sensor": sorted(map(str, names))})


def options_of(description: Description) -> dict[str, Any]:
    sensors = list(map(_sensor, description.feeds.values()))
    options: dict[str, Any] = {"sensors": sensors, "action_space": action_space_of(description)}
    if pictures := [feed for feed in description.feeds.values() if isinstance(feed, ImageFeed)]:
        options |= {"pixels": 255, "colour": "rgb" if any(f.colour for f in pictures) else "grey"}
    if any(feed.starts_black for feed in pictures):
        options["stack_start"] = "zeros"
    return options


def action_space_of(description: Description) -> list[dict[str, float]] | dict[str, Any]:
    steering, speed = description.steering.values, description.speed.values
    if description.steering.rule == "argmax":
        return [{"steering_angle": a, "speed": v} for a, v in zip(steering, speed, strict=True)]
    axes = {"steering_angle": steering, "speed": speed}
    return {axis: {"low": low, "high": high} for axis, (low, high) in axes.items()}


def picture_keys(description: Description) -> dict[str, Any]:
    """The keys of metadata that give the graph its pictures."""
    for feed in description.feeds.values():
        if isinstance(feed, ImageFeed):
            return {
                "pixels": 255,
                "colour": "rgb" if feed.colour else None,
                "grey_recipe": "opencv" if feed.grey == "opencv" else None,
            }
    return {}


def _sensor(feed: Feed) -> object:
    match feed:
        case ImageFeed() if feed.grey == "opencv" or feed.colour:
            return feed.sensor
        case RoadFeed():
            return STATE
        case VectorFeed():
            return [
                value if isinstance(value, str) else {"lidar": value.model_dump(exclude_none=True)}
                for value in feed.values
            ]
    what = "pictures" if isinstance(feed, ImageFeed) else feed.kind
    raise UnsupportedError(f"{what} in a form that only its own trainer prepares")
