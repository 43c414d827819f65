"""An rclpy node that is spun on the main thread, between pieces of other work."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from tournament_worker.nodes.spinner import Spinner

RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

SPIN_S = 0.05
"""The longest that a node waits in one go; Python handles signals only in between."""


class SpunNode:
    def __init__(self, node: Node, eager: bool) -> None:
        self.node = node
        self._spinner = Spinner(node, eager)

    def absolute(self, name: str) -> str:
        return f"{self.node.get_namespace().rstrip('/')}/{name}"

    def publisher(self, kind: Any, topic: str, qos: Any = RELIABLE) -> Any:
        """Create a publisher without rclpy's QoS warnings, which would slow every spin."""
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return self.node.create_publisher(kind, topic, qos, event_callbacks=quiet)

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any = RELIABLE
    ) -> Any:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        deferred = self._spinner.deferred(callback)
        return self.node.create_subscription(kind, topic, deferred, qos, event_callbacks=quiet)

    def unsubscribe(self, subscription: Any) -> None:
        """Afterwards the topic is free to have another type."""
        self.node.destroy_subscription(subscription)
        self._spinner.let_go()

    def spin_once(self, timeout_s: float = SPIN_S) -> bool:
        """Return whether a message came."""
        return self._spinner.spin_once(min(timeout_s, SPIN_S))

    def close(self) -> None:
        self._spinner.close()
        self.node.destroy_node()
