"""A heat's key. Heats with one key and one fingerprint have the same result."""

import hashlib
import json

from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.order import HeatOrder

_LABELS = dict.fromkeys(("id", "entrants", "gui", "views", "simtrace", "billing"), True) | {
    "track": {"name"},
    "pairing": {"id"},
}


def heat_key(order: HeatOrder) -> str:
    """The SHA-256 of the order, without its id, names, paths, `gui`, billing and choice of files.

    Whatever else an order holds counts, so a new rule needs no change here.
    """
    paths = {"reward_function", "car"} if order.own_vehicle else {"reward_function"}
    rest = order.model_dump_json(exclude=_LABELS | {"race": paths})
    drivers = json.dumps([_driver(entrant) for entrant in order.entrants])
    return hashlib.sha256((rest + drivers).encode()).hexdigest()


def _driver(entrant: Entrant) -> list[object]:
    """What was handed in, and what we made of it. The asset of code only adds its file's name."""
    asset = None if entrant.kind == "python" else entrant.asset
    return [entrant.version, asset, entrant.sensors, entrant.device, entrant.speed_scale]
