"""`tournament serve mlagents`: be a Unity environment for ML-Agents."""

import argparse
import dataclasses
import logging
import os
import re

from tournament_worker.base.errors import InputError
from tournament_worker.cli import options
from tournament_worker.live.address import LOOPBACK, Address
from tournament_worker.policies.metadata import METADATA_FILE, Metadata, read_metadata
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES
from tournament_worker.policies.stamp import (
    CUSTOM_STAMP,
    STANDARD_ACTIONS,
    STANDARD_SENSORS,
    drive_alike,
    stamp_of,
)
from tournament_worker.storage.locations import find_file, join, open_store

_EDITOR_PORT = 5004

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    trainer = parser.add_argument_group("the trainer").add_argument
    trainer("--port", type=_port, default=_EDITOR_PORT, metavar="N", help="by default %(default)s")
    trainer("--host", default=LOOPBACK, help="where it runs; by default %(default)s")
    trainer(
        "--wait",
        type=options.from_zero,
        default=120,
        metavar="SECONDS",
        help="for it to start; by default %(default)s",
    )
    trainer(
        "--behavior",
        type=_name,
        default="Racer",
        metavar="NAME",
        help="as in its configuration; by default %(default)s",
    )
    trainer("--out", metavar="DIR", help=f"its results/RUN_ID, to write {METADATA_FILE} into")
    race = parser.add_argument_group("the races").add_argument
    race("--track", action="append", help="may be repeated; by default circuit and hairpin")
    race("--opponent", action="append", metavar="MODEL", help="any entrant; may be repeated")
    race("--tournament", metavar="FILE", help="take its tracks, rules, conditions and simulator")
    race("--reward-function", metavar="FILE", help="by default the reward is ground gained")
    race("--envs", type=options.count, metavar="N", help="races at once; by default 16")
    race("--seed", type=int, metavar="N", help="by default the trainer's")
    agents = parser.add_argument_group("the agents")
    agent = agents.add_argument
    agent(
        "--sensor",
        action="append",
        type=str.lower,
        choices=STANDARD_SENSORS,
        help="may be repeated; by default rays and state, or those of --model-metadata",
    )
    either = agents.add_mutually_exclusive_group().add_argument
    either("--actions", type=str.lower, choices=STANDARD_ACTIONS, help="by default continuous")
    either("--model-metadata", metavar="FILE", help="take its actions, sensors and car")
    agent("--learners", type=options.count, metavar="N", help="in a race; by default one a team")
    agent("--teams", type=options.count, default=1, metavar="N", help="2 for self-play")
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # Or it reports each trainer that closes.
    # These need the extra `learning`, and `--help` does not.
    from tournament_worker.learning.serving.mlagents.offer import Choices, make_offer
    from tournament_worker.learning.serving.mlagents.session import serve

    chosen = {field.name: getattr(arguments, field.name) for field in dataclasses.fields(Choices)}
    offer = make_offer(Choices(**chosen))
    content = offer.metadata.model_dump_json(exclude_unset=True, exclude_none=True, indent=2) + "\n"
    # Checkpoints lie in a folder of their own, and one that is entered by name looks only there.
    files = [METADATA_FILE, f"{offer.behaviour}/{METADATA_FILE}"] if arguments.out else []
    for file in files:
        _refuse_to_replace(join(arguments.out, file), offer.metadata)
    if not files and stamp_of(offer.metadata) == CUSTOM_STAMP:
        logger.info("The export will race with this beside it as %s, or use --out:", METADATA_FILE)
        print(content, end="", flush=True)

    def write_metadata() -> None:
        """No sooner: `mlagents-learn` refuses a results folder that exists."""
        for file in files:
            open_store(arguments.out).write(file, content.encode())
            logger.info("Wrote %s.", join(arguments.out, file))

    host = arguments.host.strip("[] ") or LOOPBACK
    serve(offer, Address(host, arguments.port), arguments.wait, write_metadata)
    return 0


def _refuse_to_replace(location: str, metadata: Metadata) -> None:
    found = find_file(location, TEXT_LIMIT_BYTES)
    if found is not None and not drive_alike(read_metadata(found, location), metadata):
        raise InputError(
            f"{location} describes other sensors, other actions or another car. To go on as "
            "before, give it as --model-metadata. Otherwise remove it, or choose another --out."
        )


def _port(text: str) -> int:
    if (port := options.count(text)) >= 2**16:
        raise argparse.ArgumentTypeError(f"{text!r} is no port; give one from 1 to 65535")
    return port


def _name(text: str) -> str:
    """The trainer names files after it."""
    if not re.fullmatch(r"\w[\w .-]{0,99}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is no name; use letters, digits, - and _")
    return text
