"""Reads tar and zip archives into memory. No member's name ever reaches the file system."""

import io
import posixpath
import re
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from tournament_worker.base.errors import InputError

SUFFIXES = (".tar.gz", ".tgz", ".tar", ".zip")
ARCHIVE_LIMIT_BYTES = 2 * 2**30
"""The limit applies to the packed size and to the unpacked size."""
MEMBER_LIMIT = 10_000
_MAGIC = re.compile(
    rb"PK(\x03\x04|\x05\x06)|\x1f\x8b\x08|BZh[1-9]|\xfd7zXZ\0|.{257}ustar", re.DOTALL
)
_UNREAD = {b"7z\xbc\xaf\x27\x1c": "7z", b"Rar!\x1a\x07": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}


def is_archive(content: bytes) -> bool:
    """Whether it is one of a kind that we know. Torch saves its files as zips, which are not."""
    is_torch = content.startswith(b"PK") and b"data.pkl" in content[:512]
    return content.startswith(tuple(_UNREAD)) or (bool(_MAGIC.match(content)) and not is_torch)


def unpack(content: bytes, source: str) -> dict[str, bytes]:
    """The regular files by path, and each folder by its path and a slash. Links are left out."""
    for magic, kind in _UNREAD.items():
        if content.startswith(magic):
            raise InputError(f"{source} is a {kind} archive. Pack it again as a zip or a tar.gz.")
    members = {}
    total_bytes = 0
    try:
        entries = _zipped(content, source) if content.startswith(b"PK") else _tarred(content)
        for count, (name, size_bytes, file) in enumerate(entries, 1):
            total_bytes += size_bytes
            if count > MEMBER_LIMIT or total_bytes > ARCHIVE_LIMIT_BYTES:
                raise InputError(
                    f"{source} is past the limit of {MEMBER_LIMIT} members and "
                    f"{ARCHIVE_LIMIT_BYTES // 2**30} GiB unpacked. Pack the model alone."
                )
            path = posixpath.normpath(name.replace("\\", "/"))
            if file is None:  # A link or a folder, such as the `/` that some zips begin with.
                if name.endswith(("/", "\\")) and path.split("/")[0] not in ("", ".", ".."):
                    members[f"{path}/"] = b""
                continue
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
    folders = {str(folder) for path in members for folder in PurePosixPath(path).parents}
    return {path: member for path, member in members.items() if path not in folders}


def _zipped(content: bytes, source: str) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise InputError(f"{source} has a password. Pack it again without one.")
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            is_folder = info.filename.endswith(("/", "\\"))
            yield (
                info.filename,
                info.file_size,
                None if is_link or is_folder else archive.open(info),
            )


def _tarred(content: bytes) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for info in archive:
            name = info.name + "/" * info.isdir()
            yield name, max(info.size, 0), archive.extractfile(info) if info.isfile() else None
        while archive.fileobj.read(2**20) and archive.fileobj.tell() < ARCHIVE_LIMIT_BYTES:
            pass  # Only at the end of its stream does gzip compare the checksum.
