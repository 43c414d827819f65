"""All that the simulator node publishes about a race in one ROS domain.

Apart from the clock, the grid and what a policy reads, a message is made only for a subscriber.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible

from tournament_worker.nodes.conversions import device_topics
from tournament_worker.nodes.entrants.hookups import Role
from tournament_worker.nodes.feeds import Feed, car_feeds, gym_feeds
from tournament_worker.nodes.make import class_of, make
from tournament_worker.nodes.spun_node import SpunNode
from tournament_worker.nodes.step import Step
from tournament_worker.nodes.visualization import Visualization
from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.names import CLOCK
from tournament_worker.race.order import TrialOrder
from tournament_worker.track.geometry import Track
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_BEYOND_RELIABLE = ("durability", "deadline", "liveliness", "liveliness_lease_duration")


class RaceTopics:
    """`has_policies` is true in the graph's domain, where policy nodes subscribe to each sensor."""

    def __init__(self, own: SpunNode, cars: list[str], has_policies: bool) -> None:
        self.own, self.cars, self._has_policies = own, cars, has_policies
        self.visualization = Visualization(own, cars)
        self._clock = own.publisher(class_of("rosgraph_msgs/Clock"), CLOCK)
        self._publishers: dict[str, Any] = {}
        self._made_to_measure: set[str] = set()
        self._feeds: list[dict[str, Feed]] = []
        """By slot and absolute topic. Devices come last, since a node most often answers those."""
        self._read: set[str] = set()
        self._heard_by_policies: set[str] = set()
        self._available: Collection[str] = ()
        if has_policies:  # So that the usual topics are there before the first heat.
            self._fit(builtin_vehicle(), [()] * len(cars), {})

    def begin(
        self, trial: TrialOrder, track: Track, roles: Mapping[Role, int], available: Collection[str]
    ) -> None:
        self._available = available
        while self._made_to_measure and trial.index == 0:  # They may hold the last heat's messages.
            self.own.node.destroy_publisher(self._publishers.pop(self._made_to_measure.pop()))
        self._fit(trial.heat.vehicle, [entrant.sensors for entrant in trial.heat.entrants], roles)
        self.visualization.begin(trial, track, roles)

    def topics_of(self, slot: int) -> Mapping[str, Feed]:
        return self._feeds[slot]

    def offers(self, feed: Feed) -> bool:
        return feed.sensor is None or feed.sensor in self._available

    def show(self, step: Step) -> None:
        self.show_clock(step.stamp)
        self.visualization.show(step)

    def show_clock(self, stamp: Message) -> None:
        self._clock.publish(make("rosgraph_msgs/Clock", clock=stamp))

    def show_car(self, slot: int, step: Step, is_asking: bool, to_all: bool = True) -> None:
        """Publish what the car's driver reads if it `is_asking`, and what else has a subscriber."""
        for topic, feed in self._feeds[slot].items():
            publisher = self._publishers[topic]
            if (is_asking and topic in self._read) or (
                to_all
                and publisher.get_subscription_count() > (topic in self._heard_by_policies)
                and self.offers(feed)
            ):
                publisher.publish(feed.message(step))

    def satisfy(self, topic: str, requested: QoSProfile) -> None:
        """Offer what a subscriber asks for, if that is more than usual."""
        publisher = self._publishers[topic]
        if qos_check_compatible(publisher.qos_profile, requested)[0] == QoSCompatibility.ERROR:
            offered = QoSProfile(
                depth=10, **{key: getattr(requested, key) for key in _BEYOND_RELIABLE}
            )
            self.own.node.destroy_publisher(publisher)
            self._publishers[topic] = self.own.publisher(publisher.msg_type, topic, offered)
            self._made_to_measure.add(topic)

    def _fit(
        self, vehicle: Vehicle, reads: Sequence[Collection[str]], roles: Mapping[Role, int]
    ) -> None:
        self._feeds, self._read, self._heard_by_policies = [], set(), set()
        for slot, (car, sensors) in enumerate(zip(self.cars, reads, strict=False)):
            own = car_feeds(vehicle, slot, car, sensors)
            feeds = {self.own.absolute(f"{car}/{topic}"): feed for topic, feed in own.items()}
            by_sensor = device_topics(vehicle, sensors) if self._has_policies else {}
            for sensor, topics in by_sensor.items():
                heard = {self.own.absolute(f"{car}/{topic}") for topic in topics}
                self._heard_by_policies |= heard
                self._read |= heard if sensor in sensors else set()
            for role in [role for role in roles if roles[role] == slot]:
                aliases = gym_feeds(role, roles, len(reads), own)
                feeds |= {self.own.absolute(topic): feed for topic, feed in aliases.items()}
            self._feeds.append(dict(sorted(feeds.items(), key=lambda item: item[1].is_device)))
            for topic in feeds.keys() - self._publishers.keys():
                self._publishers[topic] = self.own.publisher(class_of(feeds[topic].kind), topic)
