"""The simulator node: runs each ordered trial in lock-step with the policy nodes."""

import contextlib
import functools
import time

from rosgraph_msgs.msg import Clock

from tournament_worker.base.errors import SimulatorError
from tournament_worker.nodes import names
from tournament_worker.nodes.base import SPIN_S, GraphNode, run_node
from tournament_worker.nodes.car_link import ONLY_ARENA, CarLink
from tournament_worker.nodes.conversions import stamp_of
from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.outside import is_outside
from tournament_worker.nodes.payloads import LoadPolicy, RunTrial, TrialReport
from tournament_worker.nodes.visualization import Visualization
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import Decisions, policy_seed
from tournament_worker.race.heat_runner import new_batch
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.steps import pack
from tournament_worker.sim.factory import SimulatorCache
from tournament_worker.vehicles.sensors import STATE

_ASK_AGAIN_S = 0.5


class _ReplacedError(Exception):
    """The orchestrator has ordered another trial, and this one no longer counts."""


class SimulatorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("simulator", wakes_each_step=True)
        self._order: RunTrial | None = None
        self._pausers: set[str] = set()
        self._simulators = SimulatorCache()
        self.time_scale = self.parameter("time_scale", 0.0, "1 is real time; 0 as fast as possible")
        startup_s = self.parameter("startup_timeout_s", 60.0, "For an entrant's node to join")
        self.links = [CarLink(self, slot, startup_s) for slot in range(len(self.cars))]
        self.visualization = Visualization(self)
        self.clock = self.publisher(Clock, names.CLOCK)
        self._report = self.sender(names.TRIAL_REPORT)
        self.receive(names.TRIAL_ORDER, RunTrial, self._on_order)
        for who, pause, unpause in (
            ("outside", names.PAUSE, names.UNPAUSE),
            ("orchestrator", names.HOLD, names.RELEASE),
        ):
            self.serve(pause, functools.partial(self._pausers.add, who))
            self.serve(unpause, functools.partial(self._pausers.discard, who))

    @property
    def paused(self) -> bool:
        return bool(self._pausers)

    def work(self) -> None:
        while True:
            order, self._order = self._order, None
            if order is None:
                self.spin_once()
                continue
            try:
                self._report(self._run(order))
            except SimulatorError as error:
                self._simulators.close()
                self._report(TrialReport(token=order.token, failure=str(error)))
            except _ReplacedError:
                continue

    def wait(self, timeout_s: float = SPIN_S) -> None:
        """Spin during a trial. If a node dies, the orchestrator ends this wait with a new order."""
        self.spin_once(timeout_s)
        if self._order is not None:
            raise _ReplacedError

    def close(self) -> None:
        self._simulators.close()
        super().close()

    def _on_order(self, order: RunTrial) -> None:
        if order.instance_ids["simulator"] == self.instance_id:
            self._order = order

    def _run(self, order: RunTrial) -> TrialReport:
        batch = new_batch([order.trial.heat], self._simulators)
        drivers = _TopicDrivers(self, order, batch)
        with contextlib.closing(RaceLoop(batch, drivers)) as loop:
            loop.begin(0, order.trial)
            while not (ended := loop.step()):
                pass
        drivers.publish(batch)
        ((_, result),) = ended
        return TrialReport(
            token=order.token,
            steps=pack([result.steps]),
            forfeits=result.forfeits,
            timed_out=result.timed_out,
            warnings=result.warnings,
        )


class _TopicDrivers:
    """One trial's policies, at the far end of their cars' topics."""

    def __init__(self, own: SimulatorNode, order: RunTrial, batch: Batch) -> None:
        self._own, self._order, self._track = own, order, batch.track
        self._tick, self._due = order.first_tick, 0.0
        heat, self._vehicle = order.trial.heat, batch.vehicle
        self._links = own.links[: len(heat.entrants)]
        self._entities = Entities(batch, own.cars)
        self._available: set[str] = {STATE, *(s for e in heat.entrants for s in e.sensors)}
        if heat.simulator == "builtin":  # Gazebo has only the sensors that it was started with.
            self._available = {STATE, *heat.vehicle.sensors}
        if heat.race.sensors is not None and any(map(is_outside, heat.entrants)):
            self._available &= set(heat.race.sensors)  # Its node can subscribe to anything.

    def begin(self, arena: int, trial: TrialOrder) -> None:
        self._own.visualization.begin(trial, self._track)
        entrants = dict(enumerate(trial.heat.entrants))
        policies = names.policy_names(len(self._own.links))
        for slot, link in enumerate(self._own.links):
            seat = LoadPolicy(
                token=self._order.token,
                heat_token=self._order.heat_token,
                instance_id=self._order.instance_ids[policies[slot]],
                entrant=None if slot in trial.forfeits else entrants.get(slot),
                vehicle=self._vehicle,
                seed=policy_seed(trial, slot),
                timeout_s=trial.heat.race.decision_timeout_s,
                first_tick=self._tick,
            )
            link.seat(seat)

    def decide(self, batch: Batch) -> Decisions:
        while self._own.paused or not all(link.ready for link in self._links):
            self._own.wait()
        self.publish(batch)
        asked = [link for link, asking in zip(self._links, batch.asking[0], strict=True) if asking]
        self._wait_for_answers(asked)
        self._keep_pace()
        self._entities.apply_moves()
        decisions = Decisions.blank(batch)
        for link in asked:
            if link.answer:
                decisions.fill(ONLY_ARENA, link.slots, link.answer)
        self._tick += 1
        return decisions

    def publish(self, batch: Batch) -> None:
        for link, asking in zip(self._links, batch.asking[0].tolist(), strict=True):
            link.publish(batch, self._tick, asking, self._available)
        stamp = stamp_of(self._tick, self._vehicle.control_rate_hz)
        self._own.clock.publish(Clock(clock=stamp))
        self._own.visualization.show(self._entities if STATE in self._available else None, stamp)

    def _wait_for_answers(self, asked: list[CarLink]) -> None:
        again = time.monotonic() + _ASK_AGAIN_S
        while silent := [link for link in asked if link.answer is None]:
            if time.monotonic() > again:
                again = time.monotonic() + _ASK_AGAIN_S
                for link in silent:
                    link.ask_again()
            self._own.wait()
            for link in silent:
                link.enforce_deadline(self._own.paused)

    def _keep_pace(self) -> None:
        """Hold the step back until it is due, and while paused. Lost time is not made up."""
        if self._own.time_scale:
            self._due = max(
                self._due + self._vehicle.step_s / self._own.time_scale, time.monotonic()
            )
            while (early_s := self._due - time.monotonic()) > 0:
                self._own.wait(early_s)
        while self._own.paused:
            self._own.wait()


def main() -> int:
    return run_node(SimulatorNode)


if __name__ == "__main__":
    raise SystemExit(main())
