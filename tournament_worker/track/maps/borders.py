"""Fits a road's borders between a map's walls."""

import numpy as np

from tournament_worker.base.arrays import Bools, Floats
from tournament_worker.track.maps.grid import Grid, values_at

_STEP_CELLS = 0.125


def clipped(waypoints: Floats, grid: Grid, cells: Bools) -> Floats:
    """Draw each border point in towards the centre line, until the way to it stays on `cells`."""
    centre = waypoints[:, :2]
    borders = [_reached(centre, waypoints[:, at : at + 2], grid, cells) for at in (2, 4)]
    return np.hstack([centre, *borders])


def _reached(starts: Floats, ends: Floats, grid: Grid, cells: Bools) -> Floats:
    places = grid.places(starts)
    ways = grid.places(ends) - places
    strides = _STEP_CELLS / np.sqrt(np.maximum((ways * ways).sum(axis=1), _STEP_CELLS**2))
    shares, going = np.zeros(len(starts)), np.arange(len(starts))
    while len(going):
        further = np.minimum(shares[going] + strides[going], 1)
        is_clear = values_at(cells, places[going] + further[:, None] * ways[going]) > 0
        shares[going[is_clear]] = further[is_clear]
        going = going[is_clear & (further < 1)]
    return np.round(starts + shares[:, None] * (ends - starts), 6) + 0.0
