"""`tournament serve deepracer-gym`: be the simulator for the `deepracer` package."""

import argparse
import contextlib
import getpass
import hashlib
import logging
import os
from typing import TYPE_CHECKING

from tournament_worker.live.address import LOOPBACK, Address, is_loopback
from tournament_worker.outputs.numerals import plural

if TYPE_CHECKING:
    from tournament_worker.learning.serving.deepracer_gym.episodes import Schedule

_USERS_PORTS = range(1024, 32768)

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=_port,
        default=os.environ.get("GYM_PORT") or None,
        metavar="N",
        help="0 takes any that is free; by default where the client looks: $GYM_PORT, or else a "
        "port that follows from your user name",
    )
    parser.add_argument(
        "--host",
        default=LOOPBACK,
        help="by default %(default)s, for this machine alone; 0.0.0.0 serves the whole network",
    )
    parser.add_argument(
        "--model-metadata",
        metavar="FILE",
        help="the client's agent settings (agent_params.json); by default the package's",
    )
    parser.add_argument(
        "--track-settings",
        metavar="FILE",
        help="its track settings (environment_params.yaml); by default the package's",
    )
    parser.add_argument("--track", help="a name or a path; replaces the settings' WORLD_NAME")
    parser.add_argument(
        "--track-dir",
        metavar="DIR",
        help="where to look for a track's name (default: $TOURNAMENT_TRACK_DIR)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="decides every episode (default: 0)"
    )


def main(arguments: argparse.Namespace) -> int:
    # These need the extra `learning`, and `--help` does not.
    from tournament_worker.learning.serving.deepracer_gym.clients import Clients
    from tournament_worker.learning.serving.deepracer_gym.server import listening
    from tournament_worker.learning.serving.deepracer_gym.settings import read_schedule

    port = users_port() if arguments.port is None else arguments.port
    with listening(Address(arguments.host or LOOPBACK, port)) as server:
        schedule = read_schedule(
            arguments.model_metadata, arguments.track, arguments.track_settings, arguments.track_dir
        )
        if not is_loopback(server.address.host):
            _log.warning("anyone who can reach this port can use it: it has no password.")
        clients = Clients(schedule, arguments.seed)
        clients.warm_up()
        with contextlib.suppress(KeyboardInterrupt):
            _log.info("%s", _summary(schedule))
            print(f"Serving at tcp://{server.address} until you press Ctrl-C.", flush=True)
            server.serve(clients)
    return 0


def _summary(schedule: "Schedule") -> str:
    """The client sends no settings, so its user must see which apply."""
    from tournament_worker.policies.agent_settings import AGENT_SETTINGS_FILE

    config, order = schedule.first, schedule.first.order
    listed, race = config.metadata.action_space, order.race
    actions = plural(len(listed), "action") if isinstance(listed, list) else "continuous actions"
    return (
        f"Car {race.car} has {' and '.join(config.sources)}, and {actions}. Track "
        f"{order.track.name} has {plural(race.obstacles.number, 'obstacle')} and "
        f"{plural(race.bots.number, 'bot')}. The client's own settings do not change these. "
        f"To race a model, put its agent settings beside it as {AGENT_SETTINGS_FILE}."
    )


def users_port() -> int:
    """Where the client looks if it is told no port."""
    digest = hashlib.sha256(getpass.getuser().encode()).digest()
    return _USERS_PORTS[int.from_bytes(digest[:4], "big") % len(_USERS_PORTS)]


def _port(text: str) -> int:
    if not text.strip().isdecimal() or int(text) >= 2**16:
        raise argparse.ArgumentTypeError(f"{text!r} is no port; give it, or GYM_PORT, 0 to 65535")
    return int(text)
