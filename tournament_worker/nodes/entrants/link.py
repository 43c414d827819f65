"""The simulator node's end of one heat with an entrant's own ROS node."""

import logging
import time
from collections.abc import Collection

from tournament_worker.nodes import names
from tournament_worker.nodes.conversions import COMMAND_READERS, tick_of
from tournament_worker.nodes.entrants.command_topics import CommandTopics, kinds_on
from tournament_worker.nodes.entrants.exchange import Connection, Exchange
from tournament_worker.nodes.entrants.survey import Endpoint, Survey
from tournament_worker.nodes.make import make
from tournament_worker.nodes.payloads import RunTrial
from tournament_worker.nodes.race_topics import RaceTopics
from tournament_worker.outputs.ros.making import Message, stamp_of
from tournament_worker.outputs.ros.names import CLOCK, SIGNATURE, TF
from tournament_worker.policies.protocol import Fault, too_slow

_log = logging.getLogger(__name__)

_SURVEY_S, _NEXT_TYPE_S = 0.05, 5.0
_LONGEST_GAP_S = 1.0
"""A longer gap between two looks means that we were suspended or busy, and is not counted."""


class EntrantLink:
    def __init__(
        self,
        topics: RaceTopics,
        order: RunTrial,
        slot: int,
        startup_s: float,
        ours: Collection[str],
    ) -> None:
        """`ours` are the absolute names of the tournament's nodes in the domain of `topics`."""
        heat, car = order.trial.heat, topics.cars[slot]
        self.exchange = Exchange(
            order.first_tick, heat.vehicle.step_s, startup_s, heat.race.decision_timeout_s
        )
        self.topics, self._slot, self._own = topics, slot, topics.own
        self._name, self._vehicle = heat.entrants[slot].name, heat.vehicle
        self._survey, role = Survey(self._own, ours), order.hookups[self._name].role
        self._role = role
        heard = map(self._own.absolute, names.command_topics(car, role))
        self._commands = CommandTopics(self._own, list(heard), self._on_command)
        self._first_tick, self._clock_lead = order.first_tick, 0
        self._endpoints: set[bytes] = set()
        self._wrong_signature: str | None = None
        self._looked, self._surveyed_s, self._tried_s = time.monotonic(), 0.0, 0.0
        if "command" not in heat.entrants[slot].options:
            also = f" or {self._own.absolute(names.GYM_COMMANDS[role][0])}" if role else ""
            place = self._own.absolute(car) + also, self._own.node.context.get_domain_id()
            _log.info("The node of %s is to drive %s, in domain %d", self._name, *place)

    def look(self, paused: bool) -> None:
        """Let time pass, unless the race is paused, and follow the node's topics."""
        exchange = self.exchange
        last, self._looked = self._looked, time.monotonic()
        exchange.now_s += 0 if paused else min(self._looked - last, _LONGEST_GAP_S)
        is_time = exchange.now_s - self._surveyed_s >= _SURVEY_S
        if (is_time or exchange.is_due) and (exchange.is_joining or exchange.is_silent):
            self._follow_topics()
        lead = int(exchange.clock_lead_s * self._vehicle.control_rate_hz)
        if lead > self._clock_lead:
            self._clock_lead = lead
            self.topics.show_clock(
                stamp_of(make, self._first_tick + lead, self._vehicle.control_rate_hz)
            )

    def fault(self) -> Fault:
        """Why a node that is late forfeits, from what was seen of it."""
        allowed_s, causes = self.exchange.allowed_s, self._causes()
        what = too_slow(allowed_s).reason
        if self.exchange.is_joining:
            causes = causes or self._survey.describe_nodes()
            what = f"its node {'gave no command' if causes else 'did not join'}"
            what += f" within {allowed_s:g} s"
        return Fault(f"{what}: {'; '.join(causes)}" if causes else what, timed_out=True)

    def close(self) -> None:
        self._commands.close()

    def _follow_topics(self) -> None:
        exchange, self._surveyed_s = self.exchange, self.exchange.now_s
        publishers = self._survey.publishers(self._commands.topics)
        subscribers = self._survey.subscribers(self.topics.topics_of(self._slot))
        is_unheard = exchange.is_joining and exchange.is_silent
        if is_stuck := is_unheard and exchange.now_s - self._tried_s > _NEXT_TYPE_S:
            self._tried_s = exchange.now_s
        is_new = self._commands.tune(publishers, try_another=is_stuck)
        if subscribers and not publishers and exchange.is_silent:
            self._commands.expect_the_usual()
        endpoints = {endpoint.id for endpoint in (*publishers, *subscribers)}
        if endpoints != self._endpoints:
            is_new, self._endpoints = True, endpoints
            for subscriber in subscribers:
                self.topics.satisfy(subscriber.topic, subscriber.qos)
        exchange.connect(self._connection(publishers, subscribers), is_new)

    def _connection(self, publishers: list[Endpoint], subscribers: list[Endpoint]) -> Connection:
        drivers = {publisher.node for publisher in publishers}
        clock, frames = f"/{CLOCK}", f"/{TF}"
        shared = self._survey.subscribers({clock, frames, *map(self._own.absolute, (CLOCK, TF))})
        read = [each for each in (*subscribers, *shared) if each.node in drivers]
        clocks = {each.topic for each in read if each.topic.endswith(clock)}
        changing = {each.topic for each in read if each.kind != "sensor_msgs/CameraInfo"} - clocks
        return Connection(
            subscribes=bool(subscribers),
            publishes=bool(publishers),
            is_lossy=any(
                each.is_lossy for each in (*publishers, *read) if each.topic not in clocks
            ),
            follows_clock=bool(clocks),
            changing_topics=tuple(sorted(changing)),
        )

    def _causes(self) -> list[str]:
        causes = []
        if self.exchange.is_joining and self._role == "opp" and self._rivals_topic_is_shared():
            causes.append(
                f"two nodes publish on {self._own.absolute(names.DRIVE)}, which is its rival's. "
                "Give one of them another `domain`, or a `command`"
            )
        if self._wrong_signature:
            causes.append(f"commands came that were signed {self._wrong_signature[:80]!r}")
        if self.exchange.misstamped:
            causes.append("commands came with the stamp of another step")
        for node, topic, kind, *_ in self._survey.publishers(self._commands.topics):
            if kind not in (kinds := kinds_on(topic)):
                causes.append(f"{node} publishes {kind} on {topic}, which takes {_any_of(kinds)}")
        feeds = self.topics.topics_of(self._slot)
        for node, topic, kind, *_ in self._survey.subscribers(feeds):
            if kind != feeds[topic].kind:
                causes.append(f"{node} expects {kind} on {topic}, which has {feeds[topic].kind}")
            elif self.exchange.is_joining and not self.topics.offers(feeds[topic]):
                causes.append(
                    f"{node} waits for {topic}, but race.sensors (or in Gazebo, options.sensors) "
                    f"leaves out {feeds[topic].sensor}"
                )
        return causes

    def _rivals_topic_is_shared(self) -> bool:
        return len(self._survey.publishers([self._own.absolute(names.DRIVE)])) > 1

    def _on_command(self, kind: str, message: Message) -> None:
        header = getattr(message, "header", None)
        signature = header.frame_id if header else ""
        is_signed = signature.startswith(SIGNATURE)
        if is_signed and signature != SIGNATURE + self._name:
            self._wrong_signature = signature
            return
        tick = tick_of(header.stamp, self._vehicle.control_rate_hz) if header else 0
        self.exchange.receive(COMMAND_READERS[kind](message, self._vehicle), tick, is_signed)


def _any_of(kinds: list[str]) -> str:
    lacks = len(kinds) > 1 and not any(kind.startswith("ackermann") for kind in kinds)
    return " or ".join(kinds) + " (the tournament lacks ackermann_msgs)" * lacks
