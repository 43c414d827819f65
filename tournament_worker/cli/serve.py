"""`tournament serve`: be the simulator for another trainer, in that trainer's protocol."""

import argparse

from tournament_worker.cli import serve_deepracer_gym, serve_mlagents

_PROTOCOLS = {
    "deepracer-gym": (serve_deepracer_gym, "be the simulator for the `deepracer` package"),
    "mlagents": (serve_mlagents, "be a Unity environment for ML-Agents"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    protocols = parser.add_subparsers(title="protocols", metavar="PROTOCOL", required=True)
    for name, (module, summary) in _PROTOCOLS.items():
        subparser = protocols.add_parser(name, help=summary, description=summary)
        module.add_arguments(subparser)
        subparser.set_defaults(serve=module.main)


def main(arguments: argparse.Namespace) -> int:
    return int(arguments.serve(arguments))
