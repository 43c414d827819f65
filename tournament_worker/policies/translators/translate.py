"""Detects a model file's format, makes a graph of it and runs that once."""

import re
from contextlib import closing

from tournament_worker.base.errors import InputError
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import DESCRIPTION_FILE, Description, VectorFeed
from tournament_worker.policies.network.runtimes import GraphError
from tournament_worker.policies.network.session import Session
from tournament_worker.policies.sources import sb3_zips, tensorflow_files
from tournament_worker.policies.sources.files import listing
from tournament_worker.policies.sources.formats import Format, format_of
from tournament_worker.policies.translators import (
    course,
    frozen_graph,
    onnx_entrants,
    rllib,
    torch_layers,
)
from tournament_worker.policies.translators.batching import is_batchable
from tournament_worker.policies.translators.outputs import fitted_to_outputs
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.rllib_pickle import is_rllib_state, is_whole
from tournament_worker.policies.translators.state_dicts import read_state_dict

_KINDS_WITH_USERS_GRAPH = ("deepracer", "mlagents", "onnx", "tflite")
"""These are first run in a child process. For other kinds we build the graph from the weights."""
_RUNTIMES_PREAMBLE = re.compile(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ")
_TOO_NEW = re.compile(r"(?:Unsupported model |versions\. )(IR version|Opset):? (\d+)")


def translate(request: Request) -> tuple[str, dict[str, bytes]]:
    """The entrant's kind, and the files that a `NetworkPolicy` reads."""
    kind, graph, description = _graph(request)
    try:
        source = (lambda: graph) if kind in _KINDS_WITH_USERS_GRAPH else graph
        with closing(Session(source, description)) as session:
            description = fitted_to_outputs(session, request, kind)
    except GraphError as error:
        raise InputError(
            f"{request.source} cannot be run: {_explained(str(error), description)}"
        ) from error
    described = description.model_dump_json().encode()
    return kind, {description.graph_file: graph, DESCRIPTION_FILE: described}


def _graph(request: Request) -> tuple[str, bytes, Description]:
    is_tensorflows = request.source.endswith(tensorflow_files.SUFFIX) and bool(request.external)
    found = None if is_tensorflows else format_of(request.weights, request.source)
    if found is Format.TFLITE:
        from tournament_worker.policies.translators import tflite_entrants  # It needs LiteRT.

        return "tflite", request.weights, tflite_entrants.describe(request)
    kind, model, description = _by_format(request, found)
    description = description.model_copy(update={"batchable": is_batchable(model)})
    return kind, model.SerializeToString(deterministic=True), description


def _explained(complaint: str, description: Description) -> str:
    if newer := _TOO_NEW.search(complaint):
        what = newer[1].replace("Opset", "opset")
        return (
            f"its {what} {newer[2]} is newer than this ONNX Runtime reads. Export it "
            "for an older ONNX, such as opset 17 with IR version 8."
        )
    complaint = _RUNTIMES_PREAMBLE.sub("ONNX Runtime refuses its graph: ", complaint, count=1)
    return f"{complaint.rstrip('.')}. {_advice(description)}"


def _advice(description: Description) -> str:
    for feed in description.feeds.values():
        if isinstance(feed, VectorFeed) and feed.size_hint:
            return feed.size_hint
    return "Check the file, and that its metadata or options belong to it."


def _by_format(request: Request, found: Format | None) -> Translation:
    if found is Format.FROZEN_GRAPH:
        return frozen_graph.translate(request)
    if found is None and request.external:  # The files of a TensorFlow checkpoint.
        from tournament_worker.policies.translators.checkpoint import freezing  # It needs Numba.

        return freezing.translate(request)
    if found is Format.ONNX:
        return onnx_entrants.translate(request)
    if sb3_zips.DATA in request.external or found is Format.SB3:
        from tournament_worker.policies.translators.sb3 import entrants  # It needs Numba.

        return entrants.translate(request)
    if found is Format.PICKLE and not is_whole(request.weights):
        raise InputError(
            f"{request.source} is not a whole pickle: it is cut short or damaged. "
            "Save or download it again."
        )
    if is_rllib_state(request.weights):
        return rllib.translate(request)
    if format_of(request.weights) is Format.PICKLE:
        raise InputError(
            f"{request.source} is a plain pickle, which could run code, and not a file of torch or "
            "of RLlib's ARS. Export the network to ONNX, or enter it as a Python entrant."
        )
    state = read_state_dict(request.weights, request.source)
    if request.metadata is not None and request.metadata.layers is not None:
        return torch_layers.translate(request, state)
    if request.params is not None and torch_layers.lists_layers(request.params):
        return torch_layers.translate_wired(request, state)
    if course.recognises(state):
        return course.translate(request, state)
    raise InputError(
        f"{request.source} is not the course's racing network (its keys are {listing(state)}). "
        f"List its layers in a {METADATA_FILE} beside it, or enter it as a Python entrant."
    )
