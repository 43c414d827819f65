"""Traces a centre line with borders from a map's image."""

import cv2
import numpy as np
from scipy import ndimage

from tournament_worker.base.arrays import Bools, Floats, Ints
from tournament_worker.base.errors import InputError
from tournament_worker.track.maps.borders import clipped
from tournament_worker.track.maps.circuit import MIN_ISLAND_M, find_circuit
from tournament_worker.track.maps.grid import Grid, refuse_noise, values_at
from tournament_worker.track.waypoints import from_centre_line

MIN_GAP_M = 0.4
_SPECK_M2 = 0.015
"""A patch of unknown cells up to this size is a mapping fault, and counts as free."""
_POINTS_PER_WIDTH = 10
_SMOOTHING_PASSES = 60
_GRID_LENGTH_M = 2.0
_GRID_WIDTH_M = 1.0
"""Room behind the start line for two F1TENTH cars, side by side or staggered."""
_WIDEST = 1.5
"""In clearances: how far a border may lie, where the wall gives way to a side passage."""


def traced_waypoints(grid: Grid, source: str) -> Floats:
    ground = _ground(grid)
    refuse_noise(ground, source)
    clearance = _clearance(ground)
    chain = find_circuit(grid, clearance, MIN_GAP_M)
    if chain is None:
        raise InputError(
            f"{source} has no closed circuit: {_obstruction(grid, clearance)}. Mend the image, "
            "check negate and the thresholds, or put a centre line beside the map, as "
            "NAME_centerline.csv."
        )
    places = _smoothed(chain, clearance)
    centre, room_m = grid.points(places), values_at(clearance, places) * grid.cell_m
    order = _driving_order(centre, room_m)
    centre, room_m = centre[order], room_m[order]
    return clipped(from_centre_line(centre, *_reaches(centre, room_m), closed=True), grid, ground)


def _ground(grid: Grid) -> Bools:
    patches = ndimage.label(~grid.free & ~grid.walls)[0]
    is_speck = np.bincount(patches[patches > 0], minlength=1) * grid.cell_m**2 <= _SPECK_M2
    is_speck[0] = False
    return np.asarray(grid.free | is_speck[patches])


def _clearance(ground: Bools) -> Floats:
    """From the middle of each cell to the edge of the nearest obstacle or the image, in cells."""
    padded = np.pad(ground, 1).view(np.uint8)
    distances = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    # Each square is a whole number, so rounding it removes what differs between processors.
    return np.asarray(np.maximum(np.sqrt(np.round(distances * distances)) - 0.5, 0))


def _obstruction(grid: Grid, clearance: Floats) -> str:
    if not grid.free.any():
        return "no free way exists, since no pixel is free. Grey and transparent ones are unknown"
    chain = find_circuit(grid, clearance, 0)
    if chain is None:
        return (
            f"no free way leads round an island of {MIN_ISLAND_M:g} m or more. It may be a room "
            "or a corridor, or a wall or unknown cells may block the loop"
        )
    x, y = grid.points(chain)[values_at(clearance, chain).argmin()]
    return f"the loop is no wider than {MIN_GAP_M:g} m near x = {x:.2f}, y = {y:.2f}"


def _smoothed(chain: Floats, clearance: Floats) -> Floats:
    """Average each point with its neighbours, but let none give up over half of its clearance."""
    room = values_at(clearance, chain)
    # A step longer than the least room could cut through an obstacle.
    spacing = min(2 * float(np.median(room)) / _POINTS_PER_WIDTH, max(room.min(), 0.5))
    places = anchors = _evenly_spaced(chain, spacing / 2)
    leashes = np.maximum(values_at(clearance, anchors), 0.5) / 2
    for _ in range(_SMOOTHING_PASSES):
        moves = _averaged(places) - anchors
        places = anchors + moves * (leashes / np.maximum(_lengths(moves), leashes))[:, None]
    return _evenly_spaced(_averaged(_averaged(places)), spacing)


def _averaged(loop: Floats) -> Floats:
    return np.asarray((np.roll(loop, 1, axis=0) + 2 * loop + np.roll(loop, -1, axis=0)) / 4)


def _evenly_spaced(loop: Floats, spacing: float) -> Floats:
    closed = np.vstack([loop, loop[:1]])
    along = np.r_[0, np.cumsum(_lengths(np.diff(closed, axis=0)))]
    picks = np.linspace(0, along[-1], round(along[-1] / spacing), endpoint=False)
    return np.column_stack([np.interp(picks, along, values) for values in closed.T])


def _driving_order(centre: Floats, room_m: Floats) -> Ints:
    """Begin nearest to (0, 0), or as near as leaves room for the grid, and set off towards +x."""
    order = np.arange(len(centre))
    nearest = int(_lengths(centre).argmin())
    heading = np.roll(centre, -1, axis=0)[nearest] - centre[nearest - 1]
    order = order if tuple(heading) > (0, 0) else order[::-1]
    behind = round(_GRID_LENGTH_M / float(np.median(_lengths(np.diff(centre, axis=0)))))
    width_m = 2 * np.min([np.roll(room_m[order], by) for by in range(-1, behind + 1)], axis=0)
    is_roomy = width_m >= min(_GRID_WIDTH_M, 0.9 * width_m.max())
    return np.roll(order, -np.where(is_roomy, _lengths(centre[order]), np.inf).argmin())


def _reaches(centre: Floats, room_m: Floats) -> tuple[Floats, Floats]:
    """How far the right and left borders may lie. Past a turn's middle they would fold."""
    ahead, behind = np.roll(centre, -1, axis=0) - centre, centre - np.roll(centre, 1, axis=0)
    steps = _lengths(ahead)
    curvature = (behind[:, 0] * ahead[:, 1] - behind[:, 1] * ahead[:, 0]) / (steps * steps * steps)
    right_m, left_m = (
        room_m / np.clip(side * curvature * room_m, 1 / _WIDEST, 1) for side in (-1, 1)
    )
    return right_m, left_m


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt((vectors * vectors).sum(axis=1)))
