"""Results drawn from known strengths, to test the statistics. As a script it prints a table."""

import numpy as np
from scipy.special import expit

from tournament_worker.competition.bradley_terry import fit
from tournament_worker.competition.samples import Comparisons
from tournament_worker.competition.until import is_better, readings
from tournament_worker.spec.stages import Until

LUCK = ("heat", "slot", "seed")
"""What luck belongs to: each heat, an entrant in one slot of a seed, or an entrant on a seed."""


def round_robin(random, strengths, seeds, luck):
    """Gumbel noise on log strengths makes every heat follow the Bradley-Terry model exactly."""
    a, b = np.triu_indices(len(strengths), 1)
    for _ in range(seeds):
        if luck == "heat":
            wins = random.random((2, len(a))) < expit(strengths[a] - strengths[b])
        else:
            form = strengths + random.gumbel(size=(2 if luck == "slot" else 1, len(strengths)))
            wins = form[:, a] > form[::-1, b]
        yield Comparisons(a, b, wins.mean(axis=0))


def fits(strengths, seeds, luck, events):
    random = np.random.default_rng([len(strengths), seeds, LUCK.index(luck)])
    for _ in range(events):
        yield fit(len(strengths), list(round_robin(random, strengths, seeds, luck)))


def coverage(entrants, seeds, luck, events):
    """How often the 95% intervals hold the truth, in a field that spans 350 Elo."""
    truth = np.linspace(-1, 1, entrants)
    found = fits(truth, seeds, luck, events)
    return np.mean([abs(each.strengths - truth) <= each.margins(0.95) for each in found])


def falsely_told_apart(entrants, seeds, luck, events):
    found = fits(np.zeros(entrants), seeds, luck, events)
    return np.mean([abs(2 * each.chance_stronger(0, 1) - 1) >= 0.95 for each in found])


def verdicts(share, most, confidence, events):
    """Each pairing's verdict, when the first entrant wins this share of the seeds by any gap."""
    random = np.random.default_rng([round(100 * share), most])
    until = Until(confidence=confidence, max_repeats=most)
    for _ in range(events):
        leads = np.where(random.random(most) < share, 1.0, -1.0)
        gaps = leads * abs(random.normal(size=most))
        found = (
            side
            for seeds in readings(until, 1, 1, 1)
            for side, sign in enumerate((1, -1))
            if is_better(sign * gaps[:seeds], sign * leads[:seeds], until, 1)
        )
        yield next(found, None)


def main():
    seeds = (1, 3, 5, 10, 30)
    print("Coverage, lowest to highest over the kinds of luck. Seeds:", *seeds)
    for entrants in (2, 4, 8, 20):
        cells = [[100 * coverage(entrants, n, luck, 1000) for luck in LUCK] for n in seeds]
        print(entrants, *(f"{min(each):.1f} to {max(each):.1f}" for each in cells), sep=" | ")


if __name__ == "__main__":
    main()
