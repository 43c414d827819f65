"""The graph's topics and services. All are relative, so a namespace moves the whole graph."""

from tournament_worker.vehicles.sensors import STATE, Lidar, Sensor

CLOCK = "clock"
DIAGNOSTICS = "diagnostics"
STANDINGS, GRID = "tournament/standings", "tournament/grid"
TRACK_MARKER, BODY_MARKERS = "tournament/track", "tournament/bodies"
TF, TF_STATIC = "tf", "tf_static"
PAUSE, UNPAUSE = "gazebo/pause_physics", "gazebo/unpause_physics"
MODEL_STATES = "gazebo/model_states"
GET_ENTITY_STATE, SET_ENTITY_STATE = "gazebo/get_entity_state", "gazebo/set_entity_state"

SIGNATURE = "entrant:"
"""With an entrant's name, the `frame_id` of a command that is meant only for that entrant's car."""

# Under a car's name.
COMMAND, CMD_VEL, ODOM = "command", "cmd_vel", "odom"
SUBSCRIBE_MP4 = "save_mp4/subscribe_to_save_mp4"
UNSUBSCRIBE_MP4 = "save_mp4/unsubscribe_from_save_mp4"
_DEEPRACERS_TOPICS = {
    "camera": "camera/zed/rgb/image_rect_color",
    "left_camera": "camera/zed_left/rgb/image_rect_color_left",
    "right_camera": "camera/zed_right/rgb/image_rect_color_right",
    "lidar": "scan",
}

# Between the nodes, and free to change from one version to the next.
HOLD, RELEASE = "simulator/pause_physics", "simulator/unpause_physics"
"""The orchestrator's own pause. It is apart from `PAUSE`, so that it never undoes an outsider's."""
NODE_STATUS = "tournament/presence"
TRIAL_ORDER, TRIAL_REPORT = "tournament/trial/order", "tournament/trial/report"
FILM_ORDER, FILM_REPORT = "tournament/film/order", "tournament/film/report"
UPLOAD_ORDER, UPLOAD_REPORT = "tournament/upload/order", "tournament/upload/report"
SEAT_ORDER, SEAT_REPORT = "seat/order", "seat/report"
SEAT_STATE = "seat/state"
"""`state` for a policy node, which has the waypoints only in a trial's first message."""
LAUNCHER_VARIABLE = "TOURNAMENT_LAUNCHER_PID"


def car_names(cars: int) -> list[str]:
    return ["racecar"] if cars == 1 else [f"racecar_{slot}" for slot in range(cars)]


def policy_names(cars: int) -> list[str]:
    return ["policy"] if cars == 1 else [f"policy_{slot}" for slot in range(cars)]


def device_topic(name: str, device: Sensor) -> str:
    """The topic of a camera or lidar, relative to its car's name."""
    own = f"lidar/{name}/scan" if isinstance(device, Lidar) else f"camera/{name}/image"
    return _DEEPRACERS_TOPICS.get(name, own)


def camera_info(name: str, camera: Sensor) -> str:
    """A camera's info topic. It lies beside the image, where `image_transport` looks for it."""
    return f"{device_topic(name, camera).rpartition('/')[0]}/camera_info"


def sensors_sent(read: tuple[str, ...]) -> tuple[str, ...]:
    """The sensors to publish. A policy that reads none gets `state`, as a message to answer."""
    return read or (STATE,)
