"""The one model that a verb is given, without a tournament file."""

import argparse
from collections.abc import Mapping

from tournament_worker.base.errors import InputError
from tournament_worker.confinement.settings import keep_private
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.policies.sources.every_checkpoint import require_one
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.storage.locations import parent
from tournament_worker.vehicles.vehicle import Vehicle


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checkpoint", default="best", help="best (the default), last or a name")


def resolve(
    arguments: argparse.Namespace, vehicles: Mapping[str, Vehicle] | None = None
) -> Entrant:
    """It must suit `vehicles`, or without any the car that it was made for."""
    if not arguments.model:
        raise InputError("MODEL is empty. Name a folder, an archive or a file.")
    require_one(arguments.checkpoint)
    if arguments.allow_code:
        keep_private(parent(arguments.model))
    entry = EntrantSpec(model=arguments.model, checkpoint=arguments.checkpoint)
    entrant, *others = resolve_entrants(
        [entry], ".", allow_code=arguments.allow_code, vehicles=vehicles
    )
    if others:
        raise InputError(f"{entry.model} holds {1 + len(others)} entrants. Name just one.")
    if entrant.kind == "ros":
        raise InputError(f"{entry.model} is a ROS node, which answers only in a tournament.")
    return entrant
