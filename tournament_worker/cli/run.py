"""`tournament run`: race a tournament, or resume one."""

import argparse
import contextlib
import logging
import os

from tournament_worker import api
from tournament_worker.cli import options
from tournament_worker.cli.progress_bar import ProgressBar
from tournament_worker.spec.container import job_from_environment

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="the tournament file; a DeepRacer container job names it in the environment instead",
    )
    parser.add_argument("--out", metavar="DIR_OR_S3", help="where the results go")
    parser.add_argument("--engine", choices=api.ENGINES, help="where heats run (default: ros)")
    parser.add_argument(
        "--ray-address", metavar="HOST:PORT", help="a Ray cluster, or auto; by default a local Ray"
    )
    options.add_simulator(parser)
    options.add_workers(parser)
    options.add_allow_code(parser)
    parser.add_argument("--profile", action="store_true", help="store a profile of each process")
    parser.add_argument("--namespace", metavar="NAME", help="on ros, the whole graph's namespace")
    parser.add_argument(
        "--time-scale",
        type=options.from_zero,
        metavar="X",
        help="on ros, race at X times real time; 0, the default, is as fast as possible",
    )


def main(arguments: argparse.Namespace) -> int:
    job = None if arguments.file else job_from_environment(os.environ)
    file, default_out = job or (arguments.file, None)
    if not file:
        raise api.InputError("name the tournament file: tournament run FILE --out DIR_OR_S3")
    if not (out := arguments.out or default_out):
        raise api.InputError("say where the results go, with --out DIR_OR_S3")
    keys = ("engine", "workers", "allow_code", "ray_address", "namespace", "time_scale", "profile")
    flags = {key: getattr(arguments, key) for key in (*keys, "simulator")}
    with contextlib.closing(ProgressBar()) as bar:
        results = api.run(file, out, on_event=bar.on_event, **flags)
    print(results)
    _log.info("Results are in %s", out)
    return 0
