"""What the times say of every pair of entrants. docs/ratings.md gives the method."""

import functools
import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from tournament_worker.base.arrays import Floats
from tournament_worker.competition.samples import cells
from tournament_worker.competition.time_gaps import LUCK, SeedGaps

_MISHAP = 0.25
"""The highest chance that a mishap strikes one of two equals and spares the other."""

WINS_AND_TIMES = 2
"""Either may tell a pair apart, so each gets half of the risk."""


class TimeEvidence:
    """Seeds with a head start are kept apart: what is taken off would cancel the other seeds."""

    def __init__(self, entrants: int) -> None:
        self._by_head_start: dict[bool, _Pool] = defaultdict(lambda: _Pool(entrants))

    def add(self, seed: SeedGaps) -> None:
        ahead = seed.earned < seed.gaps
        self._by_head_start[False].add(seed, ~ahead)
        if ahead.any():
            self._by_head_start[True].add(seed, ahead)

    def doubts(self) -> Floats:
        """For each pair, the chance that equals would put the row so far ahead of the column.

        It is one-sided, and a half unless the row was the faster.
        """
        return functools.reduce(np.minimum, (p.doubts() for p in self._by_head_start.values()))


class _Pool:
    def __init__(self, entrants: int) -> None:
        self._seeds, self._shown = np.zeros((2, entrants, entrants), np.float32)  # Whole numbers.
        self._sum, self._squares = np.zeros((2, entrants, entrants))

    def add(self, seed: SeedGaps, counted: NDArray[np.bool_]) -> None:
        own, earned = cells(seed.entrants, len(self._sum)), counted * seed.earned
        self._seeds[own] += counted
        self._sum[own] += earned
        self._squares[own] += np.square(earned, out=earned)
        self._shown[own] += counted * seed.shown

    def doubts(self) -> Floats:
        pairs = self._seeds > 0
        np.fill_diagonal(pairs, False)
        # Few seeds say little about the scatter, so assume a wide one, or else the field's.
        usual = np.concatenate([self._scatter(*row)[2] for row in enumerate(pairs)])
        luck = 2 * max(LUCK**2, float(np.median(usual, overwrite_input=True)))
        doubts = np.full(pairs.shape, 0.5)
        for row, faster in enumerate(self._sum > 0):
            seeds, mean, scatter = self._scatter(row, faster)
            steady = np.where(seeds > 1, stdtr(seeds - 1, -mean * np.sqrt(seeds / scatter)), 0.5)
            wide = ndtr(-mean * np.sqrt(seeds / (luck + scatter)))
            # However alike the gaps are, a run of mishaps could have made them.
            doubts[row, faster] = np.minimum(
                np.maximum(WINS_AND_TIMES * steady, _MISHAP**seeds),
                np.maximum(
                    WINS_AND_TIMES * wide, _MISHAP ** self._shown[row, faster].astype(float)
                ),
            )
        return doubts.clip(max=0.5, out=doubts)

    def _scatter(self, row: int, columns: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
        """The number, the mean and the variance of the gaps. Row by row, they take no memory."""
        seeds, total = self._seeds[row, columns].astype(float), self._sum[row, columns]
        mean = total / seeds
        squares = np.maximum(self._squares[row, columns] - total * mean, 1e-24)
        return seeds, mean, squares / np.maximum(seeds - 1, 1)


def discoveries(doubts: Floats, risk: float) -> int:
    """How many pairs pass the Benjamini-Hochberg procedure.

    The risk is split into two shares for each pair, one for either order. A pair passes if its
    doubt is at most as many shares as there are pairs that pass.
    """
    pairs = math.comb(len(doubts), 2)
    least = np.minimum(doubts, doubts.T)
    ordered = np.sort(least[np.triu(least <= risk, 1)])  # No other could pass.
    shares = np.arange(1, len(ordered) + 1)
    return int(shares[ordered <= shares * risk / (2 * pairs)].max(initial=0))
