"""A DeepRacer model: TensorFlow's frozen graph, translated operation by operation."""

import graphlib
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto.graph_pb2 import GraphDef

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import Description, ImageFeed
from tournament_worker.policies.translators.inputs import Shape, match_sensors
from tournament_worker.policies.translators.onnx_file import keep_only
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.tensorflow_operations import OPERATIONS, Translator

POLICIES = {
    "clipped_ppo": ("/main/online/network_1/", "ppo_head_0"),
    "sac": ("/policy/online/network_0/", "sac_policy_head_0"),
}
"""The scope of each algorithm's policy network, and its head.

The scope before these is `main_level/agent`, or `agent_1` after training against an opponent.
"""


def translate(request: Request) -> Translation:
    try:
        nodes = {node.name: node for node in GraphDef.FromString(request.weights).node}
    except DecodeError as error:
        raise InputError(
            f"{request.source} is not a whole frozen TensorFlow graph: it is cut short or damaged. "
            "Download it again."
        ) from error
    algorithm = request.needed_metadata().training_algorithm
    outputs = {
        kind: [name for name in nodes if name.endswith(f"{network}{head}/policy")]
        for kind, (network, head) in POLICIES.items()
    }
    check_algorithm(outputs, algorithm, request.source)
    return from_nodes(ancestors(nodes, outputs[algorithm][0], request.source), request)


def from_nodes(needed: list[Any], request: Request) -> Translation:
    """Each node comes after its inputs, and the last is the policy's output."""
    metadata = request.needed_metadata()
    if unknown := sorted({node.op for node in needed} - {"Placeholder", *OPERATIONS}):
        raise InputError(
            f"{request.source} uses the TensorFlow operation {', '.join(unknown)}, which cannot be "
            "translated. Export the model to ONNX and enter that."
        )
    inputs = {node.name: _declared_shape(node) for node in needed if node.op == "Placeholder"}
    feeds = match_sensors(inputs, metadata, request.source)
    translator = Translator()
    for name, feed in feeds.items():
        # Frames arrive channels first, as the first convolution wants them.
        turned = isinstance(feed, ImageFeed) and not feed.channels_first
        if isinstance(feed, ImageFeed):  # DeepRacer always feeds pixels from 0 to 255.
            layout = {"channels_first": True, "scale": (metadata.pixels or 255) / 255}
            feeds[name] = feed.model_copy(update=layout)
        value = translator.graph.input(name, feeds[name].shape)
        translator.values[name, 0] = translator.channels_last(value) if turned else value
    for node in (node for node in needed if node.op != "Placeholder"):
        try:
            translator.add(node)
        except (LookupError, TypeError, OverflowError) as error:
            raise InputError(
                f"{request.source} is damaged: its {node.op} operation {node.name!r} has the wrong "
                "inputs or attributes. Download it again."
            ) from error
        except ValueError as error:
            raise InputError(
                f"{request.source}: the {node.op} operation {node.name!r} cannot be translated "
                f"({error}). Export the model to ONNX and enter that."
            ) from error
    steering, speed = metadata.controls("action")
    graph = translator.graph.finish(action=translator.values[needed[-1].name, 0])
    keep_only(graph, ["action"], request.source)
    description = Description(feeds=feeds, steering=steering, speed=speed, from_deepracer=True)
    return Translation("deepracer", graph, description)


def check_algorithm(heads: dict[str, list[str]], algorithm: str, source: str) -> None:
    """`heads` lists the policies that were found for each algorithm."""
    if heads[algorithm]:
        return
    if other := next((kind for kind, names in heads.items() if names), None):
        raise InputError(
            f"{source} is a {other} network, but its {METADATA_FILE} gives training_algorithm as "
            f"{algorithm}. Check that the two files belong together."
        )
    raise InputError(f"{source} has no DeepRacer policy output. Check that it is the right file.")


def ancestors(nodes: dict[str, Any], output: str, source: str) -> list[Any]:
    """The nodes that the output depends on, each after its own inputs."""
    parents: dict[str, list[str]] = {}
    pending = [output]
    try:
        while pending:
            name = pending.pop()
            if name not in parents:
                edges = (edge for edge in nodes[name].input if not edge.startswith("^"))
                parents[name] = [edge.partition(":")[0] for edge in edges]
                pending += parents[name]
        return [nodes[name] for name in graphlib.TopologicalSorter(parents).static_order()]
    except (KeyError, graphlib.CycleError) as error:
        raise InputError(
            f"{source} is damaged: its graph has a loop or lacks a node. Download it again."
        ) from error


def _declared_shape(placeholder: Any) -> Shape | None:
    sizes = [axis.size for axis in placeholder.attr["shape"].shape.dim]
    return tuple(size if size >= 0 else None for size in sizes[1:]) if sizes else None
