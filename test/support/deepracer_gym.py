"""The `deepracer` package's side of its protocol, with no socket and none of its code."""

import json

import msgpack
import numpy as np

from support.peers import python_of
from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.learning.serving.deepracer_gym.clients import Clients
from tournament_worker.learning.serving.deepracer_gym.settings import read_schedule

READY = msgpack.packb({"ready": 1})
LEFT, STRAIGHT = 0, 2
"""Among the package's default actions."""
CONTINUOUS = {
    "action_space": {"steering_angle": {"low": -30, "high": 30}, "speed": {"low": 1, "high": 2}},
    "action_space_type": "continuous",
    "sensor": ["FRONT_FACING_CAMERA"],
    "version": "6",
}


def packaged(name):
    """One of the package's own settings files."""
    [file] = python_of("deepracer").parents[1].glob(f"lib/python3.12/*/deepracer/defaults/{name}")
    return str(file)


def schedule_of(folder, agent=None, track="oval", **track_keys):
    agent_file, track_file = folder / "agent_params.json", folder / "environment_params.yaml"
    agent_file.write_text(json.dumps(agent))
    track_file.write_text(dump_yaml(track_keys))
    return read_schedule(agent and str(agent_file), track, str(track_file) if track_keys else None)


def unpack(reply):
    def array(keys):
        if b"nd" not in keys:
            return keys
        return np.frombuffer(keys[b"data"], keys[b"type"]).reshape(keys[b"shape"])

    return msgpack.unpackb(reply, object_hook=array)


def params(reply):
    return reply["info"]["reward_params"]


def flags(reply):
    return [name for name, is_set in reply["info"]["episode_status"].items() if is_set]


def follow(reply):
    """The default action that steers for the centre line a little way ahead."""
    now = params(reply)
    x, y = now["waypoints"][(now["closest_waypoints"][1] + 3) % (len(now["waypoints"]) - 1)]
    turn_deg = (np.degrees(np.arctan2(y - now["y"], x - now["x"])) - now["heading"] + 180) % 360
    return int(np.clip(STRAIGHT - round((turn_deg - 180) / 15), 0, 4))


class Driver:
    def __init__(self, schedule, seed=0):
        self.clients = Clients(schedule, seed)
        self.reply = unpack(self.clients.answer(b"driver", [READY]))

    def send(self, action):
        self.reply = unpack(self.clients.answer(b"driver", [msgpack.packb({"action": action})]))
        return self.reply

    def episode(self, policy=lambda reply: LEFT):
        """Every reply, from the first to the last."""
        replies = [self.send(policy(self.reply)) if self.reply["_game_over"] else self.reply]
        while not self.reply["_game_over"]:
            replies.append(self.send(policy(self.reply)))
        return replies
