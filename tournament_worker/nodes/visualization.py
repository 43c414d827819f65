"""Markers, transforms and model states. Each is published only while it has a subscriber."""

import importlib.util
import json
from typing import TYPE_CHECKING

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header, String
from visualization_msgs.msg import Marker, MarkerArray

from tournament_worker.nodes import names
from tournament_worker.nodes.base import LATCHED, GraphNode
from tournament_worker.nodes.conversions import WORLD_FRAME, Message, yaw_quaternion
from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.markers import body_markers, track_marker
from tournament_worker.nodes.mounts import sensor_transforms
from tournament_worker.race.drivers import policy_seed
from tournament_worker.race.order import TrialOrder
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

if TYPE_CHECKING:
    from tournament_worker.nodes.gazebo_state import GazeboState


class Visualization:
    def __init__(self, own: GraphNode) -> None:
        self._own = own
        self._track: Track | None = None
        self._labels: list[str] = []
        self._stale_markers = False
        self._grid = own.publisher(String, names.GRID, LATCHED)
        self._track_marker = own.publisher(Marker, names.TRACK_MARKER, LATCHED)
        self._body_markers = own.publisher(MarkerArray, names.BODY_MARKERS)
        self._frames = _Frames(own) if importlib.util.find_spec("tf2_msgs") else None
        self._gazebo: GazeboState | None = None
        if importlib.util.find_spec("gazebo_msgs"):
            from tournament_worker.nodes import gazebo_state

            self._gazebo = gazebo_state.GazeboState(own)

    def begin(self, trial: TrialOrder, track: Track) -> None:
        """Publish the grid and the track, before an entrant's node gets an observation."""
        self._labels, self._stale_markers = [entrant.name for entrant in trial.heat.entrants], True
        cars = [
            {"name": name, "car": self._own.absolute(car), "seed": policy_seed(trial, slot)}
            for slot, (name, car) in enumerate(zip(self._labels, self._own.cars, strict=False))
        ]
        grid = {"heat": trial.heat.id, "trial": trial.index, "cars": cars}
        self._grid.publish(String(data=json.dumps(grid)))
        if self._frames:
            self._frames.fit(trial.heat.vehicle)
        if track is not self._track:
            self._track = track
            self._track_marker.publish(track_marker(track))

    def show(self, entities: Entities | None, stamp: Message) -> None:
        """With None, nobody is told where anything is."""
        if entities is None:
            if self._gazebo:
                self._gazebo.hide()
            return
        if self._body_markers.get_subscription_count():
            markers = body_markers(entities, self._labels)
            if self._stale_markers:
                markers.insert(0, Marker(header=markers[0].header, action=Marker.DELETEALL))
            self._body_markers.publish(MarkerArray(markers=markers))
            self._stale_markers = False
        for part in (self._frames, self._gazebo):
            if part:
                part.show(entities, stamp)


class _Frames:
    """Publishes the TF frames of the bodies and their sensors. It needs `tf2_msgs`."""

    def __init__(self, own: GraphNode) -> None:
        from tf2_msgs.msg import TFMessage

        self._message = TFMessage
        self._moving = own.publisher(TFMessage, names.TF)
        self._fixed = own.publisher(TFMessage, names.TF_STATIC, LATCHED)
        self._cars = own.cars
        self.fit(builtin_vehicle())

    def fit(self, vehicle: Vehicle) -> None:
        mounts = [transform for car in self._cars for transform in sensor_transforms(vehicle, car)]
        self._fixed.publish(self._message(transforms=mounts))

    def show(self, entities: Entities, stamp: Message) -> None:
        if self._moving.get_subscription_count():
            self._moving.publish(self._message(transforms=body_transforms(entities, stamp)))


def body_transforms(entities: Entities, stamp: Message) -> list[Message]:
    header, transforms = Header(stamp=stamp, frame_id=WORLD_FRAME), []
    for name, state in entities.states().items():
        message = TransformStamped(header=header, child_frame_id=f"{name}/base_link")
        message.transform.translation.x, message.transform.translation.y = state.x, state.y
        message.transform.rotation = yaw_quaternion(state.yaw)
        transforms.append(message)
    return transforms
