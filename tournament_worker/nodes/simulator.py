"""The simulator node: loads each ordered trial paused, and runs it once it is unpaused.

It also drives learners, which change slots from heat to heat and so fit no policy node.
"""

import contextlib
import functools
import importlib.util
import time
from typing import Protocol

from tournament_worker.base.errors import SimulatorError
from tournament_worker.nodes import names
from tournament_worker.nodes.audience import Audience
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.car_link import CarLink
from tournament_worker.nodes.entities import Entities
from tournament_worker.nodes.payloads import RunTrial, TrialReport
from tournament_worker.nodes.recording import Recording
from tournament_worker.nodes.spun_node import SPIN_S
from tournament_worker.nodes.step import Step
from tournament_worker.nodes.trial_drivers import TrialDrivers
from tournament_worker.outputs.ros.making import Message
from tournament_worker.race.heat_runner import new_batch
from tournament_worker.race.learners import Learners
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import TrialOrder
from tournament_worker.race.steps import pack
from tournament_worker.sim.factory import SimulatorCache

_POLL_S = 0.0005
"""rclpy cannot wait in two domains at once, so it then looks into each in turn."""


class _ReplacedError(Exception):
    """The orchestrator has ordered another trial, and this one no longer counts."""


class _StateServices(Protocol):
    def show(self, entities: Entities, stamp: Message) -> None: ...

    def hide(self) -> None: ...


class SimulatorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("simulator", eager=True)
        self._order: RunTrial | None = None
        self._pausers = {"orchestrator"}
        self._simulators, self._served = SimulatorCache(), 0.0
        self._learners = Learners()
        self.time_scale = self.parameter("time_scale", 0.0, "1 is real time; 0 as fast as possible")
        startup_s = self.parameter("startup_timeout_s", 60.0, "For an entrant's node to join")
        self.links = [CarLink(self, slot) for slot in range(len(self.cars))]
        self.audience = Audience(self, startup_s)
        self._state_services = self._offer_state_services()
        self._report = self.sender(names.TRIAL_REPORT)
        self.receive(names.TRIAL_ORDER, RunTrial, self._on_order)
        self.serve(names.PAUSE, self.pause)
        self.serve(names.UNPAUSE, self.unpause)
        self.serve(names.HOLD, functools.partial(self.pause, "orchestrator"))
        self.serve(names.RELEASE, functools.partial(self.unpause, "orchestrator"))
        self.recording = recording = Recording()
        for slot, car in enumerate(self.cars):
            self.serve(f"{car}/{names.SUBSCRIBE_MP4}", functools.partial(recording.subscribe, slot))
            self.serve(
                f"{car}/{names.UNSUBSCRIBE_MP4}", functools.partial(recording.unsubscribe, slot)
            )

    @property
    def paused(self) -> bool:
        return bool(self._pausers)

    def pause(self, who: str = "outsider") -> None:
        self._pausers.add(who)

    def unpause(self, who: str = "outsider") -> None:
        self._pausers.discard(who)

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

    def spin_once(self, timeout_s: float = SPIN_S) -> bool:
        """Spin in every domain."""
        has_come = any([side.own.spin_once(0) for side in self.audience.sides.values()])  # noqa: C419
        if self.audience.sides:
            timeout_s = 0 if has_come else min(timeout_s, _POLL_S)
        if time.monotonic() - self._served > SPIN_S:
            self._served = time.monotonic()
            for topics in self.audience.domains:
                topics.visualization.serve_newcomers()
        return super().spin_once(timeout_s) or has_come

    def wait(self, timeout_s: float = SPIN_S) -> bool:
        """Spin during a trial. If a node dies, the orchestrator ends this wait with a new order."""
        has_come = self.spin_once(timeout_s)
        if self._order is not None:
            raise _ReplacedError
        return has_come

    def show_states(self, step: Step) -> None:
        for services in self._state_services:
            if step.entities:
                services.show(step.entities, step.stamp)
            else:
                services.hide()

    def close(self) -> None:
        self._learners.close()
        self.audience.close()
        self._simulators.close()
        super().close()

    def _offer_state_services(self) -> list[_StateServices]:
        offered: list[_StateServices] = []
        if importlib.util.find_spec("gazebo_msgs"):
            from tournament_worker.nodes.gazebo_state import GazeboState

            offered.append(GazeboState(self))
        if importlib.util.find_spec("simulation_interfaces"):
            from tournament_worker.nodes.simulation_state import SimulationState

            offered.append(SimulationState(self, self))
        return offered

    def _on_order(self, order: RunTrial) -> None:
        if order.instance_ids["simulator"] == self.instance_id:
            self._order = order

    def _learners_of(self, trial: TrialOrder) -> Learners | None:
        pairing = trial.heat.pairing
        if not pairing or (pairing.heat, trial.index) == (1, 0):
            self._learners.close()
        elif not self._learners.await_this(trial):
            raise SimulatorError("the simulator node was started again, and has lost its learners")
        return self._learners if pairing else None

    def _run(self, order: RunTrial) -> TrialReport:
        self.pause("orchestrator")
        self.recording.begin_trial(order.heat_token)
        learners = self._learners_of(order.trial)
        batch = new_batch([order.trial.heat], self._simulators)
        drivers = TrialDrivers(self, order, batch)
        with contextlib.closing(RaceLoop(batch, drivers, learners)) as loop:
            loop.begin(0, order.trial)
            self._report(TrialReport(token=order.token, is_over=False))
            while not (ended := loop.step()):
                pass
        drivers.finish()
        ((_, result),) = ended
        return TrialReport(
            token=order.token,
            steps=pack([result.steps]),
            forfeits=result.forfeits,
            timed_out=result.timed_out,
            warnings=result.warnings,
            recorded=self.recording.spans,
            not_repeatable_because=drivers.not_repeatable_because + result.not_repeatable_because,
        )


def main() -> int:
    return run_node(SimulatorNode)


if __name__ == "__main__":
    raise SystemExit(main())
