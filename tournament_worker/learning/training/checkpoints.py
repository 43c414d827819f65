"""The folder that training leaves: an entrant, and what is needed to train it further."""

import dataclasses
import io
import json
import posixpath
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import torch

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    from_newer_version,
    refuse_newer_format,
)
from tournament_worker.learning.config import EnvConfig
from tournament_worker.learning.senses import Sources
from tournament_worker.learning.training.algorithms import ALGORITHMS, Algorithm
from tournament_worker.learning.training.settings import REWARD_KEY, SETTINGS_KEY, Settings
from tournament_worker.learning.training.torch_entrant import tensors
from tournament_worker.policies.lifting.network import Network
from tournament_worker.policies.metadata import METADATA_FILE, Action, Metadata, Span, Spans
from tournament_worker.policies.network.description import Description
from tournament_worker.policies.sources.checkpoints import INDEX_FILE
from tournament_worker.policies.sources.files import ModelFiles
from tournament_worker.storage.locations import join
from tournament_worker.storage.protocol import Store
from tournament_worker.track.library import TrackRef

_FORMAT_VERSION = 1


class Saved(NamedTuple):
    """A trainer's state, as tensors and plain values. Stable-Baselines3's pickles run code."""

    algorithm: str
    steps: int
    parameters: dict[str, Any]
    """Of the policy, the critic and the optimiser."""
    format_version: int = _FORMAT_VERSION


def as_it_will_race(
    config: EnvConfig, tracks: Sequence[TrackRef] = (), network: Network | None = None
) -> EnvConfig:
    """Make training see and do what the entrant will. Record the car and the edition."""
    edition = next((track.edition for track in tracks if track.edition), None)
    changes: dict[str, Any] = {
        "car": posixpath.basename(config.order.race.car),
        "world_edition": edition or config.metadata.world_edition,
    }
    if network is None:
        changes["layers"] = []  # For a torch entrant's grey.
    elif network.metadata is None:
        changes["action_space"] = _action_space(network.description)
    metadata = config.metadata.model_copy(update=changes)
    sources = cast(Sources, network.description.feeds) if network else metadata.feeds()
    return dataclasses.replace(config, metadata=metadata, sources=sources)


def save(store: Store, which: str, algorithm: Algorithm, metadata: Metadata) -> None:
    """Write `best` or `last`. Each file is replaced whole, so the folder can be raced meanwhile."""
    model, suffix = algorithm.model, algorithm.suffix
    store.write(METADATA_FILE, _json(algorithm.described(metadata)))
    store.write(which + suffix, algorithm.weights())
    saved = Saved(algorithm.name, model.num_timesteps, model.get_parameters())
    store.write(state_key(which), tensors(saved._asdict()))
    index = {f"{one}_checkpoint": {"name": one + suffix} for one in ("best", "last")}
    store.write(INDEX_FILE, _json(index))


def keep(store: Store, algorithm: Algorithm) -> None:
    """Write the weights as they stand under a name of their own, for `checkpoint: all`."""
    store.write(f"step_{algorithm.model.num_timesteps}{algorithm.suffix}", algorithm.weights())


def record(store: Store, settings: Settings, reward: bytes | None) -> None:
    if reward is not None:
        store.write(REWARD_KEY, reward)
    store.write(SETTINGS_KEY, _json(settings.model_dump(mode="json")))
    if reward is None:
        store.delete(REWARD_KEY)


def load(folder: str, which: str) -> Saved:
    return read(ModelFiles.in_folder(folder, join(".", folder)), state_key(which))


def read(files: ModelFiles, key: str) -> Saved:
    location = files.label(key)
    if key not in files.names:
        raise InputError(f"{location} is missing. Continue from another checkpoint.")
    content = files.read_weights(key)
    try:
        keys = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception as error:  # The unpickler passes on whatever a damaged file provokes.
        raise _damaged(location) from error
    refuse_newer_format(keys, _FORMAT_VERSION, location)
    if not isinstance(keys, dict) or not keys.keys() >= {"algorithm", "steps", "parameters"}:
        raise _damaged(location)
    if unknown := [key for key in keys if key not in Saved._fields]:
        raise from_newer_version(location, f"has the unknown key {unknown[0]!r:.60}")
    if keys["algorithm"] not in ALGORITHMS:
        raise from_newer_version(location, f"has the unknown algorithm {keys['algorithm']!r:.60}")
    return Saved(**keys)


def _damaged(location: str) -> InputError:
    return InputError(f"{location} is damaged. Continue from another checkpoint.")


def state_key(which: str) -> str:
    return f"trainer/{which}.state"


def _action_space(description: Description) -> list[Action] | Spans:
    """Unlike those of metadata, the ranges of options may fall, or be a single value."""
    steering, speed = description.steering.values, description.speed.values
    if description.steering.rule == "argmax":
        return [Action(steering_angle=a, speed=v) for a, v in zip(steering, speed, strict=True)]
    spans = [Span.model_construct(low=low, high=high) for low, high in (steering, speed)]
    return Spans.model_construct(steering_angle=spans[0], speed=spans[1])


def _json(content: object) -> bytes:
    return (json.dumps(content, indent=2) + "\n").encode()
