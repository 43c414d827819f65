"""Rearranges numbers, without loss, so that deflate finds what they have in common.

A car moves smoothly, so a value is close to what the two before it suggest, and the high bytes of
the remainder are zero. Those zeros compress only once they lie side by side.
"""

import numpy as np

from tournament_worker.base.arrays import Table


def to_remainders(values: Table) -> Table:
    """Second differences of the values' bits, down the first axis, with the sign as lowest bit."""
    change = values.view(f"<i{values.itemsize}").copy()
    for _ in range(2):
        change[1:] -= change[:-1].copy()
    return np.asarray((change << 1) ^ (change >> 8 * values.itemsize - 1)).view(values.dtype)


def from_remainders(remainders: Table) -> Table:
    folded = remainders.view(f"<u{remainders.itemsize}")
    change = (folded >> 1) ^ -(folded & 1)
    for _ in range(2):
        change = change.cumsum(axis=0, dtype=folded.dtype)
    return np.asarray(change).view(remainders.dtype)


def to_planes(values: Table) -> Table:
    """Every value's first byte, then every second byte, and so on. The axes are reversed."""
    octets = np.ascontiguousarray(values).view(np.uint8).reshape(*values.shape, values.itemsize)
    return np.ascontiguousarray(octets.T)


def from_planes(planes: Table, dtype: np.dtype[np.generic]) -> Table:
    """Fields at the end of `dtype` for which there are no planes read as 0."""
    octets = np.zeros((*planes.shape[:0:-1], dtype.itemsize), np.uint8)
    octets[..., : len(planes)] = planes.T
    return octets.view(dtype)[..., 0]
