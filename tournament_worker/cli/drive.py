"""`tournament drive`: drive a car by keyboard."""

import argparse
import contextlib

from tournament_worker.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--track", help="by default oval, or the tournament's first")
    parser.add_argument(
        "--opponent", action="append", metavar="MODEL", help="any entrant; repeat it for several"
    )
    parser.add_argument(
        "--tournament", metavar="FILE", help="take its track, rules, conditions and simulator"
    )
    parser.add_argument("--laps", type=options.count, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    from tournament_worker.learning.config import make_config, vehicle_of
    from tournament_worker.learning.practice import Practice
    from tournament_worker.learning.window import drive, with_whole_range
    from tournament_worker.policies.default_actions import DEFAULT_ACTIONS

    config = make_config(
        track=arguments.track,
        opponent=arguments.opponent,
        model_metadata={"action_space": DEFAULT_ACTIONS, "version": 5},
        sensors="camera" if "camera" in vehicle_of(arguments.tournament).sensors else "state",
        race={"continuous": True} | ({"laps": arguments.laps} if arguments.laps else {}),
        tournament=arguments.tournament,
        allow_code=arguments.allow_code,
    )
    with contextlib.closing(Practice(with_whole_range(config))) as practice:
        drive(practice, arguments.seed, lambda line: print(line, flush=True))
    return 0
