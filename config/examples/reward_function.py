"""A DeepRacer reward function: gain ground, point along the road, and keep near its middle."""

import math

LOOK_AHEAD_M = 0.6
last = {"progress": None}


def point_ahead(params):
    """The first waypoint that is far enough from the car."""
    points, car = params["waypoints"], (params["x"], params["y"])
    index = params["closest_waypoints"][1]
    for _ in points:
        if math.dist(points[index % len(points)], car) >= LOOK_AHEAD_M:
            break
        index += 1
    return points[index % len(points)]


def reward_function(params):
    before, last["progress"] = last["progress"], params["progress"]
    if before is None or not params["all_wheels_on_track"]:
        return 1e-3
    gained = (params["progress"] - before + 50) % 100 - 50
    x, y = point_ahead(params)
    bearing = math.atan2(y - params["y"], x - params["x"]) - math.radians(params["heading"])
    centred = 1 - params["distance_from_center"] / params["track_width"]
    reward = gained / 100 * params["track_length"] * (max(math.cos(bearing), 0) + centred)
    print(f"step {params['steps']:.0f}: reward {reward:.3f} at {params['progress']:.1f}%")
    return reward
