"""Paths and `s3://` URIs as users write them."""

import functools
import logging
import os
import posixpath
from pathlib import Path
from typing import TYPE_CHECKING

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.stand_ins import refuse_stand_in
from tournament_worker.storage.folder import FolderStore
from tournament_worker.storage.refusals import AccessDeniedError, MissingOrDeniedError

if TYPE_CHECKING:
    from tournament_worker.storage.s3 import S3Store

S3_SCHEME = "s3://"

log = logging.getLogger(__name__)


def is_s3(location: str) -> bool:
    return location[: len(S3_SCHEME)].lower() == S3_SCHEME


def split_s3(location: str) -> tuple[str, str]:
    """The bucket, and the key or prefix without slashes at its ends."""
    bucket, _, key = location[len(S3_SCHEME) :].partition("/")
    return bucket, key.strip("/")


def open_store(location: str, *, known_good: bool = False) -> "FolderStore | S3Store":
    """The files under a folder or an S3 prefix. Nothing is touched until it is used.

    A process gives up within seconds on an S3 endpoint that has never answered it. A worker or a
    node passes `known_good`, because its parent has had an answer: it then rides out an outage
    from its first request.
    """
    _check(location)
    if not is_s3(location):
        return FolderStore(location)
    from tournament_worker.storage.s3 import S3Store

    return S3Store(*split_s3(location), known_good=known_good)


def join(base: str, path: str) -> str:
    """Where `path` leads from the folder `base`. It may be absolute, or an `s3://` URI."""
    _check(path)
    if is_s3(path):
        return S3_SCHEME + path[len(S3_SCHEME) :]
    if path == "~" or path.startswith("~/"):
        return str(Path(path).expanduser())
    if not is_s3(base) or path.startswith("/"):
        return str(Path(base, path))
    bucket, prefix = split_s3(base)
    key = posixpath.normpath(posixpath.join(prefix, path))
    if key.split("/")[0] == "..":
        raise InputError(f"{path} leads out of the bucket of {base}. Write it as an s3:// URI.")
    return S3_SCHEME + (bucket if key == "." else f"{bucket}/{key}")


def parent(location: str) -> str:
    """The folder that holds a file. A local one is made absolute, so any process can use it."""
    if not is_s3(location):
        return str(Path(location).absolute().parent)
    bucket, key = split_s3(location)
    return f"{S3_SCHEME}{bucket}/{posixpath.dirname(key)}".rstrip("/")


def find_file(location: str, limit_bytes: int | None) -> bytes | None:
    """The content of a file that need not exist. One that S3 will not tell of counts as missing."""
    try:
        return read_unless_missing(location, limit_bytes)
    except MissingOrDeniedError:
        _warn_of_no_listing(split_s3(location)[0])
        return None


def find_sizes(folder: str) -> dict[str, int] | None:
    """The size of every file below a folder, or None if S3 does not let it be listed."""
    try:
        return open_store(folder).sizes()
    except AccessDeniedError:
        _warn_of_no_listing(split_s3(folder)[0])
        return None


def read_unless_missing(location: str, limit_bytes: int | None) -> bytes | None:
    """A file's content, or None if there is certainly no such file."""
    _check(location)
    name = posixpath.basename(split_s3(location)[1]) if is_s3(location) else Path(location).name
    if name in ("", ".."):
        return None
    return open_store(parent(location)).read(name, limit_bytes)


def read_file(location: str, limit_bytes: int) -> bytes:
    content = read_unless_missing(location, limit_bytes)
    if content is not None:
        refuse_stand_in(content, location)
        return content
    if not is_s3(location) and Path(location).is_dir():
        raise InputError(f"{location} is a folder. Name a file in it.")
    raise InputError(f"{location} does not exist. Check the path.")


@functools.cache
def _warn_of_no_listing(bucket: str) -> None:
    log.warning(
        "you may not list s3://%s, so an optional file there that you may not read counts as "
        "missing. Allow s3:ListBucket to tell the two apart.",
        bucket,
    )


def _check(location: str) -> None:
    try:
        valid = b"\0" not in os.fsencode(location)
    except UnicodeError:
        valid = False
    if not valid:
        raise InputError(f"{location!r} holds a character that no path can hold.")
    scheme, found, _ = location.partition("://")
    if found and scheme.isalnum() and not is_s3(location):
        raise InputError(f"{location}: only paths and s3:// URIs can be used. Download it first.")
    if location.startswith("s3:/") and not is_s3(location):
        raise InputError(f"{location}: an S3 location is written s3://BUCKET/PREFIX.")
