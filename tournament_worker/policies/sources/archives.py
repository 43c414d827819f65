"""Reads tar and zip archives into memory. No member's name ever reaches the file system."""

import io
import posixpath
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO

from tournament_worker.base.errors import InputError

SUFFIXES = (".tar.gz", ".tgz", ".tar", ".zip")
ARCHIVE_LIMIT_BYTES = 2 * 2**30
"""The limit applies to the packed size and to the unpacked size."""
MEMBER_LIMIT = 10_000


def unpack(content: bytes, source: str) -> dict[str, bytes]:
    """The regular files, by path. Links are left out."""
    members = {}
    total_bytes = 0
    try:
        entries = _zipped(content) if content.startswith(b"PK") else _tarred(content)
        for count, (name, size_bytes, file) in enumerate(entries, 1):
            total_bytes += size_bytes
            if count > MEMBER_LIMIT or total_bytes > ARCHIVE_LIMIT_BYTES:
                raise InputError(
                    f"{source} is past the limit of {MEMBER_LIMIT} members and "
                    f"{ARCHIVE_LIMIT_BYTES // 2**30} GiB unpacked. Pack the model alone."
                )
            if file is None:  # A link or a folder, such as the `/` that some zips begin with.
                continue
            path = posixpath.normpath(name.replace("\\", "/"))
            if path.split("/")[0] in ("", ".."):
                raise InputError(
                    f"{source}: the member {name!r} lies outside the archive's folder. "
                    "Pack it again with relative paths."
                )
            members[path] = file.read(size_bytes + 1)  # Reading past the end checks a zip's CRC.
    except InputError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise InputError(
            f"{source} is not a whole tar or zip archive. Download or pack it again."
        ) from error
    return members


def _zipped(content: bytes) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for info in archive.infolist():
            yield info.filename, info.file_size, None if info.is_dir() else archive.open(info)


def _tarred(content: bytes) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for info in archive:
            yield info.name, max(info.size, 0), archive.extractfile(info) if info.isfile() else None
        while archive.fileobj.read(2**20) and archive.fileobj.tell() < ARCHIVE_LIMIT_BYTES:
            pass  # Only at the end of its stream does gzip compare the checksum.
