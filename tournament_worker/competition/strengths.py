"""The most likely Bradley-Terry strengths, as log odds with a mean of zero."""

import numpy as np
from scipy.sparse import diags
from scipy.sparse.linalg import cg
from scipy.special import log_expit

from tournament_worker.base.arrays import Floats

_MOST_FOR_CHOIX = 128
"""In a larger field with few upsets, choix takes hundreds of steps, and still stops short."""
_MOST_LOG_ODDS = 500
_MOST_STEPS = 200
_LAST_STEP = 1e-6
_STEP_ERROR = 0.01
"""A step is found by conjugate gradients, which need not be exact, as the next corrects it."""


def most_likely(wins: Floats, by_choix: bool = False) -> Floats:
    """`wins` has how often the row beat the column. Everyone must have won and lost a little."""
    entrants = len(wins)
    if entrants > _MOST_FOR_CHOIX and not by_choix:
        return _by_newtons_method(wins)
    import choix  # It is slow to load.

    return choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-7 * entrants)


def win_chances(strengths: Floats) -> Floats:
    """Of the row against the column."""
    odds = strengths - strengths[:, None]  # In place, this is twice as fast as `expit`.
    np.exp(odds.clip(max=_MOST_LOG_ODDS, out=odds), out=odds)
    odds += 1
    return np.asarray(np.reciprocal(odds, out=odds))


def information(samples: Floats, chances: Floats) -> Floats:
    """The Fisher information, plus a constant that fixes the free level of the scale."""
    weights = samples * chances
    weights *= chances.T
    matrix = laplacian(weights)
    matrix += 1 / len(samples)
    return matrix


def laplacian(weights: Floats) -> Floats:
    matrix = -weights
    np.fill_diagonal(matrix, weights.sum(axis=1) - weights.diagonal())
    return matrix


def _by_newtons_method(wins: Floats) -> Floats:
    samples, won = wins + wins.T, wins.sum(axis=1)

    def chances_and_slope(strengths: Floats) -> tuple[Floats, Floats]:
        chances = win_chances(strengths)
        return chances, won - np.einsum("ij,ij->i", samples, chances)

    def log_likelihood(strengths: Floats) -> float:
        return float(np.vdot(wins, log_expit(strengths[:, None] - strengths)))

    strengths = np.log(won / wins.sum(axis=0))
    strengths -= strengths.mean()
    chances, slope = chances_and_slope(strengths)
    for _ in range(_MOST_STEPS):
        curvature = information(samples, chances)
        error = _STEP_ERROR * np.linalg.norm(slope)
        step, _ = cg(curvature, slope, atol=error, M=diags(1 / curvature.diagonal()))
        while abs(step).max() > _LAST_STEP:
            ahead = strengths + step
            chances, slope = chances_and_slope(ahead)
            # The likelihood is concave, so it has risen for sure if it is still rising.
            if slope @ step >= 0 or log_likelihood(ahead) > log_likelihood(strengths):
                break
            step /= 2
        else:
            return np.asarray(strengths + step - np.mean(strengths + step))
        strengths = ahead
    raise ArithmeticError(f"the ratings did not settle in {_MOST_STEPS} steps")
