"""What archives, torch's files and Stable-Baselines3's have in common as zips."""

import io
import re
import zipfile

from tournament_worker.base.errors import InputError

_READ = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_UNREAD = {9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_TORCH_VERSION = re.compile(r"([^/]+)/(\.data/)?version")
_TORCH_START = re.compile(rb"PK\x03\x04.{26}[^/\0]+/data\.pkl", re.DOTALL)


def member_names(content: bytes) -> list[str] | None:
    """None if it is no zip, or has lost its end."""
    if not content.startswith(b"PK"):
        return None
    try:
        return zipfile.ZipFile(io.BytesIO(content)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return None


def is_torchs(content: bytes) -> bool:
    """Whether torch saved it. One that was cut short counts."""
    if (names := member_names(content)) is None:
        return bool(_TORCH_START.match(content))
    homes = (found[1] for name in names if (found := _TORCH_VERSION.fullmatch(name)))
    return not {f"{home}/data.pkl" for home in homes}.isdisjoint(names)


def refuse_unreadable(member: zipfile.ZipInfo, source: str) -> None:
    if member.flag_bits & 1:
        raise InputError(f"{source} has a password. Pack it again without one.")
    if member.compress_type not in _READ:
        method = _UNREAD.get(member.compress_type, f"the method {member.compress_type}")
        raise InputError(
            f"{source} is a zip compressed with {method}, which cannot be read here. Unpack it, "
            "and pack it again as a tar.gz, or as a zip with plain Deflate."
        )
