"""Packs a network for the car, and checks that the result races as the network does."""

import gzip
import io
import json
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.policies.car_archive.frozen_graph import FrozenGraph
from tournament_worker.policies.car_archive.lowering import lowered
from tournament_worker.policies.car_archive.metadata import metadata_of, sensors_of, span_of
from tournament_worker.policies.car_archive.views import Tensors, View
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kinds import load_policy
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.lifting.plain_form import OUTPUT, with_tanh
from tournament_worker.policies.lifting.trace import Trace
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import Control, ImageFeed
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.policies.translators.frozen_graph import POLICIES
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.library import builtin_vehicle

GRAPH_MEMBER = "agent/model.pb"
_AGENT = "main_level/agent"
_TRIALS = 16
_TOLERANCE = 1e-4
"""As a share of the range of the steering, or of the speed."""


def archive_of(network: Network, own_tanh: bool = False) -> bytes:
    """The same network always gives the same bytes. Raises `UnsupportedError`.

    With `own_tanh`, a SAC network applies its tanh itself, and so becomes a PPO network.
    """
    squashes = network.description.steering.rule == "tanh"
    metadata = metadata_of(network, squashes and not own_tanh)
    members = {
        GRAPH_MEMBER: _frozen(network, metadata["training_algorithm"], squashes and own_tanh),
        METADATA_FILE: (json.dumps(metadata, indent=2) + "\n").encode(),
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    packed = gzip.compress(buffer.getvalue(), compresslevel=1, mtime=0)  # Weights hardly shrink.
    if network.entrant:
        _check(packed, network.entrant, network)
    return packed


def _frozen(network: Network, algorithm: str, adds_tanh: bool) -> bytes:
    description, (scope, head) = network.description, POLICIES[algorithm]
    tensors, inputs = Tensors(FrozenGraph(_AGENT + scope)), {}
    for name, sensor in sensors_of(network).items():
        feed = description.feeds[name]
        is_picture = isinstance(feed, ImageFeed)
        placeholder = tensors.graph.placeholder(
            f"{_AGENT}{scope.replace('network_1', 'network_0')}{sensor}/{sensor}",
            (*feed.shape[1:], feed.shape[0]) if is_picture else feed.shape,
        )
        ids = tensors.view(placeholder).ids
        inputs[name] = View.of(ids.transpose(0, 3, 1, 2) if is_picture else ids)
    trace = Trace(with_tanh(network.graph) if adds_tanh else network.graph, description.feeds)
    result = lowered(trace, tensors, inputs, OUTPUT)
    if not (is_discrete := description.steering.rule == "argmax"):
        result = result.scaled(
            *np.transpose([_turn(description.steering), _turn(description.speed)])
        )
    last = "Softmax" if is_discrete else "Identity"
    return tensors.graph.finish(last, tensors.in_order(result), f"{_AGENT}{scope}{head}/policy")


def _turn(control: Control) -> tuple[float, float]:
    """The factor and the offset that suit an output to the range that the archive states."""
    first, last = control.values
    return (
        (np.sign(last - first), 0.0) if first != last else (0.0, first / span_of(control)["high"])
    )


def _check(packed: bytes, source: Entrant, network: Network) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "car.tar.gz").write_bytes(packed)
        [exported] = resolve_entrants([EntrantSpec(model="car.tar.gz")], folder, allow_code=False)
    controls = (network.description.steering, network.description.speed)
    ranges = np.array([np.ptp(control.values) or 1.0 for control in controls])
    gap = np.max(np.abs(_commands(exported) - _commands(source)) / ranges)
    if not gap <= _TOLERANCE or exported.speed_scale != source.speed_scale:
        raise TournamentError(
            f"the archive would not drive as {source.model} does: a command differs by {gap:.2g} "
            "of its range. Nothing was written."
        )


def _commands(entrant: Entrant) -> Floats:
    """For seeded noise, from dim to bright."""
    vehicle, noise, seats = builtin_vehicle(), np.random.default_rng(0), np.arange(_TRIALS)
    seen = {}
    for sensor in entrant.sensors:
        shape = vehicle.sensors[sensor].shape
        levels = np.stack([noise.random(shape) * (seat + 1) / _TRIALS for seat in seats])
        is_lidar = sensor in vehicle.lidars
        seen[sensor] = (
            (4 * levels).astype(np.float32) if is_lidar else (255 * levels).astype(np.uint8)
        )
    with closing(load_policy(entrant, vehicle)) as policy:
        for seat in seats.tolist():
            policy.begin(seat, seed=0)
        actions = policy.act(seats, seen, timeout_s=np.inf)
    for fault in actions.faults.values():
        raise InputError(f"{entrant.model} cannot drive: {fault.reason}.")
    return actions.commands
