"""An entrant's network, with all that must go with it for it to drive the same elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass

import onnx

from tournament_worker.base.cache import asset_file
from tournament_worker.base.errors import InputError
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import Submission
from tournament_worker.policies.lifting.describing import metadata_of
from tournament_worker.policies.lifting.plain_form import in_plain_form
from tournament_worker.policies.lifting.trace import UnsupportedError
from tournament_worker.policies.metadata import Metadata
from tournament_worker.policies.network.description import (
    GRAPH_FILE,
    Description,
    MemoryFeed,
    read_description,
)
from tournament_worker.policies.network.instructions import (
    instructions_for,
    with_its_trainers_defaults,
)
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.every_checkpoint import require_one
from tournament_worker.policies.sources.league import League
from tournament_worker.policies.submissions import opened, submissions
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.vehicles.vehicle import Vehicle


@dataclass(frozen=True)
class Network:
    graph: onnx.ModelProto
    """In the form that `plain_form` describes."""
    description: Description
    metadata: Metadata | None
    """Beside the graph, it gives a race these feeds and controls. None if only options can."""
    entrant: Entrant | None = None
    """What it was lifted from."""


def open_network(entry: EntrantSpec) -> Submission:
    """Find the files of one network. No code runs."""
    require_one(entry.checkpoint)
    submission, *others = submissions([entry], ".", League(), False)
    if others:
        raise InputError(f"{entry.model} holds {1 + len(others)} entrants. Name just one.")
    kind, submission = opened(submission)
    if not kind.has_checkpoints:
        what = {"builtin:": "a built-in driver", "ros:": "a ROS node"}.get(kind.prefix)
        raise InputError(f"{entry.model} is {what or 'a Python entrant'}, and not a network.")
    return submission


def lift(submission: Submission, vehicles: Mapping[str, Vehicle] | None = None) -> Network:
    """Raises `UnsupportedError` for a network that has no plain form."""
    entry = submission.spec
    entrant, *_ = resolve_entrants([entry], ".", allow_code=False, vehicles=vehicles)
    asset = str(entrant.asset)
    source = read_description(asset)
    if source.runtime == "litert":
        raise UnsupportedError("TensorFlow Lite's operations, in place of a graph in ONNX")
    if any(isinstance(feed, MemoryFeed) for feed in source.feeds.values()):
        raise UnsupportedError("a memory of earlier steps")
    files, file, _ = find_checkpoint(submission.open(), entry.checkpoint)
    stated = instructions_for(files, file, entry.options).metadata
    stated = with_its_trainers_defaults(stated, source)
    graph = onnx.ModelProto.FromString(asset_file(asset, GRAPH_FILE))
    description = in_plain_form(graph, source)
    metadata = metadata_of(description, stated)
    if metadata is None and entrant.speed_scale != 1:
        raise UnsupportedError("an early version's speed factor, with inputs unlike DeepRacer's")
    return Network(graph, description, metadata, entrant)
