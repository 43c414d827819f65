"""Brings a network's weights into the cache as ONNX, translating each file only once."""

import hashlib
import posixpath
import tempfile
from contextlib import suppress
from pathlib import Path

from tournament_worker import __version__
from tournament_worker.cache import cache_folder, has_asset, put_asset
from tournament_worker.errors import InputError
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.formats.request import Request
from tournament_worker.policies.metadata import METADATA_FILE, read_metadata
from tournament_worker.policies.network.description import read_description
from tournament_worker.policies.sources.checkpoints import find_checkpoint
from tournament_worker.policies.sources.files import MODEL_LIMIT_BYTES, TEXT_LIMIT_BYTES, ModelFiles
from tournament_worker.spec.entrant import Entry

TRANSLATOR_VERSION = 2
"""Raise it whenever a translator's output changes, so that caches forget the old one."""


def resolve_network(entry: Entry, name: str, files: ModelFiles) -> Entrant:
    files, file, checkpoint = find_checkpoint(files, entry.checkpoint)
    weights = files.read(file)
    metadata = None
    if not entry.options.keys() & {"sensors", "action_space"} and (
        found := files.beside(file, METADATA_FILE)
    ):
        metadata = read_metadata(files.read(found, TEXT_LIMIT_BYTES), files.label(found))
    external = _external_data(files, file, weights)
    request = Request(files.label(file), weights, metadata, entry.options, external)
    kind, asset = _translated(request)
    return Entrant(
        name=name,
        kind=kind,
        model=entry.model,
        checkpoint=checkpoint,
        sha256=hashlib.sha256(weights).hexdigest(),
        inputs_sha256=request.fingerprint,
        asset=asset,
        options=entry.options,
        sensors=read_description(asset).sensors,
        speed_scale=metadata.speed_scale if metadata else 1.0,
        trained_on=metadata.trained_on if metadata else None,
    )


def _external_data(files: ModelFiles, file: str, weights: bytes) -> dict[str, bytes]:
    """The files in which an ONNX model keeps its weights, which must lie in its own folder."""
    if not file.lower().endswith(".onnx") or b"location" not in weights:
        return {}
    from tournament_worker.policies.formats.onnx_file import external_files, parse

    external: dict[str, bytes] = {}
    for location in external_files(parse(weights, files.label(file))):
        name = files.within(posixpath.dirname(file), location)
        if name is None:
            raise InputError(
                f"{files.label(file)} keeps external data at {location!r}, outside its folder. "
                "Export it as one file."
            )
        external[location] = files.read(name, MODEL_LIMIT_BYTES - sum(map(len, external.values())))
    return external


def _translated(request: Request) -> tuple[str, str]:
    """The entrant's kind and its asset."""
    folder = cache_folder("translations", f"{__version__}-{TRANSLATOR_VERSION}")
    memo = folder / request.fingerprint
    with suppress(FileNotFoundError, ValueError):
        kind, asset = memo.read_text().split()
        if has_asset(asset):
            return kind, asset
    from tournament_worker.policies.formats.translate import translate

    kind, files = translate(request)
    asset = put_asset(files)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        draft.write(f"{kind} {asset}")
    Path(draft.name).replace(memo)
    return kind, asset
