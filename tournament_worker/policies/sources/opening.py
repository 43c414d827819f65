"""From what `model` names to its files, with archives and compressed files unpacked."""

import contextlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import archives, formats
from tournament_worker.policies.sources.files import (
    LISTED,
    MODEL_LIMIT_BYTES,
    ModelFiles,
    Unpacked,
    listing,
    without_litter,
)
from tournament_worker.storage.locations import find_file, is_s3, join, open_store, parent, split_s3
from tournament_worker.storage.refusals import AccessDeniedError, check_size

_OTHER_ZIPS = (".npz", ".docx", ".xlsx", ".pptx", ".odt", ".keras")
_PACKING = re.compile(r"(?<=.)(\.tar)?\.(tar|zip|t?gz|gzip|bz2|xz)$", re.IGNORECASE)


def open_model(model: str, base: str, suffixes: tuple[str, ...]) -> ModelFiles:
    """Open a file, a folder or an archive. On S3, a name with one of `suffixes` is a file."""
    location = join(base, model)
    name = posixpath.basename(location.rstrip("/"))
    if is_s3(location):
        is_file = name.lower().endswith(suffixes) or _is_object(location)
    elif _exists(location):
        is_file = not Path(location).is_dir()
    else:
        raise InputError(f"{model} does not exist. {where_paths_start(model, base)}")
    if not is_file:
        return ModelFiles.in_folder(model, location)
    files = ModelFiles.in_folder(model, parent(location), name)
    is_packed = name.lower().endswith(archives.SUFFIXES)
    limit_bytes = archives.ARCHIVE_LIMIT_BYTES if is_packed else MODEL_LIMIT_BYTES
    content = files.read_weights(name, limit_bytes)
    if formats.format_of(content):
        return files
    if is_packed or archives.is_archive(content):
        return _unpacked(files, name, content)
    if name.lower().endswith((".py", ".json")):
        formats.refuse_document(content, model)
    else:
        formats.refuse_plain(content, name, model)
    return files


def where_paths_start(model: str, base: str) -> str:
    """Advice on a path that leads nowhere. Without a tournament file, `base` is `.`."""
    if base == "." or is_s3(model) or model.startswith(("/", "~")):
        return "Check the path."
    return "Paths start at the tournament file's folder."


def inner_archive(files: ModelFiles) -> ModelFiles | None:
    """The members of the one archive among these files, if there is one."""
    packed = [name for name in files.names if name.lower().endswith(archives.SUFFIXES)] or [
        name
        for name in files.names[:LISTED]
        if not name.lower().endswith(_OTHER_ZIPS) and archives.is_archive(files.read(name))
    ]
    if not packed:
        return None
    content = files.read_weights(packed[0], archives.ARCHIVE_LIMIT_BYTES)
    if len(packed) > 1:
        raise InputError(f"{files.model} holds several archives: {listing(packed)}. Name one.")
    return _unpacked(files, packed[0], content)


def _unpacked(files: ModelFiles, name: str, content: bytes) -> ModelFiles:
    """A model that is packed alone stays among its neighbours, where its metadata is."""
    label, stem = files.label(name), _PACKING.sub("", name)
    formats.refuse_plain(content, name, label)
    if files.depth > archives.NESTING_LIMIT and not formats.format_of(content):
        raise InputError(
            f"{label} is past the limit of {archives.NESTING_LIMIT} archives nested inside an "
            "archive. Unpack it, and pack the model once."
        )
    lone = archives.lone_file(content, label, MODEL_LIMIT_BYTES)
    if found := formats.format_of(weights := lone or content):
        own = stem.removesuffix(found.value) + found.value
        names = tuple(sorted({*files.names} - {name} | {own}))
        unpacked = {own: Unpacked(name, weights)}
        return replace(files, names=names, named=files.named and own, unpacked=unpacked)
    if lone is None:
        return _in_memory(label, archives.unpack(content, label), files.depth + 1)
    if archives.is_archive(lone) or stem.lower().endswith(".py"):
        return _in_memory(label, {posixpath.basename(stem): lone}, files.depth + 1)
    formats.refuse_plain(lone, stem, f"{label}, unpacked,")
    raise InputError(
        f"{label} is one compressed file, which is neither a model nor a tar archive. Pack the "
        "model's folder as a zip or a tar.gz."
    )


def _in_memory(label: str, members: Mapping[str, bytes], depth: int) -> ModelFiles:
    def fetch(key: str, limit_bytes: int) -> bytes | None:
        check_size(f"{label}/{key}", len(members.get(key, b"")), limit_bytes)
        return members.get(key)

    folders = without_litter(name[:-1] for name in members if name.endswith("/"))
    names = without_litter(name for name in members if not name.endswith("/"))
    return ModelFiles(label, names, fetch, subfolders=folders, depth=depth)


def _is_object(location: str) -> bool:
    """Whether an S3 location is a file, and no prefix."""
    if location.endswith("/") or not split_s3(location)[1]:
        return False
    with contextlib.suppress(AccessDeniedError):  # A file needs no listing.
        if open_store(location).sizes():
            return False
    return find_file(location, archives.ARCHIVE_LIMIT_BYTES) is not None


def _exists(location: str) -> bool:
    try:
        return Path(location).exists()
    except OSError as error:
        raise InputError(f"cannot read {location}: {error.strerror}.") from error
