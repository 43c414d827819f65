"""Arrays as the content of `.npy` files."""

import io

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.base.errors import InputError


def npy_bytes(array: Table) -> bytes:
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def parse_npy(content: bytes, source: str) -> Table:
    if content.startswith(b"PK"):
        raise InputError(f"{source} is an .npz archive. Write the one array with numpy.save.")
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # NumPy hands a damaged header to Python's own parser.
        raise InputError(
            f"{source} is not a whole .npy file of numbers. Write it with numpy.save."
        ) from error
