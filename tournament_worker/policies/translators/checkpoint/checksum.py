"""TensorFlow's checksum. TensorBoard's own function takes seconds over a network's weights."""

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.compiled import compiled

_POLYNOMIAL = 0x82F63B78
_MASK = 0xA282EAD8
_ONES = 0xFFFFFFFF


def masked_crc32c(content: bytes) -> int:
    crc = _crc32c(np.frombuffer(content, np.uint8))
    return (((crc >> 15) | (crc << 17)) + _MASK) & _ONES


@compiled
def _crc32c(content: Table) -> int:
    table = np.arange(256)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * _POLYNOMIAL
    crc = _ONES
    for byte in content:
        crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    return crc ^ _ONES
