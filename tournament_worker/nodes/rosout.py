"""Copies a node's log messages to `/rosout`."""

import logging

from rcl_interfaces.msg import Log
from rclpy.qos import DurabilityPolicy, Duration, QoSProfile

from tournament_worker.nodes.spun_node import SpunNode

_AS_IN_RCL = QoSProfile(
    depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL, lifespan=Duration(seconds=10)
)


class Rosout(logging.Handler):
    """It publishes by itself, since rclpy's logger would also print each message a second time."""

    def __init__(self, own: SpunNode) -> None:
        super().__init__()
        self._clock = own.node.get_clock()
        self._logger_name = own.node.get_fully_qualified_name().strip("/").replace("/", ".")
        self._publisher = own.publisher(Log, "/rosout", _AS_IN_RCL)

    def emit(self, record: logging.LogRecord) -> None:
        place = {"file": record.pathname, "function": record.funcName, "line": record.lineno}
        self.say(record.levelno, record.getMessage(), **place)

    def say(self, level: int, text: str, **place: object) -> None:
        """Publish what is shown to the user in another way, or not at all. Levels are Python's."""
        stamp, text = self._clock.now().to_msg(), text.encode(errors="replace").decode()
        self._publisher.publish(
            Log(stamp=stamp, level=level, name=self._logger_name, msg=text, **place)
        )
