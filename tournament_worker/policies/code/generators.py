"""The global random generators of a process that runs a user's code."""

import random
import sys
from typing import Any

import numpy as np


def seed_all(seed: int) -> None:
    """Seed the global generators, so that even code that never seeds them repeats itself."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    seed_torch(seed)


def seed_torch(seed: int) -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def generator_states() -> tuple[Any, Any]:
    """Of Python's and NumPy's."""
    return random.getstate(), np.random.get_state()  # noqa: NPY002


def restore_generators(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002
