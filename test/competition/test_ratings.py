"""The statistics, against a published example and against results of known strength."""

import math
from itertools import pairwise

import numpy as np
import pytest
from support.league import event, numbered, play
from support.simulated import LUCK, coverage, falsely_told_apart, verdicts

from tournament_worker.base.seeds import generator
from tournament_worker.competition import bradley_terry
from tournament_worker.competition.bradley_terry import fit
from tournament_worker.competition.progress import compete
from tournament_worker.competition.samples import Comparisons
from tournament_worker.competition.standings import standings

# Citations among Biometrika, Comm Statist, JASA and JRSS-B (Stigler 1994), cited by citing: the
# first worked example of Turner and Firth, "Bradley-Terry Models in R: The BradleyTerry2 Package".
CITATIONS = [[0, 730, 498, 221], [33, 0, 68, 17], [320, 813, 0, 142], [284, 276, 325, 0]]
PUBLISHED = [0, -2.9491, -0.4796, 0.2690]


@pytest.mark.parametrize(("prior", "within"), [(0, 5e-5), (bradley_terry.PRIOR_DRAWS, 5e-3)])
def test_the_fit_matches_the_published_example(monkeypatch, prior, within):
    monkeypatch.setattr(bradley_terry, "PRIOR_DRAWS", prior)
    samples = [
        Comparisons(np.array([winner]), np.array([loser]), np.ones(1))
        for (winner, loser), times in np.ndenumerate(CITATIONS)
        for _ in range(times)
    ]
    strengths = fit(4, samples).strengths
    assert strengths - strengths[0] == pytest.approx(PUBLISHED, abs=within)


@pytest.mark.slow
@pytest.mark.parametrize("luck", LUCK)
@pytest.mark.parametrize(("entrants", "seeds"), [(2, 30), (4, 10), (8, 10), (20, 10)])
def test_intervals_cover_the_truth(entrants, seeds, luck):
    assert 0.92 <= coverage(entrants, seeds, luck, events=1600 // entrants) <= 0.98


@pytest.mark.parametrize("seeds", [1, 3])
def test_few_seeds_err_towards_wide_intervals(seeds):
    assert min(coverage(12, seeds, luck, events=60) for luck in LUCK) >= 0.92


@pytest.mark.parametrize("seeds", [1, 3, 12])
def test_equals_are_rarely_told_apart(seeds):
    assert falsely_told_apart(12, seeds, "seed", events=200) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"format": "round_robin"},
        {"format": "time_trial"},
        {"format": "swiss"},
        {"format": "gauntlet", "challenger": "car 02"},
        {"format": "grand_prix", "qualifying": False},
    ],
    ids=lambda keys: keys["format"],
)
def test_whole_tournaments_cover_the_true_elo(keys):
    truth = dict(zip(numbered(6), np.linspace(1650, 1350, 6), strict=True))
    covered = []
    for seed in range(60):
        luck = {}

        def run(fixture, slot, luck=luck):
            if fixture.seed not in luck:
                luck[fixture.seed] = dict(
                    zip(truth, generator(fixture.seed).gumbel(size=6), strict=True)
                )
            name = fixture.names[slot]
            return float(40 - truth[name] * math.log(10) / 400 - luck[fixture.seed][name])

        rows = standings(*play(event(seed=seed, repeats=15, **keys), list(truth), run))
        covered += [row.rating_low <= truth[row.name] <= row.rating_high for row in rows]
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize("entrants", [2, 4, 65])
def test_a_sweep_stays_finite_and_convinces_from_three_seeds(entrants):
    for repeats, apart in ((1, False), (2, False), (3, True), (6, True)):
        rows = standings(*play(event(format="time_trial", repeats=repeats), numbered(entrants)))
        assert all(-math.inf < r.rating_low < r.rating < r.rating_high < math.inf for r in rows)
        assert [row.told_apart_from_next for row in rows] == [apart] * (entrants - 1) + [None]


def test_the_groups_of_a_split_grand_prix_are_rated_against_each_other():
    rows = standings(*play(event(format="grand_prix", repeats=6), numbered(12)))
    assert all(above.rating > below.rating for above, below in pairwise(rows))
    assert all(row.told_apart_from_next for row in rows[:-1])


def test_a_side_swapped_pair_is_one_sample():
    raced = standings(*play(event(repeats=4), numbered(2)))
    timed = standings(*play(event(format="time_trial", repeats=4), numbered(2)))
    assert raced[0].heats == 2 * timed[0].heats
    assert (raced[0].rating, raced[0].rating_low) == (timed[0].rating, timed[0].rating_low)


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_sequential_test_keeps_its_error_rate(confidence):
    named = [better is not None for better in verdicts(0.5, 100, confidence, events=300)]
    assert 0 < np.mean(named) <= 1 - confidence


def test_the_sequential_test_finds_a_real_difference():
    named = list(verdicts(0.75, 100, 0.95, events=200))
    assert named.count(0) >= 190
    assert named.count(1) == 0


def test_until_stops_when_decided_and_offers_no_heat_in_vain():
    tournament = event(until={"max_repeats": 40})
    assert len(compete(tournament, numbered(2), {}).pending) == 8
    progress, results = play(tournament, numbered(2))
    assert (progress.stages[0].matches[0].better, len(results)) == ("car 00", 8)


def test_until_sees_through_the_advantage_of_pole():
    def run(fixture, slot):
        return 10 + slot + 0.1 * (fixture.names[slot] == "old")

    progress, results = play(event(until={}), ["old", "new"], run)
    first, second = standings(progress, results)
    assert first.wins == second.wins
    assert (first.name, first.told_apart_from_next) == ("new", True)


def test_until_does_not_judge_on_one_track_of_two():
    def run(fixture, slot):
        return 10.0 + ((fixture.names[slot] == "a") == (fixture.track == "oval"))

    progress, results = play(event(until={"max_repeats": 20}, track=["oval", "kidney"]), "ab", run)
    assert (progress.stages[0].matches[0].better, len(results)) == (None, 80)
