"""The process in which the API works: `python -m ...job VERB ARGUMENTS_AS_JSON`.

Ray, Numba and torch print, and change the signal handlers and environment of whoever loads them.
Here they cannot reach the caller's program, and stopping this process stops all of the work.
"""

import contextlib
import functools
import gc
import json
import logging
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from tournament_worker.base.exit_status import exit_status
from tournament_worker.base.processes import available_cores
from tournament_worker.base.profiling import storing_profiles
from tournament_worker.base.relay import parent_link
from tournament_worker.bringup.resumption import Resumption
from tournament_worker.confinement import settings
from tournament_worker.outputs.layout import PROFILES
from tournament_worker.running.events import Event, Finished, Published
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.locations import open_store

if TYPE_CHECKING:
    from tournament_worker.competition.plan import Plan

_Listener: TypeAlias = Callable[[Event], object]

_log = logging.getLogger("tournament_worker.bringup.job")


def main(verb: str, arguments: dict[str, Any]) -> int:
    gc.set_threshold(50_000)  # Or it would search a large league's results again and again.
    link = parent_link()
    send = link.send_event if link else print
    if arguments.pop("unconfined"):
        settings.leave_unconfined()
    if verb == "check":
        from tournament_worker.running.checking import check

        send(Resumption(send).despite_damage(lambda: check(**arguments)))
        return 0
    (_run if verb == "run" else _league)(_Job(**arguments), send)
    return 0


@dataclass(frozen=True)
class _Job:
    file: str
    out: str
    reuse: list[str]
    engine: str
    simulator: SimulatorName | None
    workers: int | None
    allow_code: bool
    profile: bool
    round: str = ""
    ray_address: str | None = None
    namespace: str = "/"
    time_scale: float | None = None


def _run(job: _Job, send: _Listener) -> None:
    reuse: list[str] = []
    if job.reuse:  # These imports are slow, and no node starts until they are done.
        from tournament_worker.running.league.output import outputs_to_reuse

        reuse = outputs_to_reuse(job.reuse)
    resumption = Resumption(send)
    pass_on = functools.partial(resumption.pass_on, job.out)

    def race() -> None:
        if job.engine == "ros":  # The orchestrator makes the plan.
            _race_on_ros(job, pass_on, None, job.out, reuse)
        else:
            from tournament_worker.competition.plan import make_plan
            from tournament_worker.outputs.vacancy import is_begun

            plan = make_plan(
                job.file,
                job.allow_code,
                out=job.out,
                simulator=job.simulator,
                resuming=is_begun(job.out),
            )
            _race_without_ros(job, pass_on, plan, job.out, reuse)

    with _profiled(job, job.out):
        resumption.despite_damage(race)


def _league(job: _Job, send: _Listener) -> None:
    from tournament_worker.running.league.round_runner import republish, run_round

    if not job.round:
        send(Published(republish(job.file, job.out)))
        return

    resumption = Resumption(send)

    def race(plan: "Plan", out: str, reuse: Sequence[str]) -> None:
        with _profiled(job, out):
            (_race_on_ros if job.engine == "ros" else _race_without_ros)(
                job, functools.partial(resumption.pass_on, out), plan, out, reuse
            )

    results, season = resumption.despite_damage(
        lambda: run_round(
            job.file, job.out, job.round, job.allow_code, job.simulator, job.reuse, race
        )
    )
    send(Finished(results))
    send(Published(season))


def _profiled(job: _Job, out: str) -> contextlib.AbstractContextManager[object]:
    store = open_store(out)
    profiles = storing_profiles(lambda name, content: store.write(PROFILES + name, content))
    return profiles if job.profile else contextlib.nullcontext()


def _race_on_ros(
    job: _Job, send: _Listener, plan: "Plan | None", out: str, reuse: Sequence[str]
) -> None:
    from tournament_worker.bringup.graph import describe_graph
    from tournament_worker.bringup.supervisor import Supervisor

    if (job.workers or 1) > 1:
        _log.warning("the ROS graph races one heat at a time; --workers needs --engine local")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".json") as resolved:
        if plan:
            print(plan.model_dump_json(), file=resolved, flush=True)
        graph = describe_graph(
            *(job.file, out, job.time_scale, job.allow_code, job.namespace),
            simulator=job.simulator,
            reuse=reuse,
            plan_file=resolved.name if plan else None,
            suggest_local=not job.time_scale and job.namespace == "/",  # Or ROS is wanted.
        )
        Supervisor(graph, send).run()


def _race_without_ros(
    job: _Job, send: _Listener, plan: "Plan", out: str, reuse: Sequence[str]
) -> None:
    from tournament_worker.competition.plan import refuse_ros_entrants
    from tournament_worker.running.engines.local import LocalEngine
    from tournament_worker.running.engines.ray import RayEngine
    from tournament_worker.running.tournament_runner import TournamentRunner

    refuse_ros_entrants(plan)
    store = open_store(out)
    workers = job.workers or (1 if plan.tournament.gui else available_cores())  # A window each.
    on_ray = job.engine == "ray"
    engine = RayEngine(out, workers, job.ray_address) if on_ray else LocalEngine(store, workers)
    with contextlib.closing(engine):
        TournamentRunner(plan, store, send, reuse=reuse).run(engine, quick=bool(job.round))


if __name__ == "__main__":
    raise SystemExit(exit_status(lambda: main(sys.argv[1], json.loads(sys.argv[2]))))
