"""The grid, map, markers, transforms and robot descriptions of a race, in one ROS domain."""

import functools
import importlib.util
from collections.abc import Callable, Mapping

from rclpy.qos import DurabilityPolicy
from visualization_msgs.msg import Marker, MarkerArray

from tournament_worker.nodes import names
from tournament_worker.nodes.entrants.hookups import Role
from tournament_worker.nodes.make import class_of, make
from tournament_worker.nodes.spun_node import LATCHED, SpunNode
from tournament_worker.nodes.step import Step
from tournament_worker.outputs.ros import names as public
from tournament_worker.outputs.ros import transforms
from tournament_worker.outputs.ros.cars import grid_message
from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.markers import body_markers, track_marker
from tournament_worker.outputs.ros.occupancy import map_message
from tournament_worker.race.order import TrialOrder
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.frames import BASE_LINK, frame_of
from tournament_worker.vehicles.urdf import robot_description
from tournament_worker.vehicles.vehicle import Vehicle

_STRING, _TRANSFORMS = "std_msgs/String", "tf2_msgs/TFMessage"


class Visualization:
    def __init__(self, own: SpunNode, cars: list[str]) -> None:
        self._own, self._cars = own, cars
        self._labels: list[str] = []
        self._stale_markers = False
        self._grid = own.publisher(class_of(_STRING), public.GRID, LATCHED)
        self._body_markers = own.publisher(MarkerArray, public.BODY_MARKERS)
        self._latched: dict[str, _Latched] = {}
        self._moving = self._fixed = None
        if importlib.util.find_spec("tf2_msgs"):
            self._moving = own.publisher(class_of(_TRANSFORMS), public.TF)
            self._fixed = own.publisher(class_of(_TRANSFORMS), public.TF_STATIC, LATCHED)

    def begin(self, trial: TrialOrder, track: Track, roles: Mapping[Role, int]) -> None:
        """Publish what holds for a whole trial, before an entrant's node gets an observation."""
        vehicle = trial.heat.vehicle
        self._labels, self._stale_markers = [entrant.name for entrant in trial.heat.entrants], True
        self._grid.publish(grid_message(make, trial, [*map(self._own.absolute, self._cars)]))
        self._offer("visualization_msgs/Marker", public.TRACK_MARKER, track_marker, track)
        self._offer("nav_msgs/OccupancyGrid", public.MAP, map_message, track)
        described = {f"{car}/{public.ROBOT_DESCRIPTION}": car for car in self._cars}
        described |= {t: self._cars[roles[r]] for r in roles for t in names.GYM_DESCRIPTIONS[r]}
        for topic, car in described.items():
            self._offer(_STRING, topic, _description, vehicle, car)
        if self._fixed:
            fixed = fixed_transforms(vehicle, self._cars, roles)
            self._fixed.publish(make(_TRANSFORMS, transforms=fixed))
        self.serve_newcomers()

    def show(self, step: Step) -> None:
        entities = step.entities
        if entities and self._moving and self._moving.get_subscription_count():
            moving = transforms.body_transforms(make, entities.poses(), step.stamp)
            self._moving.publish(make(_TRANSFORMS, transforms=moving))
        if entities and self._body_markers.get_subscription_count():
            poses = [*map(entities.poses().get, entities.names)]
            markers = body_markers(make, entities.world_spec, poses, self._labels)
            if self._stale_markers:
                markers.insert(0, Marker(header=markers[0].header, action=Marker.DELETEALL))
            self._body_markers.publish(MarkerArray(markers=markers))
            self._stale_markers = False

    def serve_newcomers(self) -> None:
        for latched in self._latched.values():
            latched.serve()

    def _offer(self, kind: str, topic: str, build: Callable[..., Message], *of: object) -> None:
        if topic not in self._latched:
            self._latched[topic] = _Latched(self._own, kind, topic)
        self._latched[topic].offer(build, of)


class _Latched:
    """A message that is costly to make, and so is made for its first subscriber."""

    def __init__(self, own: SpunNode, kind: str, topic: str) -> None:
        self._publisher = own.publisher(class_of(kind), topic, LATCHED)
        self._listing = functools.partial(own.node.get_subscriptions_info_by_topic, topic)
        self._of: tuple[object, ...] = ()
        self._build: Callable[[], Message] | None = None
        self._message: Message | None = None
        self._subscribers = 0
        self._served: set[bytes] = set()

    def offer(self, build: Callable[..., Message], of: tuple[object, ...]) -> None:
        if of != self._of:
            self._of, self._build = of, functools.partial(build, make, *of)
            if self._message is not None:  # Or a newcomer would get the old one.
                self._publish(self._build())

    def serve(self) -> None:
        """DDS gives a volatile subscriber nothing from before it came, so that gets a copy."""
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        if self._subscribers and self._message is None and self._build:
            self._publish(self._build())
        elif self._subscribers != before and self._volatile() - self._served:
            self._publish(self._message)

    def _volatile(self) -> set[bytes]:
        return {
            bytes(info.endpoint_gid)
            for info in self._listing()
            if info.qos_profile.durability != DurabilityPolicy.TRANSIENT_LOCAL
        }

    def _publish(self, message: Message) -> None:
        self._message, self._served = message, self._volatile()
        self._publisher.publish(message)


def fixed_transforms(vehicle: Vehicle, cars: list[str], roles: Mapping[Role, int]) -> list[Message]:
    """The frame `map`, each car's sensors, and f1tenth_gym_ros's names for some of those."""
    fixed = [transforms.map_transform(make)]
    fixed += [each for car in cars for each in transforms.sensor_transforms(make, vehicle, car)]
    links = {BASE_LINK: BASE_LINK} | (
        {"lidar": names.GYM_LASER} if "lidar" in vehicle.sensors else {}
    )
    return fixed + [
        transforms.same_frame(make, frame_of(cars[slot], ours), frame_of(names.GYM_CARS[role], its))
        for role, slot in roles.items()
        for ours, its in links.items()
    ]


def _description(make: Callable[..., Message], vehicle: Vehicle, car: str) -> Message:
    return make(_STRING, data=robot_description(vehicle, car))
