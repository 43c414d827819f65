"""Answers that policies have given, in memory that a machine's workers share."""

import ctypes
import mmap
import os
import resource

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Bools, Floats

KEY_BYTES = 32
_BYTES_PER_WORKER, _MOST_BYTES = 2**25, 2**28
_CLOSE_ON_EXEC = 1


def answers_file(workers: int) -> int:
    """The descriptor of an empty file in memory, for each worker's `AnswerTable`."""
    size = min(workers * _BYTES_PER_WORKER, _MOST_BYTES)
    if (limit := resource.getrlimit(resource.RLIMIT_FSIZE)[0]) != resource.RLIM_INFINITY:
        size = min(size, limit - limit % KEY_BYTES)  # `ulimit -f` holds for files in memory too.
    # conda-forge's Python lacks os.memfd_create, and a container's /dev/shm may be too small.
    descriptor: int = ctypes.CDLL(None).memfd_create(b"answers", _CLOSE_ON_EXEC)
    os.ftruncate(descriptor, size)
    return descriptor


class AnswerTable:
    """An answer is three numbers, and its key a hash. A new entry replaces the one in its place.

    It needs no lock. An entry holds the answer's three words and their parity, each XORed with a
    word of the key. A word that is empty or that another key wrote spoils the parity, so an entry
    that two workers write at once, or that one leaves half written, is simply not found.
    """

    def __init__(self, descriptor: int | None = None) -> None:
        """Without a descriptor, the table is this process's own."""
        if descriptor is None:
            memory = mmap.mmap(-1, _BYTES_PER_WORKER)
        else:
            memory = mmap.mmap(descriptor, 0)
        self._entries = np.frombuffer(memory, np.uint64).reshape(-1, 4)

    def get(self, keys: list[bytes]) -> tuple[Bools, Floats]:
        """Which keys have an answer, and those answers."""
        masks, places = self._locate(keys)
        words = self._entries[places] ^ masks
        found = np.bitwise_xor.reduce(words, axis=1) == 0
        return found, words[found, :3].view(np.float64)

    def put(self, keys: list[bytes], answers: Floats) -> None:
        masks, places = self._locate(keys)
        words = np.ascontiguousarray(answers).view(np.uint64)
        parity = np.bitwise_xor.reduce(words, axis=1)
        self._entries[places] = np.column_stack([words, parity]) ^ masks

    def _locate(self, keys: list[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        masks = np.frombuffer(b"".join(keys), np.uint64).reshape(-1, 4)
        return masks, masks[:, 0] % np.uint64(len(self._entries))
