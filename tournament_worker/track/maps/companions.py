"""The files that belong to a map's YAML file: its image and its centre line."""

import contextlib
import logging
import os
import re
from pathlib import PurePosixPath, PureWindowsPath

from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import find_file, find_sizes, is_s3, join, parent
from tournament_worker.storage.typed_paths import typed_path

log = logging.getLogger(__name__)

MAX_IMAGE_BYTES = 128 * 2**20


def find_image(location: str, image: str) -> tuple[str, bytes]:
    """The image's location and content. Maps get renamed, converted and moved without an edit."""
    named = join(parent(location), _as_path(image, parent(location)))
    if (content := find_file(named, MAX_IMAGE_BYTES)) is not None:
        return named, content
    path = PureWindowsPath(image)  # It splits at either kind of slash.
    stems = (PurePosixPath(location).stem, path.stem)
    other = _beside(location, [path.name, *(s + end for s in stems for end in (".png", ".pgm"))])
    if other is None or (content := find_file(other, MAX_IMAGE_BYTES)) is None:
        raise InputError(
            f"{location}: its image {named} does not exist. Put it there, or correct `image`."
        )
    log.warning("%s: its image %s does not exist, so %s is used.", location, image, other)
    return other, content


def find_centre_line(location: str) -> str | None:
    stem = PurePosixPath(location).stem
    stems = (stem, re.sub("(?i)_map$", "", stem))
    return _beside(location, [f"{one}_centerline.csv" for one in stems])


def _beside(location: str, names: list[str]) -> str | None:
    """The first of the names that the file's folder holds, in any letter case."""
    folder = parent(location)
    present: list[str] = []
    if is_s3(folder):
        if (listed := find_sizes(folder)) is None:  # Then only the exact names can be found.
            present += (name for name in names if find_file(join(folder, name), MAX_IMAGE_BYTES))
        present += listed or ()
    else:
        with contextlib.suppress(OSError):  # A store would list every folder below, too.
            present += os.listdir(folder)  # noqa: PTH208
    by_fold = {name.casefold(): name for name in sorted(present)}
    found = (by_fold.get(name.casefold()) for name in names)
    return next((join(folder, name) for name in found if name), None)


def _as_path(image: str, folder: str) -> str:
    """A tool on Windows writes the image's whole path, and then its name alone may find it."""
    try:
        return typed_path(image, folder)
    except InputError:
        if _beside(join(folder, "map"), [PureWindowsPath(image).name]):
            return image
        raise
