"""A Bradley-Terry fit whose uncertainty counts seeds, not heats. docs/ratings.md gives the method.

Every pairing meets the same seeds, so one entrant's luck on a seed recurs in all of its pairings.
The covariance is therefore a sandwich estimate with one cluster for each seed. With few seeds that
estimate is noisy, or absent, and is drawn towards the worst case, in which a seed is one ranking.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import choix
import numpy as np
from scipy.special import expit, ndtr, stdtrit

from tournament_worker.base.arrays import Floats, Ints

PRIOR_DRAWS = 0.5
"""Imaginary drawn samples for each entrant, spread over its rivals. They keep a sweep finite."""

_SHARED = 1 / 3
"""The correlation of two comparisons with a common entrant, in a random ranking of equals."""

_WORST_CASE_WEIGHT = 3.0
"""The degrees of freedom that the worst case counts for, against the field's observed scatter."""

_FIELD_WEIGHT = 8.0
"""The degrees of freedom that the field's scatter counts for, against an entrant's own."""

_PAIR_WON = 0.5
"""The evidence in one sample that an entrant won against an equal."""


class Comparisons(NamedTuple):
    """The samples of one seed: at most one for each pair of entrants."""

    first: Ints
    second: Ints
    share: Floats
    """Of the first entrant: 1 for a win, 0 for a loss, and between for a draw or a split pair."""


@dataclass(frozen=True)
class Fit:
    strengths: Floats
    """Log odds, with a mean of zero."""
    covariance: Floats
    freedom: float
    """Degrees of freedom of the covariance."""
    seeds: Sequence[Comparisons]
    naive_covariance: Floats
    """As if all samples were independent."""

    def margins(self, confidence: float) -> Floats:
        quantile = float(stdtrit(self.freedom, (1 + confidence) / 2))
        return np.asarray(quantile * np.sqrt(np.diag(self.covariance)))

    def chance_stronger(self, a: int, b: int) -> float:
        """A score test: suppose the two equal, and see how steadily the seeds say otherwise.

        Their difference over its standard error would do for close entrants, but it shrinks again
        as results grow one-sided, and would doubt an entrant who won twenty seeds out of twenty.
        """
        path = self.naive_covariance[a] - self.naive_covariance[b]
        path = path / (path[a] - path[b])
        level = self.strengths - path * (self.strengths[a] - self.strengths[b])
        evidence, noise = np.zeros((2, len(self.seeds)))
        for seed, (first, second, share) in enumerate(self.seeds):
            terms = (share - expit(level[first] - level[second])) * (path[first] - path[second])
            evidence[seed], noise[seed] = terms.sum(), terms @ terms
        # Two imaginary seeds, one for each side, as weighty as a typical real one.
        squares = evidence**2
        typical = max(_PAIR_WON**2, _typical(squares), _typical(noise))
        return float(ndtr(evidence.sum() / np.sqrt(squares.sum() + 2 * typical)))


def fit(entrants: int, seeds: Sequence[Comparisons]) -> Fit:
    prior = (1 - np.eye(entrants)) * PRIOR_DRAWS / (entrants - 1)
    wins = prior / 2
    for first, second, share in seeds:
        wins[first, second] += share
        wins[second, first] += 1 - share
    strengths = choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-7 * entrants)

    chances = expit(strengths[:, None] - strengths)
    variances = chances * chances.T
    # Adding a constant fixes the free level of the scale, and taking it off again centres it.
    inverse = np.linalg.inv(_laplacian((wins + wins.T) * variances) + 1 / entrants) - 1 / entrants
    scatter = _scatter(seeds, chances, inverse)
    # The imaginary draws are what is known of an entrant who always won or always lost.
    from_prior = inverse @ _laplacian(prior * (0.5 - variances)) @ inverse
    freedom = _FIELD_WEIGHT * entrants + len(seeds) - 1
    return Fit(strengths, scatter + from_prior, freedom, seeds, inverse)


def _scatter(seeds: Sequence[Comparisons], chances: Floats, inverse: Floats) -> Floats:
    """The covariance of the strengths that is due to the luck of the seeds."""
    entrants = len(chances)
    observed, worst = np.zeros((2, entrants, entrants))
    for first, second, share in seeds:
        chance = chances[first, second]
        surprise = np.bincount(first, share - chance, entrants)
        surprise -= np.bincount(second, share - chance, entrants)
        observed += np.outer(surprise, surprise)
        spreads = np.zeros((entrants, entrants))
        spreads[first, second] = np.sqrt(chance * (1 - chance))
        spreads += spreads.T
        form = _laplacian(spreads)
        worst += _SHARED * form @ form + (1 - 2 * _SHARED) * _laplacian(spreads**2)
    observed, worst = inverse @ observed @ inverse, inverse @ worst @ inverse
    own_freedom = len(seeds) - 1
    if not own_freedom:
        return worst

    observed *= len(seeds) / own_freedom
    field_freedom = own_freedom * (entrants - 1)
    ratio = float(np.mean(np.diag(observed) / np.diag(worst)))
    scale = (_WORST_CASE_WEIGHT + field_freedom * ratio) / (_WORST_CASE_WEIGHT + field_freedom)
    return (_FIELD_WEIGHT * scale * worst + own_freedom * observed) / (_FIELD_WEIGHT + own_freedom)


def _typical(weights: Floats) -> float:
    """The mean of the weights, weighted by themselves, so that zeros do not dilute it."""
    return float(weights @ weights / (weights.sum() or 1.0))


def _laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
