"""The track and the bodies as RViz markers. All are in the world's frame, so they need no TF."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.outputs.ros.making import Make, Message, header, pose_message, vector
from tournament_worker.outputs.ros.names import WORLD_FRAME
from tournament_worker.race.grid import Pose
from tournament_worker.sim.protocol import WorldSpec
from tournament_worker.sim.shapes import colour_of, sizes_m
from tournament_worker.sim.wall_shapes import wall_shapes
from tournament_worker.spec.looks import Colour
from tournament_worker.track.geometry import LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, Track
from tournament_worker.track.walled import WalledTrack

# The constants of `visualization_msgs/Marker`.
_CUBE, _TEXT_VIEW_FACING, _TRIANGLE_LIST = 1, 9, 11
_ADD, _DELETE = 0, 2

_WHITE: Colour = (240, 240, 240)
_ROAD: Colour = (70, 72, 78)
_AMBER: Colour = (240, 170, 40)
_MOST_WAYPOINTS = 2000
"""Each becomes 30 points, which for a long track would take seconds."""
_STRIPES = (
    (0.0, 0.05, _WHITE),
    (0.05, 0.485, _ROAD),
    (0.485, 0.515, _AMBER),
    (0.515, 0.95, _ROAD),
    (0.95, 1.0, _WHITE),
)
"""Each from one fraction of the width to another. Side by side, none flickers through another."""
_LABEL_M = 0.2


def track_marker(make: Make, track: Track) -> Message:
    ribbon = track.thinned_ribbon(_MOST_WAYPOINTS)
    left, right = ribbon[:, [LEFT_X, LEFT_Y]], ribbon[:, [RIGHT_X, RIGHT_Y]]
    places, colours = [], []
    for start, stop, colour in _STRIPES:
        corners = _triangles(left + start * (right - left), left + stop * (right - left))
        places += [[x, y, 0.0] for x, y in corners.tolist()]
        colours += [_rgba(make, colour)] * len(corners)
    if isinstance(track, WalledTrack):
        triangles, striped = wall_shapes(track)
        paints = _rgba(make, _WHITE), _rgba(make, _AMBER)
        places += triangles.reshape(-1, 3).tolist()
        colours += [paints[second] for second in striped.repeat(3).tolist()]
    points = [make("geometry_msgs/Point", x=x, y=y, z=z) for x, y, z in places]
    shape = {"type": _TRIANGLE_LIST, "points": points, "colors": colours}
    return _marker(make, (1.0, 1.0, 1.0), _WHITE, ns="track", **shape)


def body_markers(
    make: Make, world_spec: WorldSpec, poses: Sequence[Pose | None], labels: Sequence[str]
) -> list[Message]:
    """A box for each body that has a pose, and over each car its entrant's name."""
    markers = []
    for index, (pose, size) in enumerate(zip(poses, sizes_m(world_spec).tolist(), strict=True)):
        parts = [(size, colour_of(world_spec, index), size[2] / 2, {"ns": "bodies", "type": _CUBE})]
        if index < world_spec.cars:
            text = {"ns": "names", "type": _TEXT_VIEW_FACING, "text": labels[index]}
            parts.append(((0.0, 0.0, _LABEL_M), _WHITE, size[2] + _LABEL_M, text))
        for scale, colour, up_m, shape in parts:
            place = pose_message(make, pose or (0.0, 0.0, 0.0), up_m)
            state = {"id": index, "action": _ADD if pose else _DELETE, "pose": place}
            markers.append(_marker(make, scale, colour, **shape, **state))
    return markers


def _marker(make: Make, size: Sequence[float], colour: Colour, **fields: Any) -> Message:
    looks = {"scale": vector(make, *size), "color": _rgba(make, colour)}
    return make("visualization_msgs/Marker", header=header(make, WORLD_FRAME), **looks, **fields)


def _rgba(make: Make, colour: Colour) -> Message:
    red, green, blue = (part / 255 for part in colour)
    return make("std_msgs/ColorRGBA", r=red, g=green, b=blue, a=1.0)


def _triangles(left: Floats, right: Floats) -> Floats:
    """The strip between two lines, anticlockwise seen from above."""
    corners = [left[:-1], right[:-1], right[1:], left[:-1], right[1:], left[1:]]
    return np.stack(corners, axis=1).reshape(-1, 2)
