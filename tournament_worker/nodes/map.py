"""The track as an occupancy grid, and the static transform that joins its frame to the world's."""

from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros import occupancy, transforms
from tournament_worker.outputs.ros.making import Message
from tournament_worker.track.geometry import Track


def map_message(track: Track) -> Message:
    return occupancy.map_message(make, track)


def map_transform() -> Message:
    return transforms.map_transform(make)
