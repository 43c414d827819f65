"""The entrant's options that wire a graph in plain form as its description says."""

from typing import Any

from tournament_worker.policies.lifting.trace import UnsupportedError
from tournament_worker.policies.network.description import Description, Feed, ImageFeed, VectorFeed


def options_of(description: Description) -> dict[str, Any]:
    steering, speed = description.steering, description.speed
    actions: object = [
        {"steering_angle": angle, "speed": mps}
        for angle, mps in zip(steering.values, speed.values, strict=True)
    ]
    if steering.rule != "argmax":
        axes = {"steering_angle": steering.values, "speed": speed.values}
        actions = {axis: {"low": low, "high": high} for axis, (low, high) in axes.items()}
    options = {"sensors": list(map(_sensor, description.feeds.values())), "action_space": actions}
    if pictures := [feed for feed in description.feeds.values() if isinstance(feed, ImageFeed)]:
        options |= {"pixels": 255, "colour": "rgb" if any(f.colour for f in pictures) else "grey"}
    return options


def _sensor(feed: Feed) -> object:
    match feed:
        case ImageFeed(grey="opencv", starts_black=False):
            return feed.sensor
        case VectorFeed():
            return [
                value if isinstance(value, str) else {"lidar": value.model_dump(exclude_none=True)}
                for value in feed.values
            ]
    raise UnsupportedError("inputs that only its own trainer prepares")
