"""Finds the closed circuit in a map's free cells.

Cells too near an obstacle for a car are set aside. What remains falls into regions, and a circuit
is a region's way round its largest island, midway between that island and the outside.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from tournament_worker.base.arrays import Bools, Floats, Ints
from tournament_worker.track.maps.grid import Grid, values_at

MIN_ISLAND_M = 1.5
_ISLAND_OF_REGION = 0.2
_ISLAND_OF_WIDTH = 0.6
"""An island that is less than these shares of its region's size and road's width is furniture."""
_SOLID_OF_IMAGE = 0.1
_OUTSIDE = 1
"""The label of the obstacle that surrounds a region: it holds the first cell."""


@dataclass(frozen=True)
class Circuit:
    places: Floats
    """A closed chain of places, about a cell apart."""
    merit: float
    """Its length in widths: a track is longer and narrower than a way round an infield."""


def find_circuit(grid: Grid, clearance: Floats, gap_m: float) -> Floats | None:
    """The best circuit that is nowhere narrower than `gap_m`. `clearance` is in cells."""
    circuits = _circuits(grid, clearance, gap_m / 2 / grid.cell_m)
    best = max(circuits, key=lambda circuit: circuit.merit, default=None)
    return None if best is None else best.places


def _circuits(grid: Grid, clearance: Floats, margin: float) -> Iterator[Circuit]:
    regions = ndimage.label(clearance > margin)[0]
    at_origin = values_at(regions, grid.places(np.zeros((1, 2))))[0]
    least = MIN_ISLAND_M / grid.cell_m + 2 * margin
    for label, box in enumerate(ndimage.find_objects(regions), 1):
        if _size(box) < least:
            continue
        found = _way_round(np.pad(regions[box] != label, 1, constant_values=True), least)
        if found is None:
            continue
        chain, island_size = found
        places = chain + np.array([box[1].start, box[0].start]) - 0.5
        width = 2 * float(np.mean(values_at(clearance, places)))
        is_island = island_size - 2 * margin >= _ISLAND_OF_WIDTH * width
        if is_island and not _is_round_the_outside(grid, clearance, places, regions, label):
            yield Circuit(places, len(places) / width * (2 if label == at_origin else 1))


def _way_round(blocked: Bools, least: float) -> tuple[Floats, int] | None:
    """The way midway round a region's largest island, and that island's size."""
    obstacles, count = ndimage.label(blocked, np.ones((3, 3)))
    boxes = [(slice(0, 0), slice(0, 0)), *ndimage.find_objects(obstacles)]
    least = max(least, _ISLAND_OF_REGION * max(blocked.shape))
    islands = [label for label in range(_OUTSIDE + 1, count + 1) if _size(boxes[label]) >= least]
    if not islands:
        return None
    island = max(islands, key=lambda label: np.count_nonzero(obstacles[boxes[label]] == label))
    nearest, distances = _nearest_obstacles(obstacles)
    is_inner = _inner_obstacles(nearest, distances, boxes, island)
    lines = cv2.findContours(
        is_inner[nearest].view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )[0]
    cells = max(lines, key=len)[:, 0]  # The last on the island's side, half a cell short of midway.
    along_x, along_y = (np.roll(cells, -1, axis=0) - np.roll(cells, 1, axis=0)).T
    return cells + np.column_stack([-along_y, along_x]) / 5, _size(boxes[island])


def _nearest_obstacles(obstacles: Ints) -> tuple[Ints, Floats]:
    """For each cell, the label of the nearest obstacle and the distance to it."""
    blocked = obstacles != 0
    found = cv2.distanceTransformWithLabels((~blocked).view(np.uint8), cv2.DIST_L2, 5)
    distances, zones = cast(tuple[Floats, Ints], found)
    owners = np.zeros(zones.max() + 1, np.min_scalar_type(obstacles.max()))
    owners[zones[blocked]] = obstacles[blocked]
    return owners[zones], distances


def _inner_obstacles(
    nearest: Ints, distances: Floats, boxes: list[tuple[slice, slice]], island: int
) -> Bools:
    """Close the narrowest gaps first, but none that would join the island to the outside."""
    pairs, gaps = [], []
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        border = nearest[one] != nearest[other]
        pairs.append(np.column_stack([nearest[one][border], nearest[other][border]]))
        gaps.append(np.round(distances[one][border] + distances[other][border], 1))
    narrowest_first = np.concatenate(pairs)[np.argsort(np.concatenate(gaps), kind="stable")]
    firsts = np.unique(narrowest_first @ [len(boxes), 1], return_index=True)[1]
    sides = DisjointSet(range(len(boxes)))
    for label, box in enumerate(boxes):
        if _surrounds(box, boxes[island]):  # An outer wall with a door in it.
            sides.merge(label, _OUTSIDE)
    for first, second in narrowest_first[np.sort(firsts)].tolist():
        if {sides[first], sides[second]} != {sides[island], sides[_OUTSIDE]}:
            sides.merge(first, second)
    return np.array([sides.connected(label, island) for label in range(len(boxes))])


def _is_round_the_outside(
    grid: Grid, clearance: Floats, places: Floats, regions: Ints, label: int
) -> bool:
    """Whether the way leads through a free background, round whatever is drawn on it.

    Only round a large, solid island may the image's edge serve as the outer wall.
    """
    to_edge = np.minimum(places, grid.free.shape[::-1] - places).min(axis=1)
    if np.mean(to_edge <= 1.1 * values_at(clearance, places) + 2) < 0.5:
        return False
    within = np.zeros(regions.shape, np.uint8)
    cv2.fillPoly(within, [places.astype(np.int32)], 1)
    enclosed = within.view(np.bool_)
    is_hollow = (enclosed & (regions != 0) & (regions != label)).any()
    return bool(is_hollow or np.mean(enclosed & grid.walls) < _SOLID_OF_IMAGE)


def _size(box: tuple[slice, slice]) -> int:
    return int(max(side.stop - side.start for side in box))


def _surrounds(outer: tuple[slice, slice], inner: tuple[slice, slice]) -> bool:
    return all(b.stop < a.stop and a.start < b.start for a, b in zip(outer, inner, strict=True))
