"""Results drawn from known strengths, to test the statistics. As a script it prints tables."""

import numpy as np
from scipy.special import expit

from tournament_worker.competition.bradley_terry import Comparisons, fit
from tournament_worker.competition.sequential import SequentialTest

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
    """Each test's verdict and length, when the first entrant wins this share of the samples."""
    random = np.random.default_rng([round(100 * share), most])
    for _ in range(events):
        test, samples = SequentialTest(confidence), 0
        while test.better is None and samples < most:
            more = min(test.fewest_more(), most - samples)
            test.add(np.where(random.random(more) < share, 1, -1).tolist())
            samples += more
        yield test.better, samples


def main():
    seeds = (1, 3, 5, 10, 30)
    print("Coverage, lowest to highest over the kinds of luck. Seeds:", *seeds)
    for entrants in (2, 4, 8, 20):
        cells = [[100 * coverage(entrants, n, luck, 1000) for luck in LUCK] for n in seeds]
        print(entrants, *(f"{min(each):.1f} to {max(each):.1f}" for each in cells), sep=" | ")
    worst = max(falsely_told_apart(n, s, k, 1000) for n in (2, 8) for s in seeds for k in LUCK)
    print(f"Equals told apart: at most {worst:.1%}")
    print("Share | first named | second named | median seeds, with max_repeats 200")
    for share in (0.5, 0.6, 0.7, 0.8, 0.9, 1.0):
        named, lengths = zip(*verdicts(share, 200, 0.95, 2000), strict=True)
        print(share, named.count(0) / 2000, named.count(1) / 2000, np.median(lengths), sep=" | ")


if __name__ == "__main__":
    main()
