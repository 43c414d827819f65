"""The process in which `api.run` and `api.check` work: `python -m ...job VERB ARGUMENTS_AS_JSON`.

Ray, Numba and torch print, and change the signal handlers and environment of whoever loads them.
Here they cannot reach the caller's program, and stopping this process stops all of the work.
"""

import contextlib
import json
import logging
import sys
from collections.abc import Callable
from typing import Any

from tournament_worker.base.exit_status import exit_status
from tournament_worker.base.profiling import storing_profiles
from tournament_worker.base.relay import parent_link
from tournament_worker.confinement import settings
from tournament_worker.outputs.layout import PROFILES
from tournament_worker.running.events import Event
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.locations import open_store

_log = logging.getLogger("tournament_worker.bringup.job")


def main(verb: str, arguments: dict[str, Any]) -> int:
    link = parent_link()
    send = link.send_event if link else print
    if arguments.pop("unconfined"):
        settings.leave_unconfined()
    if verb == "check":
        from tournament_worker.running.checking import check

        send(check(**arguments))
        return 0
    engine, store = arguments.pop("engine"), open_store(arguments["out"])
    profiles = storing_profiles(lambda name, content: store.write(PROFILES + name, content))
    with profiles if arguments.pop("profile") else contextlib.nullcontext():
        if engine == "ros":
            _run_on_ros(send, **arguments)
        else:
            _run_without_ros(send, engine, **arguments)
    return 0


def _run_on_ros(on_event: Callable[[Event], object], workers: int | None, **graph: Any) -> None:
    from tournament_worker.bringup.graph import describe_graph
    from tournament_worker.bringup.supervisor import Supervisor

    if (workers or 1) > 1:
        _log.warning("the ROS graph races one heat at a time; --workers needs --engine local")
    Supervisor(describe_graph(**graph), graph["out"], on_event).run()


def _run_without_ros(
    on_event: Callable[[Event], object],
    engine_name: str,
    file: str,
    out: str,
    workers: int | None,
    allow_code: bool,
    simulator: SimulatorName | None,
    ray_address: str | None,
) -> None:
    from tournament_worker.competition.plan import make_plan, refuse_ros_entrants
    from tournament_worker.running.engines.local import LocalEngine, available_cores
    from tournament_worker.running.engines.ray import RayEngine
    from tournament_worker.running.tournament_runner import TournamentRunner

    plan, store = make_plan(file, allow_code, out=out, simulator=simulator), open_store(out)
    refuse_ros_entrants(plan)
    workers = workers or (1 if plan.tournament.gui else available_cores())  # Each opens a window.
    on_ray = engine_name == "ray"
    engine = RayEngine(out, workers, ray_address) if on_ray else LocalEngine(store, workers)
    with contextlib.closing(engine):
        TournamentRunner(plan, store, on_event).run(engine)


if __name__ == "__main__":
    raise SystemExit(exit_status(lambda: main(sys.argv[1], json.loads(sys.argv[2]))))
