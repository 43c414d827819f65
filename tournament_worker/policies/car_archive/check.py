"""Checks that an archive races here as its source does."""

import tempfile
from pathlib import Path

import numpy as np

from tournament_worker.base.arrays import Floats, Table
from tournament_worker.base.cache import asset_file
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.lifting.plain_form import OUTPUT
from tournament_worker.policies.network.controls import decode
from tournament_worker.policies.network.description import GRAPH_FILE, read_description
from tournament_worker.policies.network.feeds import Feeder
from tournament_worker.policies.network.session import Session, row_of
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.library import builtin_vehicle

_TRIALS = 16
_TOLERANCE = 1e-4
"""As a share of the range of the steering, of the speed, or of the best action's probability."""


def check_archive(packed: bytes, source: Entrant) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "car.tar.gz").write_bytes(packed)
        [exported] = resolve_entrants([EntrantSpec(model="car.tar.gz")], folder, allow_code=False)
    (wanted, _), (found, outputs) = _answers(source), _answers(exported)
    description = read_description(str(exported.asset))
    values = np.transpose([description.steering.values, description.speed.values])
    if description.steering.rule == "argmax":  # Rounding may break a tie the other way.
        is_wanted = (values == wanted[:, None]).all(axis=2)
        gaps = 1 - (outputs[OUTPUT] * is_wanted).max(axis=1) / outputs[OUTPUT].max(axis=1)
    else:
        gaps = np.abs(found - wanted) / np.ptp(values, axis=0)
    if not gaps.max() <= _TOLERANCE or exported.speed_scale != source.speed_scale:
        raise TournamentError(
            f"the archive would not drive as {source.model} does: an output differs by "
            f"{gaps.max():.2g} of its range. Nothing was written."
        )


def _answers(entrant: Entrant) -> tuple[Floats, dict[str, Table]]:
    """The commands and the outputs for seeded noise, from dim to bright."""
    vehicle, noise, seats = builtin_vehicle(), np.random.default_rng(0), np.arange(_TRIALS)
    seen = {}
    for sensor in entrant.sensors:
        shape = vehicle.sensors[sensor].shape
        levels = np.stack(
            [noise.random(shape, np.float32) * (n + 1) / _TRIALS for n in range(_TRIALS)]
        )
        seen[sensor] = 4 * levels if sensor in vehicle.lidars else (255 * levels).astype(np.uint8)
    description = read_description(asset := str(entrant.asset))
    session = Session(asset_file(asset, GRAPH_FILE), description)
    inputs = Feeder(description.feeds, vehicle).inputs(seats, seen)
    rows = [session.run(row_of(inputs, row), 1) for row in range(_TRIALS)]
    outputs = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    actions = decode(description, outputs, _TRIALS)
    if actions.faults:
        raise InputError(
            f"{entrant.model} cannot drive: {actions.faults[min(actions.faults)].reason}."
        )
    return actions.commands, outputs
