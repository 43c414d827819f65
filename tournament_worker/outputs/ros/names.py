"""The topics and frames that the live graph and a bag share. Topics are relative."""

from collections import Counter
from collections.abc import Sequence

from tournament_worker.sim.protocol import Kind, WorldSpec
from tournament_worker.vehicles.sensors import Lidar, Sensor

WORLD_FRAME, MAP_FRAME = "world", "map"
"""Two names for the same frame."""

CLOCK = "clock"
GRID = "tournament/grid"
MAP = "map"
TRACK_MARKER, BODY_MARKERS = "tournament/track", "tournament/bodies"
TF, TF_STATIC = "tf", "tf_static"

SIGNATURE = "entrant:"
"""With an entrant's name, the `frame_id` of a command that is meant only for that entrant's car."""

# Under a car's name.
COMMAND, ODOM, ROBOT_DESCRIPTION = "command", "odom", "robot_description"
_DEEPRACERS_TOPICS = {
    "camera": "camera/zed/rgb/image_rect_color",
    "left_camera": "camera/zed_left/rgb/image_rect_color_left",
    "right_camera": "camera/zed_right/rgb/image_rect_color_right",
    "lidar": "scan",
}

_STEMS = {Kind.BOX: "obstacle", Kind.BOT: "bot_car"}


def car_names(cars: int) -> list[str]:
    return ["racecar"] if cars == 1 else [f"racecar_{slot}" for slot in range(cars)]


def body_names(world_spec: WorldSpec, cars: Sequence[str]) -> list[str]:
    """In the order of the simulator's bodies."""
    names = list(cars[: world_spec.cars])
    counts: Counter[Kind] = Counter()
    for kind in world_spec.kinds[world_spec.cars :]:
        names.append(f"{_STEMS[kind]}_{counts[kind]}")
        counts[kind] += 1
    return names


def device_topic(name: str, device: Sensor) -> str:
    """The topic of a camera or lidar, relative to its car's name."""
    own = f"lidar/{name}/scan" if isinstance(device, Lidar) else f"camera/{name}/image"
    return _DEEPRACERS_TOPICS.get(name, own)


def camera_info(name: str, camera: Sensor) -> str:
    """A camera's info topic. It lies beside the image, where `image_transport` looks for it."""
    return f"{device_topic(name, camera).rpartition('/')[0]}/camera_info"
