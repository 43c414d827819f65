"""One trial's drivers, at the far end of their cars' topics, as the race loop sees them."""

import time
from typing import TYPE_CHECKING

import numpy as np

from tournament_worker.nodes import names
from tournament_worker.nodes.car_link import CarLink
from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.entrants.hookups import is_ros_node
from tournament_worker.nodes.entrants.side_domain import SideDomain
from tournament_worker.nodes.payloads import LoadPolicy, RunTrial
from tournament_worker.nodes.spun_node import SPIN_S
from tournament_worker.nodes.step import ONLY_ARENA, Step
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import Decisions, policy_seed
from tournament_worker.race.order import HeatOrder, TrialOrder
from tournament_worker.vehicles.sensors import STATE

if TYPE_CHECKING:
    from tournament_worker.nodes.simulator import SimulatorNode

_MOST_BACKLOG = 50
"""Messages to work off before a step in real time, so that the held command is the latest."""


class TrialDrivers:
    def __init__(self, own: "SimulatorNode", order: RunTrial, batch: Batch) -> None:
        self._own, self._order, self._batch = own, order, batch
        self._tick, self._due = order.first_tick, 0.0
        self._links = own.links[: len(order.trial.heat.entrants)]
        self._entities = Entities(batch, own.cars)
        self._available = _available_sensors(order.trial.heat)
        self._learners = order.trial.heat.learners
        """The race loop drives these slots, and their policy nodes stay empty."""
        self._learners_asked: list[int] = []

    @property
    def not_repeatable_because(self) -> tuple[str, ...]:
        entrants, links = self._order.trial.heat.entrants, self._own.audience.links
        return tuple(
            f"the node of {entrants[slot].name} {why}"
            for slot in sorted(links)
            if (why := links[slot].exchange.not_repeatable_because)
        )

    def begin(self, arena: int, trial: TrialOrder) -> None:
        audience, order = self._own.audience, self._order
        audience.begin(order, self._batch.track, self._available)
        entrants = dict(enumerate(trial.heat.entrants))
        policies = names.policy_names(len(self._own.links))
        for slot, link in enumerate(self._own.links):
            link.entrant_link = audience.links.get(slot)
            place = link.entrant_link and link.entrant_link.topics.own
            side = place if isinstance(place, SideDomain) else None
            seat = LoadPolicy(
                token=order.token,
                heat_token=order.heat_token,
                instance_id=order.instance_ids[policies[slot]],
                entrant=None if slot in (*trial.forfeits, *self._learners) else entrants.get(slot),
                vehicle=self._batch.vehicle,
                seed=policy_seed(trial, slot),
                timeout_s=trial.heat.race.decision_timeout_s,
                first_tick=self._tick,
                side_domain=side.domain if side else None,
                is_own_domain=bool(side and side.is_own),
                isolates=order.isolates,
            )
            link.seat(seat, audience.domains)

    def decide(self, batch: Batch) -> Decisions:
        own = self._own
        # Even the policy node of an empty car must be ready: it stops the last heat's command.
        while own.paused or not all(link.ready for link in own.links):
            own.wait()
        self._publish(batch.asking[0].tolist())
        slots = np.flatnonzero(batch.asking[0]).tolist()
        self._learners_asked = [slot for slot in slots if slot in self._learners]
        asked = [self._links[slot] for slot in slots if slot not in self._learners]
        if not asked:  # Only learners drive, and a pause or a new order must still be heard.
            own.wait(0)
        while not all(link.answer for link in asked):
            self._wait(asked)
        is_real_time = any(link.is_real_time for link in asked)
        self._keep_pace(asked, min(own.time_scale or 1, 1) if is_real_time else own.time_scale)
        for _ in range(_MOST_BACKLOG * is_real_time):
            if not self._wait(asked, 0):
                break
        self._entities.apply_moves()
        decisions = Decisions.blank(batch)
        for link in asked:
            if link.answer:
                decisions.fill(ONLY_ARENA, np.array([link.slot]), link.answer)
        own.recording.leave(self._tick)
        self._tick += 1
        return decisions

    def finish(self) -> None:
        """Show the last step, and listen for commands that entrants' nodes had left over."""
        self._own.recording.end_trial(self._tick)
        self._publish([False] * len(self._links))
        links = self._own.audience.links.values()
        while not all(link.exchange.is_over for link in links):
            self._own.wait()
            for link in links:
                link.look(paused=False)

    def _publish(self, asking: list[bool]) -> None:
        for slot in self._learners_asked:  # Their answers to the step before.
            row, entrant = self._batch.rows[0, slot], self._order.trial.heat.entrants[slot]
            command = row[["steering_deg", "throttle_mps"]].tolist()
            self._links[slot].show_command(command, entrant.name)
        step = Step(self._batch, self._entities, self._tick, self._available)
        for topics in self._own.audience.domains:
            topics.show(step)
        for link, is_asking in zip(self._links, asking, strict=True):
            link.publish(step, is_asking)
        self._own.show_states(step)

    def _wait(self, asked: list[CarLink], timeout_s: float = SPIN_S) -> bool:
        has_come = self._own.wait(timeout_s)
        for link in asked:
            link.follow_up(self._own.paused)
        return has_come

    def _keep_pace(self, asked: list[CarLink], time_scale: float) -> None:
        """Hold the step back until it is due, and while paused. Lost time is not made up."""
        if time_scale:
            self._due = max(self._due + self._batch.vehicle.step_s / time_scale, time.monotonic())
            while (early_s := self._due - time.monotonic()) > 0:
                self._wait(asked, early_s)
        while self._own.paused:
            self._wait(asked)


def _available_sensors(heat: HeatOrder) -> set[str]:
    sensors = {STATE, *heat.vehicle.sensors}
    if heat.simulator != "builtin":  # Gazebo has only the sensors that it was started with.
        sensors = {STATE, *(sensor for entrant in heat.entrants for sensor in entrant.sensors)}
    if heat.race.sensors is not None and any(map(is_ros_node, heat.entrants)):
        sensors &= set(heat.race.sensors)  # Its node can subscribe to anything.
    return sensors
