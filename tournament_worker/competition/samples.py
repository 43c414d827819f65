"""What one seed says of who is stronger: at most one sample for each pair of entrants."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit

from tournament_worker.base.arrays import Floats, Ints

_MOST_LISTED = 128
"""The pairs of more runs than this are too many to keep for every seed."""


class Comparisons(NamedTuple):
    """Samples listed pair by pair."""

    first: Ints
    second: Ints
    share: Floats
    """Of the first entrant: 1 for a win, 0 for a loss, and between for a draw or a split pair."""

    def wins(self) -> tuple[Ints, Floats]:
        """Its entrants in rising order, and each one's share against each other."""
        entrants, places = np.unique((self.first, self.second), return_inverse=True)
        first, second = places.reshape(2, -1)
        wins = np.zeros((len(entrants), len(entrants)))
        wins[first, second], wins[second, first] = self.share, 1 - self.share
        return entrants, wins

    def surprise(self, strengths: Floats, path: Floats) -> tuple[float, float]:
        """The sum of the samples' pulls on the strengths along a path, and of their squares."""
        first, second, share = self
        pulls = (share - expit(strengths[first] - strengths[second])) * (path[first] - path[second])
        return float(pulls.sum()), float(pulls @ pulls)


class Ranks(NamedTuple):
    """A sample for every pair of these entrants. It offers what `Comparisons` does."""

    entrants: Ints
    """Best first."""
    ranks: Ints

    def wins(self) -> tuple[Ints, Floats]:
        order = np.argsort(self.entrants)
        ranks = self.ranks[order]
        wins = np.where(ranks[:, None] == ranks, 0.5, ranks[:, None] < ranks)
        np.fill_diagonal(wins, 0)
        return self.entrants[order], wins

    def surprise(self, strengths: Floats, path: Floats) -> tuple[float, float]:
        from tournament_worker.competition.ranked_pulls import ranked_pulls  # It starts Numba.

        return ranked_pulls(self.ranks, strengths[self.entrants], path[self.entrants])


Samples: TypeAlias = Comparisons | Ranks


def ranked(entrants: Ints, keys: Sequence[tuple[float, ...]]) -> Samples:
    """The samples of runs that are compared by their keys. Lower is better."""
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    ranks = np.array([places[key] for key in keys])
    if len(ranks) > _MOST_LISTED:
        order = np.argsort(ranks, kind="stable")
        return Ranks(entrants[order], ranks[order])
    a, b = np.triu_indices(len(ranks), 1)
    return Comparisons(entrants[a], entrants[b], (1 + np.sign(ranks[b] - ranks[a])) / 2)


def cells(entrants: Ints, field: int) -> Any:
    """Indexes a matrix of the field by some entrants, in rising order. All of it needs no copy."""
    return np.s_[:, :] if len(entrants) == field else np.ix_(entrants, entrants)
