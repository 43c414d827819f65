"""Tells a model file's format, translates it and tries the result."""

from tournament_worker.errors import InputError
from tournament_worker.policies.formats import course, frozen_graph, onnx_entrants, torch_layers
from tournament_worker.policies.formats.batching import is_batchable
from tournament_worker.policies.formats.request import Request, Translation
from tournament_worker.policies.formats.state_dicts import read_state_dict
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import DESCRIPTION_FILE, GRAPH_FILE
from tournament_worker.policies.network.session import GraphError, Session
from tournament_worker.policies.sources.files import listing


def translate(request: Request) -> tuple[str, dict[str, bytes]]:
    """The entrant's kind, and the files that a `NetworkPolicy` reads."""
    kind, model, description = _by_format(request)
    description = description.model_copy(update={"batchable": is_batchable(model)})
    graph = model.SerializeToString(deterministic=True)
    try:
        session = Session(graph, description)
        session.run(session.sample_inputs(1), 1)
    except GraphError as error:
        raise InputError(f"{request.source} cannot be run: {error}.") from error
    return kind, {GRAPH_FILE: graph, DESCRIPTION_FILE: description.model_dump_json().encode()}


def _by_format(request: Request) -> Translation:
    if request.source.lower().endswith(".pb"):
        return frozen_graph.translate(request)
    if request.source.lower().endswith(".onnx"):
        return onnx_entrants.translate(request)
    state = read_state_dict(request.weights, request.source)
    if request.metadata is not None and request.metadata.layers is not None:
        return torch_layers.translate(request, state)
    if course.recognises(state):
        return course.translate(request, state)
    raise InputError(
        f"{request.source} is not the course's racing network (its keys are {listing(state)}). "
        f"List its layers in a {METADATA_FILE} beside it, or enter it as a Python entrant."
    )
