"""Freezes a checkpoint's policy as DeepRacer would have, and translates that graph."""

import re
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.sources.files import listing
from tournament_worker.policies.sources.tensorflow_files import META
from tournament_worker.policies.translators import frozen_graph
from tournament_worker.policies.translators.checkpoint.rebuilding import rebuilt
from tournament_worker.policies.translators.checkpoint.variables import Variables
from tournament_worker.policies.translators.request import Request, Translation

_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_REBUILT = f"no {META} file holds its graph, so its layers are those that its {METADATA_FILE} names"


def translate(request: Request) -> Translation:
    metadata = request.needed_metadata()
    variables = Variables(request.source, request.external)
    network, head = frozen_graph.POLICIES[metadata.training_algorithm]
    agent = _agent(variables, metadata.training_algorithm)
    nodes = _saved_graph(request)
    # DeepRacer renames a checkpoint's agent by saving it again, with a graph of variables alone.
    outputs = [name for name in nodes if name.endswith(f"{network}{head}/policy")]
    if not outputs:
        kind, graph, description = frozen_graph.from_nodes(
            rebuilt(variables, agent + network, head, metadata), request
        )
        return Translation(kind, graph, description.model_copy(update={"notes": (_REBUILT,)}))
    output = next((name for name in outputs if name.startswith(agent + network)), outputs[0])
    needed = frozen_graph.ancestors(nodes, output, request.source + META)
    saved_agent = output.rpartition(network)[0]
    for node in needed:
        if node.op in _VARIABLES:
            _fill(node, variables, agent + node.name.removeprefix(saved_agent))
        elif node.op == "ReadVariableOp":
            node.op = "Identity"
    return frozen_graph.from_nodes(needed, request)


def _agent(variables: Variables, algorithm: str) -> str:
    """The scope of the policy's variables, such as `main_level/agent_0`."""
    agents = {}
    for kind, (network, head) in frozen_graph.POLICIES.items():
        found = map(re.compile(f"(.*?){network}{head}/").match, variables.shapes)
        agents[kind] = sorted({match[1] for match in found if match})
    frozen_graph.check_algorithm(agents, algorithm, variables.source)
    if len(agents[algorithm]) > 1:
        raise InputError(
            f"{variables.source} holds several policies: {listing(agents[algorithm])}. "
            "Enter the frozen graph of one."
        )
    return agents[algorithm][0]


def _saved_graph(request: Request) -> dict[str, Any]:
    if META not in request.external:
        return {}
    problem = InputError(
        f"{request.source}{META} is damaged or cut short. Download it again, or remove it."
    )
    try:
        graph = MetaGraphDef.FromString(request.external[META]).graph_def
    except DecodeError as error:
        raise problem from error
    if not graph.node:
        raise problem
    return {node.name: node for node in graph.node}


def _fill(node: Any, variables: Variables, renamed: str) -> None:
    """Make a variable's node a constant."""
    name = renamed if renamed in variables.shapes else node.name
    shape = tuple(axis.size for axis in node.attr["shape"].shape.dim)
    if variables.shapes.get(name) != shape:
        raise InputError(
            f"{variables.source}{META} needs the variable {name} of the shape {shape}, which the "
            "checkpoint lacks. Check that its files belong together."
        )
    node.op = "Const"
    node.attr["value"].tensor.CopyFrom(variables.tensor(name))
