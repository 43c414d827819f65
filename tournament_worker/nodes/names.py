"""The names that only the live graph has. `outputs.ros.names` has those that a bag shares.

All are relative, so a namespace moves the whole graph.
"""

from tournament_worker.outputs.ros.names import COMMAND, ROBOT_DESCRIPTION

DIAGNOSTICS = "diagnostics"
STANDINGS = "tournament/standings"
PAUSE, UNPAUSE = "gazebo/pause_physics", "gazebo/unpause_physics"
HOLD, RELEASE = "simulator/pause_physics", "simulator/unpause_physics"
"""The orchestrator's own pause. It is apart from `PAUSE`, so that it never undoes an outsider's."""
MODEL_STATES = "gazebo/model_states"
GET_ENTITY_STATE, SET_ENTITY_STATE = "gazebo/get_entity_state", "gazebo/set_entity_state"

# Under a car's name.
CMD_VEL, DRIVE = "cmd_vel", "drive"
SUBSCRIBE_MP4 = "save_mp4/subscribe_to_save_mp4"
UNSUBSCRIBE_MP4 = "save_mp4/unsubscribe_from_save_mp4"

# f1tenth_gym_ros's, by role.
GYM_CARS = {"ego": "ego_racecar", "opp": "opp_racecar"}
GYM_SCANS = {"ego": "scan", "opp": "opp_scan"}
GYM_COMMANDS = {"ego": [DRIVE, CMD_VEL], "opp": ["opp_drive"]}
GYM_DESCRIPTIONS = {
    "ego": [ROBOT_DESCRIPTION, "ego_robot_description"],
    "opp": ["opp_robot_description"],
}
GYM_RIVAL_ODOM, GYM_LASER = "opp_odom", "laser"

# Between the nodes, and free to change from one version to the next.
NODE_STATUS = "tournament/presence"
TRIAL_ORDER, TRIAL_REPORT = "tournament/trial/order", "tournament/trial/report"
FILM_ORDER, FILM_REPORT = "tournament/film/order", "tournament/film/report"
UPLOAD_ORDER, UPLOAD_REPORT = "tournament/upload/order", "tournament/upload/report"
SEAT_ORDER, SEAT_REPORT = "seat/order", "seat/report"
SEAT_STATE = "seat/state"
"""`state` for a policy node, which has the waypoints only in a trial's first message."""
SEAT_COMMAND = "seat/command"
"""A policy node's answer. The public `command` only shows it, so nothing sent there can count."""
LAUNCHER_VARIABLE = "TOURNAMENT_LAUNCHER_PID"


def policy_names(cars: int) -> list[str]:
    return ["policy"] if cars == 1 else [f"policy_{slot}" for slot in range(cars)]


def node_names(cars: int) -> list[str]:
    return ["orchestrator", "simulator", *policy_names(cars), "recorder", "writer"]


def command_topics(car: str, role: str | None) -> list[str]:
    """Where an entrant's own node may send its commands."""
    own = [f"{car}/{topic}" for topic in (DRIVE, CMD_VEL, COMMAND)]
    return own + (GYM_COMMANDS[role] if role else [])
