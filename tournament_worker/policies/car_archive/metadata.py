"""The archive's `model_metadata.json`, which both the car and a race here read."""

from typing import Any

from tournament_worker.policies.lifting.describing import picture_keys
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.lifting.trace import UnsupportedError
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.description import (
    FRAME_HEIGHT,
    FRAME_WIDTH,
    Control,
    Feed,
    ImageFeed,
    LidarFeed,
    RayFeed,
    RoadFeed,
    VectorFeed,
)

_CAMERAS = {"camera": "FRONT_FACING_CAMERA", "stereo": "STEREO_CAMERAS"}
_LIDARS = {
    "ranges": "LIDAR",
    "sectors": "SECTOR_LIDAR",
    "one_hot": "DISCRETIZED_SECTOR_LIDAR",
    "fractions": "SCAN",
}
_USUAL_NETWORK = Metadata.model_fields["neural_network"].default
_LIDAR_REACH_M = Metadata.model_fields["lidar_reach_m"].default
_VERSIONS = {"v4": 4, "v6": 6}
"""For a model that states none. Any other car gets 5, which has no speed factor either."""


def sensors_of(network: Network) -> dict[str, str]:
    """The car's name for the sensor of each input."""
    feeds = network.description.feeds
    sensors = {name: _sensor(feed) for name, feed in feeds.items()}
    cameras = [name for name, feed in feeds.items() if isinstance(feed, ImageFeed)]
    if len(cameras) != 1:
        raise UnsupportedError(
            "several pictures" if cameras else f"{min(sensors.values())} with no camera"
        )
    if network.metadata:  # It has three names for one camera.
        sensors[cameras[0]] = min({*network.metadata.sensor} - {*_LIDARS.values()})
    return sensors


def metadata_of(network: Network, squashes: bool) -> dict[str, Any]:
    """`lidar_config` is left out: the car would take its `num_sectors` for the input's size."""
    source, entrant = network.metadata, network.entrant
    steering, speed = network.description.steering, network.description.speed
    car, edition = (entrant.trained_on, entrant.edition) if entrant else (None, None)
    actions: object = {"steering_angle": span_of(steering), "speed": span_of(speed)}
    if is_discrete := steering.rule == "argmax":
        listed = enumerate(zip(steering.values, speed.values, strict=True))
        actions = [{"steering_angle": a, "speed": v, "index": index} for index, (a, v) in listed]
    keys = {
        "action_space": actions,
        "action_space_type": "discrete" if is_discrete else "continuous",
        "sensor": sorted(sensors_of(network).values()),
        "neural_network": source.neural_network.upper() if source else _USUAL_NETWORK,
        "training_algorithm": "sac" if squashes else "clipped_ppo",
        "version": f"{(source and source.version) or _VERSIONS.get(car or '', 5):g}",
    }
    implied = Metadata.model_validate(keys)
    ours = {
        "car": car != implied.named_car and car,
        "world_edition": edition != implied.edition and (edition or "none"),
        "grey_recipe": picture_keys(network.description)["grey_recipe"],
    }
    return keys | {key: value for key, value in ours.items() if value}


def span_of(control: Control) -> dict[str, float]:
    """DeepRacer's ranges rise. A constant lies at an end of its range, or in the middle if 0."""
    low, high = min(control.values), max(control.values)
    if low == high:
        low, high = -(abs(low) or 1.0), abs(low) or 1.0
    return {"low": low, "high": high}


def _sensor(feed: Feed) -> str:
    match feed:
        case LidarFeed(encoding="ranges") if feed.reach_m != _LIDAR_REACH_M:
            what = f"a lidar_reach_m of {feed.reach_m:g}, not {_LIDAR_REACH_M:g}"
        case LidarFeed(encoding="ranges" | "sectors"):
            return _LIDARS[feed.encoding]
        case LidarFeed():
            what = f"the sensor {_LIDARS[feed.encoding]}"
        case RoadFeed():
            what = "the sensor STATE"
        case RayFeed():
            what = "the sensor RAYS"
        case VectorFeed():
            names = (value if isinstance(value, str) else "lidar" for value in feed.values)
            what = f"the inputs {', '.join(dict.fromkeys(names))} of options.sensors"
        case ImageFeed() if feed.sensor not in _CAMERAS:
            what = f"the sensor {feed.sensor}"
        case ImageFeed() if feed.stack > 1:
            what = f"a stack of {feed.stack} frames"
        case ImageFeed(colour=True):
            what = "colour (rgb) pictures"
        case ImageFeed() if (feed.width, feed.height) != (FRAME_WIDTH, FRAME_HEIGHT):
            what = f"pictures of {feed.width} x {feed.height}, not {FRAME_WIDTH} x {FRAME_HEIGHT}"
        case ImageFeed() if feed.grey != "mean":
            return _CAMERAS[feed.sensor]
        case _:
            what = "the grey of ML-Agents, a mean of the three colours"
    raise UnsupportedError(what)
