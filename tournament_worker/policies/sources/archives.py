"""Reads tar and zip archives into memory. No member's name ever reaches the file system."""

import bz2
import gzip
import io
import lzma
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO, Any

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import zips
from tournament_worker.storage.refusals import check_size

SUFFIXES = (".tar.gz", ".tgz", ".tar", ".zip")
ARCHIVE_LIMIT_BYTES = 2 * 2**30
"""The limit applies to the packed size and to the unpacked size."""
MEMBER_LIMIT = 10_000
NESTING_LIMIT = 2
"""How deep archives may lie inside an archive."""
_MAGIC = re.compile(rb"PK(\x03\x04|\x05\x06)|.{257}ustar", re.DOTALL)
_COMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_UNREAD = {
    b"7z\xbc\xaf\x27\x1c": "a 7z archive",
    b"Rar!\x1a\x07": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"\x04\x22\x4d\x18": "an LZ4 archive",
    b"LZIP\x01": "an lzip archive",
    b"\x1f\x9d\x90": "a .Z archive",
    b"MSCF\0\0\0\0": "a Windows cabinet",
    b"PK\x07\x08": "one part of a split zip",
}
DAMAGED_TORCH_FILE = (
    "is not a whole torch file: it is cut short or damaged. Save or download it again."
)
_CUT_SHORT = "it is cut short or damaged. Download or pack it again."


def is_archive(content: bytes) -> bool:
    """Whether it is one of a kind that we know. Torch saves its files as zips, which are not."""
    if content.startswith(tuple(_UNREAD)) or _compressor(content):
        return True
    return bool(_MAGIC.match(content)) and not zips.is_torchs(content)


def lone_file(content: bytes, source: str, limit_bytes: int) -> bytes | None:
    """The one file that gzip, bzip2 or xz has compressed, unless that is a tar."""
    if not (open_compressed := _compressor(content)):
        return None
    try:
        with open_compressed(io.BytesIO(content)) as stream:
            unpacked = bytearray(stream.read(tarfile.BLOCKSIZE))
            if _starts_a_tar(bytes(unpacked)):
                return None
            while part := stream.read(2**20):
                unpacked += part
                check_size(f"{source}, unpacked,", len(unpacked), limit_bytes)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{source} is not a whole compressed file: {_CUT_SHORT}") from error
    return bytes(unpacked)


def _compressor(content: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((one for magic, one in _COMPRESSORS.items() if re.match(magic, content)), None)


def _starts_a_tar(block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return block == bytes(tarfile.BLOCKSIZE)  # A tar of nothing.
    return True


def unpack(content: bytes, source: str) -> dict[str, bytes]:
    """The regular files by path, and each folder by its path and a slash. Links are left out."""
    for magic, kind in _UNREAD.items():
        if content.startswith(magic):
            raise InputError(f"{source} is {kind}. Pack it again as a zip or a tar.gz.")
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
        if zips.is_torchs(content):
            raise InputError(f"{source} {DAMAGED_TORCH_FILE}") from error
        raise InputError(f"{source} is not a whole tar or zip archive: {_CUT_SHORT}") from error
    folders = {str(folder) for path in members for folder in PurePosixPath(path).parents}
    return {path: member for path, member in members.items() if path not in folders}


def _zipped(content: bytes, source: str) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for info in archive.infolist():
            zips.refuse_unreadable(info, source)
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
