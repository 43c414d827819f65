"""Listens for a car's commands, in whichever type and QoS the entrant's node sends them.

DDS lets one process have one type on a topic, so each subscription follows its publisher.
"""

import importlib.util
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile, ReliabilityPolicy

from tournament_worker.nodes.conversions import COMMAND_READERS, JOINT_STATE
from tournament_worker.nodes.entrants.survey import Endpoint
from tournament_worker.nodes.make import class_of
from tournament_worker.nodes.names import CMD_VEL
from tournament_worker.nodes.spun_node import RELIABLE, SpunNode
from tournament_worker.outputs.ros.making import Message
from tournament_worker.outputs.ros.names import COMMAND

_TWIST = "geometry_msgs/TwistStamped"
_BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_INSTALLED = [kind for kind in COMMAND_READERS if importlib.util.find_spec(kind.split("/")[0])]


class _Tuning(NamedTuple):
    kind: str
    is_lossy: bool = False


class CommandTopics:
    def __init__(
        self, own: SpunNode, topics: Sequence[str], on_command: Callable[[str, Message], None]
    ) -> None:
        self.topics, self._own, self._on_command = topics, own, on_command
        self._subscriptions: dict[str, tuple[_Tuning, Any]] = {}

    def tune(self, publishers: Sequence[Endpoint], try_another: bool) -> bool:
        """Follow the publishers, and return whether anything changed.

        A node of an earlier heat may be among them, so `try_another` moves on to the next type.
        """
        before = dict(self._subscriptions)
        for topic in self.topics:
            usable = [p for p in publishers if p.topic == topic and p.kind in kinds_on(topic)]
            if kinds := sorted({publisher.kind for publisher in usable}):
                now = self._subscriptions[topic][0].kind if topic in self._subscriptions else ""
                kind = kinds[(kinds.index(now) + try_another) % len(kinds) if now in kinds else 0]
                self._listen(
                    topic, _Tuning(kind, any(p.is_lossy for p in usable if p.kind == kind))
                )
        return self._subscriptions != before

    def expect_the_usual(self) -> None:
        """For a node that makes its publisher only when it has something to say."""
        for topic in set(self.topics) - self._subscriptions.keys():
            is_for_twists = topic.endswith(f"/{CMD_VEL}")
            self._listen(topic, _Tuning(_TWIST if is_for_twists else kinds_on(topic)[0]))

    def close(self) -> None:
        while self._subscriptions:
            self._own.unsubscribe(self._subscriptions.popitem()[1][1])

    def _listen(self, topic: str, tuning: _Tuning) -> None:
        if topic in self._subscriptions:
            if self._subscriptions[topic][0] == tuning:
                return
            self._own.unsubscribe(self._subscriptions.pop(topic)[1])
        subscription = self._own.subscribe(
            class_of(tuning.kind),
            topic,
            lambda message: self._on_command(tuning.kind, message),
            _BEST_EFFORT if tuning.is_lossy else RELIABLE,
        )
        self._subscriptions[topic] = tuning, subscription


def kinds_on(topic: str) -> list[str]:
    """The types of message that count on a command topic."""
    is_for_joints = topic.endswith(f"/{COMMAND}")
    return [kind for kind in _INSTALLED if (kind == JOINT_STATE) == is_for_joints]
