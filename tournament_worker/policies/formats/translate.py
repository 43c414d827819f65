"""Tells a model file's format, translates it and tries the result."""

from tournament_worker.errors import InputError
from tournament_worker.policies.formats import torch_layers
from tournament_worker.policies.formats.batching import is_batchable
from tournament_worker.policies.formats.request import Request, Translation
from tournament_worker.policies.formats.state_dicts import read_state_dict
from tournament_worker.policies.network.description import DESCRIPTION_FILE, GRAPH_FILE
from tournament_worker.policies.network.session import GraphError, Session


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
    return torch_layers.translate(request, read_state_dict(request.weights, request.source))
