"""The engine inside the orchestrator: one heat at a time, a trial at a time, on the other nodes."""

import importlib
import logging
import math
import os
import uuid
from collections.abc import Generator, Iterator, Sequence
from typing import TypeAlias, TypeVar

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.entrants.hookups import Hookup, hookups
from tournament_worker.nodes.monitor import LostHeatError, NodeMonitor
from tournament_worker.nodes.payloads import RunTrial, TrialReport
from tournament_worker.nodes.pending_heats import PendingHeats
from tournament_worker.outputs.ros.making import FIRST_TICK
from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.batch import TrialResult
from tournament_worker.race.heat import FinishedHeat, Heat
from tournament_worker.race.order import HeatOrder, TrialOrder
from tournament_worker.race.pairing import PairingRun, PastHeat, by_pairing
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import unpack
from tournament_worker.running.engines.backlog import Backlog

_log = logging.getLogger(__name__)

Result = TypeVar("Result")
Steps: TypeAlias = Generator[list[HeatRecord], None, Result]
"""A generator that yields the records of earlier heats while it waits, and returns a result."""

_MOST_FILMING = 3
"""Racing waits for the recorder beyond this many heats, so that results keep coming in."""


class GraphEngine:
    def __init__(self, own: GraphNode, out: str) -> None:
        self._own, self._namespace = own, own.node.get_namespace()
        self._hookups: dict[str, Hookup] = {}
        self._monitor, self._pending = NodeMonitor(own), PendingHeats(own, out)
        self._tick = FIRST_TICK
        self._rate_hz = 0
        self._isolates = False
        self._report = TrialReport(token="")
        self._order_trial = own.sender(names.TRIAL_ORDER)
        own.receive(names.TRIAL_REPORT, TrialReport, self._on_report)

    def enter(self, entrants: Sequence[Entrant]) -> None:
        """Make known the whole field, before any heat."""
        self._hookups = hookups(entrants, self._own.node.context.get_domain_id(), self._namespace)

    def race(
        self, orders: Sequence[HeatOrder], past: Sequence[PastHeat]
    ) -> Iterator[list[HeatRecord]]:
        if self._tick == FIRST_TICK:
            domain = os.environ.get("ROS_DOMAIN_ID", "0")
            _log.info("Racing on ROS_DOMAIN_ID=%s, in the namespace %s", domain, self._namespace)
        for group in by_pairing(orders):
            yield from self._race_to_the_end(group, past if group[0].pairing else ())
        yield from self._wait_for_films(most=0)
        while self._pending.uploading:
            yield from self._wait()

    def _wait_for_films(self, most: int) -> Steps[None]:
        while len(self._pending.filming) > most:
            self._pending.set_awaited(True)
            yield from self._wait()
        self._pending.set_awaited(False)

    def _wait(self) -> Iterator[list[HeatRecord]]:
        self._monitor.spin()
        if (records := self._pending.confirmed()) or not self._pending.uploading:
            yield records

    def _race_to_the_end(self, orders: list[HeatOrder], past: Sequence[PastHeat]) -> Steps[None]:
        """Race a heat or a pairing: again after our own failures, and alone after a timeout."""
        alone, backlog = False, Backlog(orders, workers=1, past=past)
        while orders:  # The backlog raises once a heat has failed too often.
            run = PairingRun(orders, backlog.past(orders), alone)
            try:
                while order := run.next_order():
                    yield from self._attempt(order, run, backlog, alone)
                    orders = list(run.unraced)
                alone = True
            except LostHeatError as error:
                backlog.failed(orders, str(error))
                self._isolates |= backlog.isolates

    def _attempt(
        self, order: HeatOrder, run: PairingRun, backlog: Backlog, alone: bool
    ) -> Steps[None]:
        yield from self._wait_for_films(0 if alone else _MOST_FILMING - 1)
        self._monitor.gather()
        instance_ids = self._monitor.instance_ids()
        rate_hz = order.vehicle.control_rate_hz  # Stages may differ, and the clock runs on.
        first_tick = self._tick = math.ceil(self._tick * rate_hz / (self._rate_hz or rate_hz))
        self._rate_hz = rate_hz
        if heat := run.add((yield from self._run_trials(order, instance_ids))):
            self._pending.add(heat, self._report.recorded, first_tick)
            backlog.finished(heat.record)

    def _run_trials(self, order: HeatOrder, instance_ids: dict[str, str]) -> Steps[FinishedHeat]:
        heat, token = Heat(order), uuid.uuid4().hex
        field = ", ".join(entrant.name for entrant in order.entrants)
        while trial := heat.next_trial():
            self._monitor.activity = {"heat": order.id, "trial": str(trial.index + 1)}
            self._own.rosout.say(logging.INFO, f"heat {order.id}, trial {trial.index + 1}: {field}")
            heat.add((yield from self._run_trial(trial, token, instance_ids)))
        return heat.finish()

    def _run_trial(
        self, trial: TrialOrder, heat_token: str, instance_ids: dict[str, str]
    ) -> Steps[TrialResult]:
        token, first_tick = f"{heat_token}/{trial.index}", self._tick
        # Should the trial be lost, stamps still rise.
        self._tick += trial.heat.vehicle.whole_steps(trial.time_limit_s) + 2
        self._order_trial(
            RunTrial(
                token=token,
                heat_token=heat_token,
                trial=trial,
                first_tick=first_tick,
                instance_ids=instance_ids,
                hookups=self._hookups,
                isolates=self._isolates,
            )
        )
        yield from self._report_on(token, is_over=False)
        if trial.index == 0 and trial.heat.views:  # A subscription lasts until the heat ends.
            for car in self._own.cars[: len(trial.heat.entrants)]:
                self._monitor.call(f"{car}/{names.SUBSCRIBE_MP4}")
        self._monitor.call(names.RELEASE)
        if len(trial.heat.entrants) > 1:  # The ratings need this slow import, and now we only wait.
            importlib.import_module("choix")
        report = yield from self._report_on(token, is_over=True)
        self._monitor.call(names.HOLD)
        (steps,) = unpack(report.steps)
        self._tick = first_tick + len(steps.cars)
        return TrialResult(
            steps, report.forfeits, report.timed_out, report.warnings, report.not_repeatable_because
        )

    def _report_on(self, token: str, is_over: bool) -> Steps[TrialReport]:
        while self._report.token != token or self._report.is_over < is_over:
            yield from self._wait()
            self._monitor.check_heat()
        if self._report.failure:
            raise LostHeatError(self._report.failure)
        return self._report

    def _on_report(self, report: TrialReport) -> None:
        self._report = report
