"""Stable-Baselines3 entrants. Nothing of that library is imported."""

from typing import Annotated

from pydantic import BeforeValidator

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.section import Section
from tournament_worker.policies.network.description import Description
from tournament_worker.policies.sources import sb3_zips
from tournament_worker.policies.sources.files import MODEL_LIMIT_BYTES
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.policies.translators.request import Request, Translation
from tournament_worker.policies.translators.sb3.actor import Actor
from tournament_worker.policies.translators.sb3.description import OUTPUT, by_metadata, by_options
from tournament_worker.policies.translators.sb3.normalisation import refuse_normalised
from tournament_worker.policies.translators.sb3.observation import Inputs, StackStart
from tournament_worker.policies.translators.sb3.saved import read_saved
from tournament_worker.policies.translators.state_dicts import read_state_dict
from tournament_worker.storage.refusals import check_size


class _Wrappers(Section):
    """Options for what the file does not show of the environment's wrappers."""

    norm_obs: bool = True
    """As `VecNormalize`'s own argument, if the model was trained with that."""
    stack_start: Annotated[StackStart, BeforeValidator(lambda v: str(v).lower())] | None = None


def translate(request: Request) -> Translation:
    source, own = request.source, _Wrappers.model_fields.keys()
    if sb3_zips.DATA in request.external:
        data, weights = request.external[sb3_zips.DATA], request.weights
    else:
        data, weights = sb3_zips.read_members(request.weights, source)
    saved = read_saved(data, source)
    stated = {key: value for key, value in request.options.items() if key in own}
    others = {key: value for key, value in request.options.items() if key not in own}
    wrappers = validate(_Wrappers, stated, "options")
    if wrappers.norm_obs:
        refuse_normalised(saved, str(request.params or ""), source)
    if request.metadata is None:
        wired = by_options(saved, others, source)
    else:
        wired = by_metadata(saved, request.needed_metadata("outputs", *own), others, source)

    graph = GraphBuilder()
    inputs = Inputs(graph, source, saved.scales_images, wired.pixels, wrappers.stack_start)
    seen = {
        key: inputs.add(key, box, wired.readings[key]) for key, box in saved.observations.items()
    }
    action = Actor(graph, saved, _tensors(weights, source), source).action(seen)
    steering, speed = wired.controls
    notes = (*wired.notes, *sorted(inputs.notes))
    description = Description(feeds=inputs.feeds, steering=steering, speed=speed, notes=notes)
    return Translation("sb3", graph.finish(**{OUTPUT: action}, **inputs.memories), description)


def _tensors(weights: bytes, source: str) -> dict[str, Table]:
    try:
        state = read_state_dict(weights, source)
    except InputError as error:
        raise InputError(
            f"{source}: its member `{sb3_zips.WEIGHTS}` is damaged, or holds more than tensors. "
            "Save it again with model.save(path)."
        ) from error
    check_size(source, sum(tensor.nbytes for tensor in state.values()), MODEL_LIMIT_BYTES)
    return state
