"""The track and the bodies as RViz markers. All are in the world's frame, so they need no TF."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from tournament_worker.base.arrays import Floats
from tournament_worker.nodes.conversions import WORLD_FRAME, Message
from tournament_worker.nodes.entities import Entities, State, pose_of
from tournament_worker.sim.shapes import colour_of, sizes_m
from tournament_worker.sim.wall_shapes import wall_shapes
from tournament_worker.spec.looks import Colour
from tournament_worker.track.geometry import LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, Track
from tournament_worker.track.walled import WalledTrack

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


def track_marker(track: Track) -> Message:
    marker = _marker("track", 0, Marker.TRIANGLE_LIST, (1.0, 1.0, 1.0), _WHITE)
    ribbon = track.thinned_ribbon(_MOST_WAYPOINTS)
    left, right = ribbon[:, [LEFT_X, LEFT_Y]], ribbon[:, [RIGHT_X, RIGHT_Y]]
    for start, stop, colour in _STRIPES:
        corners = _triangles(left + start * (right - left), left + stop * (right - left))
        marker.points += [Point(x=x, y=y) for x, y in corners.tolist()]
        marker.colors += [_rgba(colour)] * len(corners)
    if isinstance(track, WalledTrack):
        triangles, striped = wall_shapes(track)
        paints = _rgba(_WHITE), _rgba(_AMBER)
        marker.points += [Point(x=x, y=y, z=z) for x, y, z in triangles.reshape(-1, 3).tolist()]
        marker.colors += [paints[second] for second in striped.repeat(3).tolist()]
    return marker


def body_markers(entities: Entities, labels: Sequence[str]) -> list[Message]:
    """A box for each body that is on the track, and over each car its entrant's name."""
    markers, states, world_spec = [], entities.states(), entities.world_spec
    for index, (name, size) in enumerate(
        zip(entities.names, sizes_m(world_spec).tolist(), strict=True)
    ):
        colour = colour_of(world_spec, index)
        parts = [(_marker("bodies", index, Marker.CUBE, size, colour), size[2] / 2)]
        if index < world_spec.cars:
            label = _marker("names", index, Marker.TEXT_VIEW_FACING, (0.0, 0.0, _LABEL_M), _WHITE)
            label.text = labels[index]
            parts.append((label, size[2] + _LABEL_M))
        for marker, up_m in parts:
            marker.action = Marker.ADD if name in states else Marker.DELETE
            marker.pose = pose_of(states.get(name, State()))
            marker.pose.position.z = up_m
            markers.append(marker)
    return markers


def _marker(group: str, index: int, shape: int, size: Sequence[float], colour: Colour) -> Message:
    header, scale = Header(frame_id=WORLD_FRAME), Vector3(x=size[0], y=size[1], z=size[2])
    return Marker(header=header, ns=group, id=index, type=shape, scale=scale, color=_rgba(colour))


def _rgba(colour: Colour) -> Message:
    return ColorRGBA(r=colour[0] / 255, g=colour[1] / 255, b=colour[2] / 255, a=1.0)


def _triangles(left: Floats, right: Floats) -> Floats:
    """The strip between two lines, anticlockwise seen from above."""
    corners = [left[:-1], right[:-1], right[1:], left[:-1], right[1:], left[1:]]
    return np.stack(corners, axis=1).reshape(-1, 2)
