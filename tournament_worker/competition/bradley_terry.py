"""A Bradley-Terry fit whose uncertainty counts seeds, not heats. docs/ratings.md gives the method.

Every pairing meets the same seeds, so one entrant's luck on a seed recurs in all of its pairings.
The covariance is therefore a sandwich estimate with one cluster for each seed. With few seeds that
estimate is noisy, or absent, and is drawn towards the worst case, in which a seed is one ranking.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.special import ndtr, stdtrit

from tournament_worker.base.arrays import Floats, Ints
from tournament_worker.competition.samples import Samples, cells
from tournament_worker.competition.strengths import information, laplacian, most_likely, win_chances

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


@dataclass(frozen=True)
class Fit:
    strengths: Floats
    """Log odds, with a mean of zero."""
    variances: Floats
    freedom: float
    """Degrees of freedom of the variances."""
    seeds: Sequence[Samples]
    naive_covariance: Floats
    """As if all samples were independent."""

    def margins(self, confidence: float) -> Floats:
        quantile = float(stdtrit(self.freedom, (1 + confidence) / 2))
        return np.asarray(quantile * np.sqrt(self.variances))

    def chance_stronger(self, a: int, b: int) -> float:
        """A score test: suppose the two equal, and see how steadily the seeds say otherwise.

        Their difference over its standard error would do for close entrants, but it shrinks again
        as results grow one-sided, and would doubt an entrant who won twenty seeds out of twenty.
        """
        path = self.naive_covariance[a] - self.naive_covariance[b]
        path = path / (path[a] - path[b])
        level = self.strengths - path * (self.strengths[a] - self.strengths[b])
        evidence, noise = np.array([seed.surprise(level, path) for seed in self.seeds]).T
        # Two imaginary seeds, one for each side, as weighty as a typical real one.
        squares = evidence**2
        typical = max(_PAIR_WON**2, _typical(squares), _typical(noise))
        return float(ndtr(evidence.sum() / np.sqrt(squares.sum() + 2 * typical)))


def fit(entrants: int, seeds: Sequence[Samples], by_choix: bool = False) -> Fit:
    prior = PRIOR_DRAWS / (entrants - 1)
    wins = (1 - np.eye(entrants)) * prior / 2
    for seed in seeds:
        present, won = seed.wins()
        wins[cells(present, entrants)] += won
    strengths = most_likely(wins, by_choix)

    chances = win_chances(strengths)
    inverse = _inverse(information(wins + wins.T, chances))
    inverse -= 1 / entrants  # This centres the scale.
    del wins, won  # In a large field, each such matrix counts.
    # What the imaginary draws would add to the variances if they were real samples.
    imagined = prior * _row_products(inverse @ laplacian(chances * chances.T), inverse)
    scatter = _scatter(seeds, chances, inverse, inverse.diagonal() - imagined)
    # The imaginary draws are what is known of an entrant who always won or always lost.
    from_prior = prior * entrants / 2 * _row_products(inverse, inverse) - imagined
    freedom = _FIELD_WEIGHT * entrants + len(seeds) - 1
    return Fit(strengths, scatter + from_prior, freedom, seeds, inverse)


def _inverse(matrix: Floats) -> Floats:
    """It is positive definite, and so Cholesky's method does with a third of the work."""
    lower, _ = lapack.dpotri(cholesky(matrix.T, lower=True, overwrite_a=True), lower=True)
    return np.asarray(lower.T + np.tril(lower, -1))


def _scatter(
    seeds: Sequence[Samples], chances: Floats, inverse: Floats, independent: Floats
) -> Floats:
    """The variance of each strength that is due to the luck of the seeds.

    `independent` is what it would be if each sample had luck of its own.
    """
    entrants = len(chances)
    surprises = np.zeros((len(seeds), entrants))
    line_ups: Counter[tuple[bytes, bytes]] = Counter()
    examples = {}
    for seed, surprise in zip(seeds, surprises, strict=True):
        present, won = seed.wins()
        met = won + won.T > 0
        surprise[present] = won.sum(axis=1) - chances[cells(present, entrants)].sum(1, where=met)
        line_up = present.tobytes(), np.packbits(met).tobytes()
        line_ups[line_up] += 1
        examples[line_up] = seed
    worst = (1 - 2 * _SHARED) * independent
    for line_up, count in line_ups.items():  # Seeds on which the same pairs met share this.
        worst += count * _SHARED * _in_common(*examples[line_up].wins(), chances, inverse)
    own_freedom = len(seeds) - 1
    if not own_freedom:
        return worst

    observed = np.sum((surprises @ inverse) ** 2, axis=0) * len(seeds) / own_freedom
    field_freedom = own_freedom * (entrants - 1)
    ratio = float(np.mean(observed / worst))
    scale = (_WORST_CASE_WEIGHT + field_freedom * ratio) / (_WORST_CASE_WEIGHT + field_freedom)
    blend = _FIELD_WEIGHT * scale * worst + own_freedom * observed
    return np.asarray(blend / (_FIELD_WEIGHT + own_freedom))


def _in_common(present: Ints, won: Floats, chances: Floats, inverse: Floats) -> Floats:
    """The variances that one seed causes, if all of an entrant's samples share their luck."""
    own = chances[cells(present, len(chances))]
    spreads = np.sqrt(own * own.T * (won + won.T > 0))
    influence = inverse if len(present) == len(inverse) else inverse[:, present]
    shifts = influence @ laplacian(spreads)
    return _row_products(shifts, shifts)


def _row_products(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def _typical(weights: Floats) -> float:
    """The mean of the weights, weighted by themselves, so that zeros do not dilute it."""
    return float(weights @ weights / (weights.sum() or 1.0))
