"""What a run starts from: fresh weights, a training folder, or any other entrant's network."""

import logging
import posixpath
from dataclasses import dataclass, replace
from typing import Any

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    from_newer_version,
)
from tournament_worker.base.parsing.validation import parse_json, validate
from tournament_worker.learning.config import (
    load_metadata,
    metadata_sensors,
    read_rules,
    vehicle_of,
)
from tournament_worker.learning.training import checkpoints
from tournament_worker.learning.training.graph_module import GraphModule
from tournament_worker.learning.training.named_network import named_network
from tournament_worker.learning.training.settings import REWARD_KEY, SETTINGS_KEY, Settings
from tournament_worker.policies.default_actions import DEFAULT_ACTIONS
from tournament_worker.policies.kind import Submission
from tournament_worker.policies.lifting.describing import options_of
from tournament_worker.policies.lifting.network import Network, lift
from tournament_worker.policies.lifting.trace import UnsupportedError
from tournament_worker.policies.metadata import LIDAR_KEYS, METADATA_FILE, Metadata, read_metadata
from tournament_worker.policies.network.description import ImageFeed
from tournament_worker.policies.sources.files import TEXT_LIMIT_BYTES, ModelFiles
from tournament_worker.vehicles.library import DEFAULT, builtin_vehicle

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    metadata: dict[str, Any]
    """For the environment: the sensors, the actions and the car."""
    network: Network | None = None
    module: GraphModule | None = None
    """Both are None where the algorithm makes a small network of its own."""
    saved: checkpoints.Saved | None = None


@dataclass(frozen=True)
class TrainingFolder:
    """One that `train` left, wherever it lies now: it may be on S3, or packed."""

    files: ModelFiles
    prefix: str

    @classmethod
    def among(cls, files: ModelFiles) -> "TrainingFolder | None":
        keys = (checkpoints.state_key("last"), checkpoints.state_key("best"), SETTINGS_KEY)
        prefixes = {n.removesuffix(key) for n in files.names for key in keys if n.endswith(key)}
        for prefix in sorted(prefixes):
            if all(name.startswith(prefix) for name in files.names):
                return cls(files, prefix)
        return None

    def has(self, key: str) -> bool:
        return self.prefix + key in self.files.names

    def label(self, key: str) -> str:
        return self.files.label(self.prefix + key)

    def text(self, key: str) -> bytes:
        return self.files.read(self.prefix + key, TEXT_LIMIT_BYTES)

    def settings(self) -> Settings | None:
        if not self.has(SETTINGS_KEY):
            return None
        source = self.label(SETTINGS_KEY)
        keys = parse_json(self.text(SETTINGS_KEY), source)
        if isinstance(keys, dict) and (unknown := sorted(keys.keys() - Settings.model_fields)):
            raise from_newer_version(source, f"has the unknown key {unknown[0][:60]!r}")
        return validate(Settings, keys, source)

    def reward(self) -> bytes:
        return self.text(REWARD_KEY)


def fresh(
    source: str | None, sensor: str | None, algorithm: str | None, settings: Settings
) -> Start:
    """The network that the metadata at `source` names, or else the algorithm's own."""
    stated = metadata = load_metadata(source)
    is_named = "neural_network" in stated.model_fields_set and stated.layers is None
    if is_named or "sensor" not in stated.model_fields_set:
        metadata = stated.with_deepracers_default()  # DeepRacer wrote this file.
    feeds = metadata.feeds()
    has_camera = any(isinstance(feed, ImageFeed) for feed in feeds.values())
    is_implied = has_camera and stated.layers is None and (stated.version or len(feeds) > 1)
    if sensor is None and (is_named or (is_implied and algorithm != "ars")):
        if algorithm == "ars":
            raise InputError(
                f"{source} names the network {metadata.neural_network}, but ARS trains a linear "
                "policy. Leave out --algorithm, or add --sensor to take only the file's actions."
            )
        spelt = {"neural_network": metadata.neural_network.upper(), "sensor": list(feeds)}
        return _of(named_network(metadata.model_copy(update=spelt), settings.seed, str(source)))
    if is_named:
        logger.warning("--sensor replaces the network that %s names with a small one", source)
    sensors = metadata_sensors([sensor], settings.tournament) if sensor else list(feeds)
    if len(sensors) > 1:
        raise InputError(
            f"{source}: sensor lists several, but this network reads one. Add --sensor."
        )
    keys = _actions(metadata) | {"sensor": sensors, "world_edition": metadata.edition}
    return Start(keys | {"car": stated.named_car})


def continued(submission: Submission, folder: TrainingFolder | None, settings: Settings) -> Start:
    """Only a training folder's `last` and `best` bring an optimiser, a critic and a step count."""
    entry, saved = submission.spec, None
    if folder and (which := trainer_checkpoint(entry.checkpoint)):
        saved = checkpoints.read(folder.files, folder.prefix + checkpoints.state_key(which))
        if not folder.has(f"{which}.onnx"):
            metadata = read_metadata(folder.text(METADATA_FILE), folder.label(METADATA_FILE))
            keys = metadata.model_dump(exclude_unset=True, exclude={"layers"})
            return Start(keys | {"car": metadata.named_car or DEFAULT}, saved=saved)
    race = read_rules(settings.tournament).race
    vehicles = {race.car: vehicle_of(settings.tournament)} if "car" in race.model_fields_set else {}
    try:
        network = lift(submission, vehicles)
        start = _of(network)
    except UnsupportedError as error:
        raise InputError(f"{entry.model} cannot be trained here, since it uses {error}.") from error
    logger.info("starting from the checkpoint %s", network.entrant and network.entrant.checkpoint)
    return replace(start, saved=saved)


def trainer_checkpoint(checkpoint: str) -> str | None:
    which = posixpath.splitext(checkpoint.lower())[0]
    return which if which in ("best", "last") else None


def _of(network: Network) -> Start:
    entrant = network.entrant
    if network.metadata:
        keys = network.metadata.model_dump(exclude_unset=True, exclude_none=True)
    else:
        options_of(network.description)  # Better refused now than when the first file is saved.
        keys = {"action_space": DEFAULT_ACTIONS}
    if entrant:
        keys = {"world_edition": entrant.edition} | keys | {"car": entrant.trained_on}
    return Start(keys, network, GraphModule(network))


def _actions(metadata: Metadata) -> dict[str, Any]:
    """With their `version`. Version 1 allows no other sensor, so its speeds become true m/s."""
    keys = metadata.model_dump(include={"action_space", *LIDAR_KEYS}, exclude_unset=True)
    if int(metadata.version or 0) != 1:
        return keys | {"version": metadata.version}
    if isinstance(metadata.action_space, list):
        most_mps = builtin_vehicle().limits.max_speed_mps
        for action in keys["action_space"]:
            action["speed"] = round(min(action["speed"], most_mps) * metadata.speed_scale, 6)
    return keys
