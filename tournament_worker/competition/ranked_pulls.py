"""`Comparisons.surprise` for all pairs of a large ranking, without listing them."""

import numpy as np

from tournament_worker.base.arrays import Floats, Ints
from tournament_worker.base.compiled import compiled

_FOREGONE = 25.0
"""A win with log odds above this pulls by less than 1e-10, and is left out."""


def ranked_pulls(ranks: Ints, strengths: Floats, path: Floats) -> tuple[float, float]:
    """The sum of the pulls, and of their squares. Each array has the best entrant first."""
    level_until = np.searchsorted(ranks, ranks, side="right")
    strongest_from = np.maximum.accumulate(strengths[::-1])[::-1]
    foregone_from = np.searchsorted(-strongest_from, _FOREGONE - strengths)
    # The odds themselves would overflow in a field that is thousands of log odds wide.
    roots = np.exp(strengths / 8)
    sums, squares = np.zeros((2, len(ranks)))
    _add_pulls(roots, path, level_until, foregone_from, sums, squares)
    return float(sums.sum()), float(squares.sum())


@compiled
def _add_pulls(
    roots: Floats,
    path: Floats,
    level_until: Ints,
    foregone_from: Ints,
    sums: Floats,
    squares: Floats,
) -> None:
    """Each pull is added at the pair's lower entrant, which lets the loop be vectorised."""
    for upper in range(len(roots)):
        start, end = upper + 1, max(level_until[upper], foregone_from[upper])
        root, place, level = 1 / roots[upper], path[upper], level_until[upper] - start
        lower_roots, places = roots[start:end], path[start:end]
        lower_sums, lower_squares = sums[start:end], squares[start:end]
        for lower in range(end - start):
            odds = min(max(lower_roots[lower] * root, 1e-4), 1e4)
            odds *= odds
            odds *= odds
            odds *= odds
            pull = (odds / (1 + odds) - (0.5 if lower < level else 0.0)) * (place - places[lower])
            lower_sums[lower] += pull
            lower_squares[lower] += pull * pull
