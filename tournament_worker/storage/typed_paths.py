"""Paths as people type them on Windows."""

import glob
import os
import re

from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import find_file, find_sizes, is_s3, join, split_s3

_ELSEWHERE = re.compile(r"[A-Za-z]:[\\/\a-\r]|\\\\[^\\/]+\\")
"""A drive, or a server's share."""
_ESCAPES = dict(zip("\a\b\t\n\v\f\r\x1b\x85\u2028\u2029", "abtnvfreNLP", strict=True))
_NO_BREAK_SPACE = "\xa0"
"""YAML makes this of `\\_`, but it is also pasted into real names."""


def typed_path(written: str, base: str = ".") -> str:
    """The path or glob with slashes for backslashes, unless a real name holds those.

    It stays relative to `base`. One that can only be meant for Windows is refused.
    """
    if written.lower().startswith("s3:\\"):
        return "s3://" + with_slashes(written[3:]).lstrip("/")
    doubtful = [
        found.end() for found in re.finditer(r"[\\\a-\r\x1b\x85\xa0\u2028\u2029][^/]*", written)
    ]
    if not (doubtful or _ELSEWHERE.match(written)):
        return written
    if _exists(written[: max(doubtful, default=2)], base):
        return written
    if _ELSEWHERE.match(written):
        raise InputError(
            f"{_as_typed(written)} is a path on a Windows drive or share, which this system "
            "does not have. Write a relative path, or the file's place here. In WSL, C:\\ is "
            "/mnt/c/."
        )
    meant = with_slashes(_as_typed(written))
    if _ESCAPES.keys() & set(written) or (_NO_BREAK_SPACE in written and _exists(meant, base)):
        raise InputError(
            f"{_as_typed(written)} does not exist: between double quotes a backslash starts an "
            f"escape, which made {written!r} of it. Write {meant}"
        )
    return with_slashes(written)


def with_slashes(path: str) -> str:
    return re.sub(r"\\+", "/", path)


def _as_typed(path: str) -> str:
    letters = _ESCAPES | {_NO_BREAK_SPACE: "_"}
    return "".join(f"\\{letters[each]}" if each in letters else each for each in path)


def _exists(path: str, base: str) -> bool:
    if not is_s3(base) and not is_s3(path):
        matches = glob.iglob(path, root_dir=base)  # noqa: PTH207
        return os.path.lexists(join(base, path)) or next(matches, None) is not None
    location = join(base, path)
    if not is_s3(location):
        return _exists(location, ".")
    is_bucket = re.fullmatch(r"[\w.-]+", split_s3(location)[0], re.ASCII)
    return bool(is_bucket and (find_sizes(location) or find_file(location, None) is not None))
