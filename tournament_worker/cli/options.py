"""Options that several verbs share."""

import argparse
import contextlib
import math

from tournament_worker.spec.simulator_choice import VARIABLE
from tournament_worker.spec.tournament import SIMULATORS


def add_allow_code(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-code",
        action="store_true",
        help="run entrants' code and reward functions, confined",
    )
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="run that code with your own rights, on a system that cannot confine it",
    )


def add_simulator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--simulator",
        type=str.lower,
        choices=SIMULATORS,
        help=f"replaces the file's; by default ${VARIABLE}, if it is set",
    )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=count, metavar="N", help="processes that race; by default one a core"
    )


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def from_zero(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up")
