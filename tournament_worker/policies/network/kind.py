"""Brings a network's weights into the cache as a graph, translating each file only once."""

import posixpath

from pydantic import JsonValue

from tournament_worker import __version__
from tournament_worker.base.cache import cache_folder, remembered
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.validation import parse_json
from tournament_worker.policies.course_controls import NETWORK_RATE_HZ
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.kind import PolicyKind, Submission
from tournament_worker.policies.metadata import METADATA_FILE
from tournament_worker.policies.network.description import (
    Description,
    StampFeed,
    feeds_misfit,
    read_description,
)
from tournament_worker.policies.network.instructions import (
    instructions_for,
    states_wiring,
    with_its_trainers_defaults,
)
from tournament_worker.policies.network.isolation.steadiness import is_steady
from tournament_worker.policies.protocol import Policy
from tournament_worker.policies.sources import sb3_checkpoints, sb3_zips, tensorflow_files
from tournament_worker.policies.sources.checkpoints import find_checkpoint, has_checkpoint
from tournament_worker.policies.sources.files import (
    MODEL_LIMIT_BYTES,
    TEXT_LIMIT_BYTES,
    WEIGHT_SUFFIXES,
    ModelFiles,
)
from tournament_worker.policies.sources.formats import Format, format_of, require_model
from tournament_worker.policies.translators.request import Request
from tournament_worker.vehicles.library import BUILT_IN, DEFAULT, builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

TRANSLATOR_VERSION = 7
"""Raise it whenever a translator's output changes, so that caches forget the old one."""
_RLLIB_PARAMS = "params.json"


def _resolve(submission: Submission) -> list[Entrant]:
    entry = submission.spec
    files, file, checkpoint = find_checkpoint(submission.open(), entry.checkpoint)
    weights, external = _weights(files, file)
    is_sb3 = sb3_zips.is_saved_model(weights) or bool(sb3_checkpoints.unpacked_data(files, file))
    params = (
        sb3_checkpoints.statistics_beside(files, file) if is_sb3 else _rllib_params(files, file)
    )
    metadata, options, car, edition = instructions_for(files, file, entry.options)
    is_torch = format_of(weights, file) is Format.TORCH and not is_sb3
    if is_torch and states_wiring(options) and (found := files.beside(file, METADATA_FILE)):
        params = parse_json(files.read(found, TEXT_LIMIT_BYTES), files.label(found))
    request = Request(files.label(file), weights, metadata, options, external, params)
    memo = cache_folder("translations", f"{__version__}-{TRANSLATOR_VERSION}") / request.fingerprint
    kind, asset = remembered(memo, lambda: _translate(request))
    description = read_description(asset)
    is_steady(asset, description)  # Each worker then finds the verdict, and loads no reader.
    metadata = with_its_trainers_defaults(metadata, description)
    if is_sb3 and not metadata and "sensors" not in options:
        car = car or _only_fitting_car(description)
    if any(isinstance(feed, StampFeed) for feed in description.feeds.values()):
        car = DEFAULT
    entrant = Entrant(
        name=submission.name,
        kind=kind,
        model=entry.model,
        checkpoint=checkpoint,
        sha256=request.weights_sha256,
        inputs_sha256=request.fingerprint,
        asset=asset,
        options=entry.options,
        sensors=description.sensors,
        speed_scale=metadata.speed_scale if metadata else 1.0,
        trained_on=(metadata.named_car or DEFAULT) if metadata else car,
        edition=metadata.edition if metadata else edition,
    )
    return [entrant]


def _only_fitting_car(description: Description) -> str | None:
    """The one built-in car that has these sensors, if no other has."""
    feeds = description.feeds.values()
    fitting = [car for car in BUILT_IN if not feeds_misfit(feeds, builtin_vehicle(car))]
    return fitting[0] if len(fitting) == 1 else None


def _load(entrant: Entrant, vehicle: Vehicle) -> Policy:
    from tournament_worker.policies.network.policy import NetworkPolicy  # It needs ONNX Runtime.

    return NetworkPolicy(str(entrant.asset), vehicle, entrant.device)


def _misfit(entrant: Entrant, vehicle: Vehicle) -> str | None:
    if entrant.kind == "course" and vehicle.control_rate_hz != NETWORK_RATE_HZ:
        return f"the course's network needs a car whose control_rate_hz is {NETWORK_RATE_HZ}."
    return feeds_misfit(read_description(str(entrant.asset)).feeds.values(), vehicle)


_NAMES = ("deepracer", "onnx", "tflite", "mlagents", "torch", "course", "ars", "sb3")
KIND = PolicyKind(
    _NAMES,
    _resolve,
    _load,
    suffixes=WEIGHT_SUFFIXES,
    takes_folder=lambda submission: has_checkpoint(submission.open()),
    misfit=_misfit,
    has_checkpoints=True,
)


def _rllib_params(files: ModelFiles, file: str) -> JsonValue:
    """Read `params.json`, which Tune keeps in the trial's folder, above the checkpoint's."""
    if posixpath.basename(file).lower() != "algorithm_state.pkl":
        return None
    found = files.beside(file, _RLLIB_PARAMS)
    if found is None and files.folder is not None:  # The entry may name the checkpoint itself.
        own = posixpath.basename(files.folder.rstrip("/"))
        if own.startswith("checkpoint") and files.fetch(f"../{_RLLIB_PARAMS}", TEXT_LIMIT_BYTES):
            found = f"../{_RLLIB_PARAMS}"
    if found is None:
        return None
    params = parse_json(files.read(found, TEXT_LIMIT_BYTES), files.label(found))
    if not isinstance(params, dict):
        raise InputError(
            f"{files.label(found)} is not RLlib's list of settings. Mend or remove it."
        )
    return {key: params[key] for key in ("framework", "framework_str", "model") if key in params}


def _weights(files: ModelFiles, file: str) -> tuple[bytes, dict[str, bytes]]:
    """The weights, and the other files that it takes to read them."""
    if file.endswith(tensorflow_files.SUFFIX) and not files.named:
        return tensorflow_files.read_checkpoint(files, file)
    weights = files.read(file)
    found = require_model(weights, file, files.label(file))
    if data := sb3_checkpoints.unpacked_data(files, file):
        return weights, {sb3_zips.DATA: files.read_weights(data)}
    return weights, _external_data(files, file, weights) if found is Format.ONNX else {}


def _external_data(files: ModelFiles, file: str, weights: bytes) -> dict[str, bytes]:
    """The files in which an ONNX model keeps its weights, which must lie in its own folder."""
    if b"location" not in weights:
        return {}
    from tournament_worker.policies.translators.onnx_file import external_files, parse

    external: dict[str, bytes] = {}
    for location in external_files(parse(weights, files.label(file))):
        name = files.within(posixpath.dirname(file), location)
        if name is None:
            raise InputError(
                f"{files.label(file)} keeps external data at {location!r}, outside its folder. "
                "Export it as one file."
            )
        room_bytes = MODEL_LIMIT_BYTES - sum(map(len, external.values()))
        external[location] = files.read_weights(name, room_bytes)
    return external


def _translate(request: Request) -> tuple[str, dict[str, bytes]]:
    from tournament_worker.policies.translators.translate import translate  # It is slow to load.

    return translate(request)
