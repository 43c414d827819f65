"""An entrant that learns how fast it can take each part of a track. See docs/learners.md.

It steers along the centre line and starts at a crawl. After each heat it speeds up wherever the
rewards stayed high, and slows down before any place where it ran wide.
"""

import math
from collections import defaultdict

SECTIONS = 24
START_MPS, FASTER, SLOWER = 0.7, 1.15, 0.88
GOOD_REWARD = 0.5
"""The default reward is at least this within a quarter of the road's width of its centre."""
LOOK_AHEAD_M = 0.6


class Learner:
    sensors = ("state",)

    def __init__(self):
        self.speeds_mps = defaultdict(lambda: START_MPS)  # By track length and section.
        self.settled = set()  # Sections whose limit it has found.
        self.worst_rewards = {}
        self.section = None

    def act(self, observation):
        params = observation["state"]
        length_m = params["track_length"]
        self.section = length_m, int(SECTIONS * params["projection_distance"] / length_m)
        return steering_deg(params), self.speeds_mps[self.section]

    def on_reward(self, reward, done):
        self.worst_rewards[self.section] = min(reward, self.worst_rewards.get(self.section, reward))

    def on_result(self, result):
        for (length_m, number), worst in self.worst_rewards.items():
            following = self.worst_rewards.get((length_m, (number + 1) % SECTIONS), worst)
            if min(worst, following) < GOOD_REWARD:
                self.speeds_mps[length_m, number] *= SLOWER
                self.settled.add((length_m, number))
            elif (length_m, number) not in self.settled:
                self.speeds_mps[length_m, number] *= FASTER
        self.worst_rewards = {}


def steering_deg(params):
    """Towards the first waypoint that is far enough ahead."""
    waypoints, here = params["waypoints"], (params["x"], params["y"])
    start = params["closest_waypoints"][1]
    ahead = (waypoints[(start + step) % len(waypoints)] for step in range(len(waypoints)))
    x, y = next(point for point in ahead if math.dist(point, here) > LOOK_AHEAD_M)
    bearing_deg = math.degrees(math.atan2(y - here[1], x - here[0]))
    return 0.6 * ((bearing_deg - params["heading"] + 180) % 360 - 180)


def make_policy():
    return Learner()
