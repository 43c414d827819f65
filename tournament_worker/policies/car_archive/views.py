"""Values of the source graph, as rearranged and rescaled numbers of the car's tensors.

The car has no operation that moves numbers about. So moves and scalings are only noted, and the
next layer's weights absorb them. That also turns channels first into channels last.
"""

import math
from typing import NamedTuple

import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Table
from tournament_worker.policies.car_archive.frozen_graph import FrozenGraph, Tensor
from tournament_worker.policies.lifting.trace import UnsupportedError

_NOWHERE = -1
_ROW_LIMIT = 4096
"""The longest row that is worth rearranging with a dense layer of its own."""


class View(NamedTuple):
    """Each of its numbers is `scale` times the one that `ids` names, plus `shift`."""

    ids: Ints
    scale: Floats
    shift: Floats

    @classmethod
    def of(cls, ids: Ints | int, scale: Table | float = 1.0, shift: Table | float = 0.0) -> "View":
        return cls(*np.broadcast_arrays(ids, np.float64(scale), np.float64(shift)))

    @classmethod
    def constant(cls, value: Table | float) -> "View":
        return cls.of(_NOWHERE, 0.0, value)

    def scaled(self, factor: Table | float, offset: Table | float = 0.0) -> "View":
        return self.of(self.ids, self.scale * factor, self.shift * factor + offset)

    def reshaped(self, *shape: int) -> "View":
        return View(*(part.reshape(shape) for part in self))  # type: ignore[arg-type]


class Tensors:
    """Gives each number of each of the car's tensors an id."""

    def __init__(self, graph: FrozenGraph) -> None:
        self.graph = graph
        self._tensors: list[Tensor] = []
        self._starts = [0]

    def view(self, tensor: Tensor, places: Ints | None = None) -> View:
        """The numbers at these places of a new tensor, or all of them."""
        start, size = self._starts[-1], math.prod(tensor.shape)
        self._tensors.append(tensor)
        self._starts.append(start + size)
        return View.of(
            start + (np.arange(size).reshape(1, *tensor.shape) if places is None else places)
        )

    def held(self, view: View) -> tuple[Tensor, Ints]:
        """One tensor that holds the view's numbers, and their places in it."""
        owners = np.unique(self._owners(view.ids))
        if len(owners) == 1 and owners[0] != _NOWHERE:
            tensor, places = self._tensors[owners[0]], view.ids - self._starts[owners[0]]
            scale, shift = (_laid_out(part, places, tensor) for part in (view.scale, view.shift))
            if scale is not None and shift is not None:
                return self._rescaled(tensor, scale, shift), places
        return self.in_order(view), np.arange(view.ids.size).reshape(view.ids.shape)

    def in_order(self, view: View) -> Tensor:
        """A row of just the view's numbers."""
        size, owner = view.ids.size, self._owners(view.ids).flat[0]
        is_whole = np.array_equal(view.ids.ravel(), self._starts[owner] + np.arange(size))
        if not is_whole or self._tensors[owner].shape != (size,):
            if size > _ROW_LIMIT:
                raise UnsupportedError("a picture that is padded, joined or rearranged")
            view = self.dense(view, np.eye(size))
        return self.held(view)[0]

    def dense(self, view: View, weights: Table) -> View:
        """The product of all the view's numbers with a matrix."""
        ids, scale, shift = view.reshaped(-1)
        is_live = ids != _NOWHERE
        owners = self._owners(ids[is_live])
        used = list(dict.fromkeys(owners.tolist()))
        row = self.graph.row([self._tensors[owner] for owner in used])
        moves, start = np.zeros(len(self._tensors), np.int64), 0
        for owner in used:
            moves[owner] = start - self._starts[owner]
            start += self._starts[owner + 1] - self._starts[owner]
        folded = np.zeros((*row.shape, weights.shape[1]), np.float32)
        rows = weights[is_live] * scale[is_live, None].astype(np.float32)
        for place, values in zip(ids[is_live] + moves[owners], rows, strict=True):
            folded[place] += values
        offset = shift @ weights if shift.any() else 0.0
        return self.view(self.graph.dense(row, folded)).scaled(1.0, offset)

    def _rescaled(self, tensor: Tensor, scale: Floats, shift: Floats) -> Tensor:
        divisor = 1 / float(scale) if not scale.ndim and 0 < scale < 1 else 0.5
        if math.isclose(divisor, round(divisor), rel_tol=1e-6):
            tensor = self.graph.apply("RealDiv", tensor, round(divisor))  # As DeepRacer does.
        elif (scale != 1).any():
            tensor = self.graph.apply("Mul", tensor, scale)
        if shift.any():
            tensor = self.graph.apply("BiasAdd" if shift.ndim == 1 else "Add", tensor, shift)
        return tensor

    def _owners(self, ids: Ints) -> Ints:
        return np.searchsorted(self._starts, ids, "right") - 1


def _laid_out(values: Floats, places: Ints, tensor: Tensor) -> Floats | None:
    """Values for the tensor's places: one for all, one a channel, or one each, if any will do."""
    for shape in ((), tensor.shape[-1:], tensor.shape):
        laid = np.ones(math.prod(shape))
        laid[places % len(laid)] = values
        if np.array_equal(laid[places % len(laid)], values):
            return laid.reshape(shape)
    return None
