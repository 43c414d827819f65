"""Packs a network for the car."""

import gzip
import io
import json
import tarfile

import numpy as np

from tournament_worker.policies.car_archive.check import check_archive
from tournament_worker.policies.car_archive.frozen_graph import FrozenGraph
from tournament_worker.policies.car_archive.lowering import lowered
from tournament_worker.policies.car_archive.metadata import metadata_of, sensors_of, span_of
from tournament_worker.policies.car_archive.views import Tensors, View
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.lifting.plain_form import OUTPUT, with_tanh
from tournament_worker.policies.lifting.trace import Trace
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import Control, ImageFeed
from tournament_worker.policies.translators.frozen_graph import POLICIES

GRAPH_MEMBER = "agent/model.pb"
_AGENT = "main_level/agent"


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
        check_archive(packed, network.entrant)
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
