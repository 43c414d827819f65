"""Every random draw derives from the tournament's seed by hashing what it is for."""

import hashlib
import json

import numpy as np


def derive_seed(*parts: str | int) -> int:
    """Hash the parts to 32 bits: few enough for JSON readers and for any library's `seed`."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4], "big")


def generator(*parts: str | int) -> np.random.Generator:
    """Random numbers for one purpose only, so that adding a draw elsewhere changes none."""
    return np.random.default_rng(derive_seed(*parts))
