"""Reads RLlib's `algorithm_state.pkl` without importing or calling anything that it names."""

import io
import pickle
import pickletools
import warnings
from typing import Any

import numpy as np

from tournament_worker.base.arrays import Floats

_ALLOWED = {
    "numpy": {"dtype", "ndarray"},
    "numpy.core.multiarray": {"_reconstruct", "scalar"},
    "numpy.core.numeric": {"_frombuffer"},
    "packaging.version": {"Version", "_Version"},
    "packaging._structures": {"InfinityType", "NegativeInfinityType"},
    "ray.rllib.utils.filter": {
        "MeanStdFilter",
        "ConcurrentMeanStdFilter",
        "NoFilter",
        "RunningStat",
    },
}


class Recipe:
    """Stands in for every allowed class and function, and only notes how it was called."""

    name = ""
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "Recipe":
        recipe = super().__new__(cls)
        recipe.arguments = arguments
        return recipe

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def floats(self) -> Floats:
        """The NumPy array that this would have made, flat."""
        if self.name == "_frombuffer":
            content, dtype = self.arguments[:2]
        else:
            dtype, content = self.state[2], self.state[4]
        layout = {"f4": "<f4", "f8": "<f8"}[dtype.arguments[0]]
        return np.frombuffer(content, layout).astype(np.float64)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Recipe]:
        if name not in _ALLOWED.get(module.replace("numpy._core", "numpy.core"), ()):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return type("Recipe", (Recipe,), {"name": name})


def is_rllib_state(content: bytes) -> bool:
    return content.startswith(b"\x80") and b"ray.rllib" in content


def is_whole(content: bytes) -> bool:
    """Whether the pickle's instructions are well formed to their end. None is carried out."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(opcode.name == "STOP" for opcode, _, _ in pickletools.genops(content))
    except (ValueError, OverflowError):
        return False


def load(content: bytes) -> Any:
    """Unpickle with a `Recipe` in place of each object. A damaged file can raise anything."""
    for opcode, argument, _ in pickletools.genops(content):
        if opcode.name.endswith("PUT") and int(argument or 0) > len(content):
            raise pickle.UnpicklingError("it is damaged")  # Unpickling would allocate a huge memo.
    return _Unpickler(io.BytesIO(content)).load()
