"""Landlock: the kernel's way for any process to give up files and signals for good."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable

TRUNCATION_ABI, SIGNALS_ABI = 3, 6
"""The first versions that rule on these. On older kernels `seccomp.py` stands in."""

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE = 1 << 6, 1 << 11, 1 << 14
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_SCOPE_SIGNAL = 2

_libc = ctypes.CDLL(None, use_errno=True)


def abi() -> int:
    """The version that this kernel offers, or 0."""
    try:
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(
    version: int, *, listable: Iterable[str], readable: Iterable[str], writable: Iterable[str]
) -> None:
    """Keep only these paths, with all that lies below them. Those that are absent are skipped."""
    known = (1 << (12 + min(version, TRUNCATION_ABI))) - 1
    attributes = struct.pack("QQQ", known, 0, _SCOPE_SIGNAL * (version >= SIGNALS_ABI))
    ruleset = _call(_CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in (
        (listable, _READ_DIR),
        (readable, _EXECUTE | _READ_FILE | _READ_DIR),
        (writable, known & ~(_MAKE_CHAR | _MAKE_BLOCK)),
    ):
        for path in paths:
            _allow(ruleset, path, rights)
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _OF_A_FILE
    if rights:
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    # A rule is tied to an inode, and /proc makes a new one for a file that nobody holds open.
    os.set_inheritable(descriptor, path.startswith("/proc/"))


def _call(*arguments: int | bytes | None) -> int:
    result = _libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return int(result)
