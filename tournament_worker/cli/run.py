"""`tournament run`: race a tournament, or resume one."""

import argparse
import contextlib
import importlib.util
import logging
import os
from typing import TYPE_CHECKING

from tournament_worker.base.errors import InputError
from tournament_worker.cli import options
from tournament_worker.outputs.layout import PROFILES

if TYPE_CHECKING:
    from tournament_worker.running.engines.local import LocalEngine
    from tournament_worker.running.engines.ray import RayEngine
    from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="the tournament file; a DeepRacer container job names it in the environment instead",
    )
    parser.add_argument("--out", metavar="DIR_OR_S3", help="where the results go")
    parser.add_argument(
        "--engine", choices=("ros", "local", "ray"), help="where heats run (default: ros)"
    )
    parser.add_argument(
        "--ray-address", metavar="HOST:PORT", help="a Ray cluster, or auto; by default a local Ray"
    )
    options.add_workers(parser)
    options.add_allow_code(parser)
    parser.add_argument("--profile", action="store_true", help="store a profile of each process")
    parser.add_argument("--namespace", metavar="NAME", help="on ros, the whole graph's namespace")
    parser.add_argument(
        "--time-scale",
        type=options.time_scale,
        metavar="X",
        help="on ros, race at X times real time; 0, the default, is as fast as possible",
    )


def main(arguments: argparse.Namespace) -> int:
    from tournament_worker.base.profiling import collecting_profiles
    from tournament_worker.storage.locations import open_store

    file, out = _file_and_out(arguments)
    engine = arguments.engine or ("ray" if arguments.ray_address else _default_engine())
    if arguments.ray_address and engine != "ray":
        raise InputError("--ray-address needs --engine ray")
    arguments.engine = engine
    with collecting_profiles() if arguments.profile else contextlib.nullcontext() as profiles:
        status = (_run_on_ros if engine == "ros" else _run_without_ros)(file, out, arguments)
    if profiles and status == 0:
        store = open_store(out)
        for name, content in profiles.items():
            store.write(PROFILES + name, content)
    return status


def _file_and_out(arguments: argparse.Namespace) -> tuple[str, str]:
    from tournament_worker.spec.container import job_from_environment

    job = None if arguments.file else job_from_environment(os.environ)
    file, default_out = job or (arguments.file, None)
    if not file:
        raise InputError("name the tournament file: tournament run FILE --out DIR_OR_S3")
    if not (out := arguments.out or default_out):
        raise InputError("say where the results go, with --out DIR_OR_S3")
    return file, out


def _default_engine() -> str:
    if importlib.util.find_spec("rclpy"):
        return "ros"
    _log.warning("ROS 2 is not installed, so the heats run on --engine local; results are the same")
    return "local"


def _run_on_ros(file: str, out: str, arguments: argparse.Namespace) -> int:
    from tournament_worker.bringup.graph import describe_graph
    from tournament_worker.bringup.supervisor import run_graph

    if (arguments.workers or 1) > 1:
        _log.warning("the ROS graph races one heat at a time; --workers needs --engine local")
    scale, namespace = arguments.time_scale, arguments.namespace or "/"
    return run_graph(describe_graph(file, out, scale, arguments.allow_code, namespace))


def _run_without_ros(file: str, out: str, arguments: argparse.Namespace) -> int:
    from tournament_worker.competition.plan import make_plan, refuse_ros_entrants
    from tournament_worker.running.tournament_runner import TournamentRunner
    from tournament_worker.storage.locations import open_store

    if arguments.time_scale:
        raise InputError("--time-scale needs --engine ros")
    if arguments.namespace:
        raise InputError("--namespace needs --engine ros")
    plan, store = make_plan(file, arguments.allow_code), open_store(out)
    refuse_ros_entrants(plan)
    with contextlib.closing(_make_engine(store, arguments, plan.tournament.gui)) as engine:
        print(TournamentRunner(plan, store).run(engine))
    _log.info("Results are in %s", out)
    return 0


def _make_engine(
    store: "Store", arguments: argparse.Namespace, gui: bool
) -> "LocalEngine | RayEngine":
    from tournament_worker.running.engines.local import LocalEngine, available_cores

    workers = arguments.workers or (1 if gui else available_cores())  # A window for each worker.
    if arguments.engine == "local":
        return LocalEngine(store, workers)
    if not importlib.util.find_spec("ray"):
        raise InputError("Ray is not installed. Install this package's extra `ray`.")
    from tournament_worker.running.engines.ray import RayEngine

    return RayEngine(store.location, workers, arguments.ray_address)
