"""Lets `multiprocessing` work without /dev/shm, which every process on the machine shares."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.heap
from typing import Any

_Named: Any = _multiprocessing.SemLock
_pages: list[mmap.mmap] = []


def do_without_dev_shm() -> None:
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    _multiprocessing.SemLock = _SemLock


class _SemLock(_Named):  # type: ignore[misc]
    """A semaphore without a name, in memory that only forked children share."""

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        if not unlink:  # It is for a new interpreter, which could find it only by its name.
            return _Named(kind, value, maxvalue, name, unlink)
        _pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return _Named._rebuild(address, kind, maxvalue, None)
