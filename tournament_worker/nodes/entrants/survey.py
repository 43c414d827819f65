"""What the ROS graph shows of the nodes at the far end of a car's topics."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile, ReliabilityPolicy

from tournament_worker.nodes.spun_node import SpunNode

_OF_EVERY_NODE = ("/rosout", "/parameter_events")
_MOST_NODES, _MOST_TOPICS = 3, 6
"""To name in a reason for a forfeit."""


class Endpoint(NamedTuple):
    """A publisher or a subscription."""

    node: str
    topic: str
    kind: str
    qos: QoSProfile
    id: bytes

    @property
    def is_lossy(self) -> bool:
        return bool(self.qos.reliability == ReliabilityPolicy.BEST_EFFORT)


class Survey:
    """It leaves out the tournament's own nodes, whose absolute names are `ours`."""

    def __init__(self, own: SpunNode, ours: Collection[str]) -> None:
        self._node, self._ours = own.node, ours

    def publishers(self, topics: Iterable[str]) -> list[Endpoint]:
        return self._endpoints(self._node.get_publishers_info_by_topic, topics)

    def subscribers(self, topics: Iterable[str]) -> list[Endpoint]:
        return self._endpoints(self._node.get_subscriptions_info_by_topic, topics)

    def describe_nodes(self) -> list[str]:
        """A phrase for each other node, with its topics."""
        topics = [t for t, _ in self._node.get_topic_names_and_types() if t not in _OF_EVERY_NODE]
        heard, spoken = self.subscribers(topics), self.publishers(topics)
        nodes = {_absolute(*node) for node in self._node.get_node_names_and_namespaces()}
        # The command-line tools keep hidden nodes.
        others = sorted(node for node in nodes if node not in self._ours and "/_" not in node)
        return [
            f"{node} subscribes to {_topics(heard, node)} and publishes {_topics(spoken, node)}"
            for node in others[:_MOST_NODES]
        ]

    def _endpoints(self, ask: Any, topics: Iterable[str]) -> list[Endpoint]:
        found = (
            Endpoint(
                _absolute(info.node_name, info.node_namespace),
                topic,
                info.topic_type.replace("/msg/", "/"),
                info.qos_profile,
                bytes(info.endpoint_gid),
            )
            for topic in topics
            for info in ask(topic)
        )
        return [endpoint for endpoint in found if endpoint.node not in self._ours]


def _absolute(name: str, namespace: str) -> str:
    return f"{namespace.rstrip('/')}/{name}"


def _topics(endpoints: list[Endpoint], node: str) -> str:
    topics = sorted({endpoint.topic for endpoint in endpoints if endpoint.node == node})
    return ", ".join(topics[:_MOST_TOPICS]) or "nothing"
