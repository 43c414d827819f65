"""A large field gets the plain method's figures, for work that grows with its heats."""

import cProfile
import pstats
import tracemalloc

import choix
import numpy as np
import pytest
from support.league import erratic, event, numbered, play

from tournament_worker.competition import samples, strengths
from tournament_worker.competition.bradley_terry import fit
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import compete
from tournament_worker.competition.ranking import Ranking
from tournament_worker.competition.standings import standings
from tournament_worker.outputs.report import data
from tournament_worker.outputs.report.document import report_page
from tournament_worker.outputs.results import results_files
from tournament_worker.policies.entrant import Entrant

EVENTS = {
    "time trial": {"format": "time_trial"},
    "until": {"format": "time_trial", "until": {"max_repeats": 2}},
    "swiss": {"format": "swiss", "rounds": 2},
    "knockout": {"format": "knockout"},
    "gauntlet": {"format": "gauntlet", "challenger": "car 00"},
    "grand prix": {"format": "grand_prix"},
    "pooled grand prix": {"format": "grand_prix", "qualifying": False},
    "stages": {"stages": [{"format": "time_trial", "advance": 4}, "knockout"]},
}


class NoTracks:
    """An output whose tracks need not be drawn."""

    order = None

    def record(self, heat):
        return self


@pytest.fixture
def publish(monkeypatch):
    monkeypatch.setattr(data, "track_outline", lambda *_: {})

    def files(tournament, names, results):
        field = [Entrant(name=name, kind="builtin", model="builtin:centerline") for name in names]
        plan = Plan(tournament=tournament, base=".", entrants=field, tracks={}, rewards={})
        progress = plan.progress(results)
        page = report_page(NoTracks(), plan, progress, results)
        return [page, *results_files(tournament, progress, results, field).values()]

    return files


@pytest.mark.slow
@pytest.mark.parametrize("keys", EVENTS.values(), ids=EVENTS)
def test_no_function_is_called_and_no_file_grows_faster_than_the_field(keys, publish):
    def measured(entrants):
        tournament, names = event(**keys), numbered(entrants)
        results = play(tournament, names, erratic)[1]
        with cProfile.Profile() as profile:
            publish(tournament, names, {})  # Everyone is level.
            sizes = list(map(len, publish(tournament, names, results)))
        return {key: calls for key, (_, calls, *_) in pstats.Stats(profile).stats.items()}, sizes

    (few, small), (many, large) = measured(30), measured(120)
    ours = {key: calls for key, calls in many.items() if "tournament_worker" in key[0]}
    assert [key for key, calls in ours.items() if calls > 8 * max(few.get(key, 0), 100)] == []
    assert all(more < 4.5 * less for less, more in zip(small, large, strict=True))


def test_a_stage_is_ranked_once_for_all_its_files(publish, monkeypatch):
    tournament, names, rankings = event(format="swiss"), numbered(8), []
    results, split_by = play(tournament, names)[1], Ranking.split_by

    def spy(ranking, rule, level):
        rankings.append((rule, len(level)))
        return split_by(ranking, rule, level)

    monkeypatch.setattr(Ranking, "split_by", spy)
    publish(tournament, names, results)
    assert rankings.count(("score", 8)) == 1


def test_progress_keeps_to_the_results_that_it_was_given():
    tournament, names, results = event(), numbered(3), {}
    progress = compete(tournament, names, results)
    results |= play(tournament, names)[1]
    assert [row.score for row in progress.stages[0].placings()] == [0, 0, 0]
    assert [row.score for row in standings(progress, results)] == [4, 2, 0]


def rankings(entrants, seeds, luck, absent=0):
    """Times are rounded, so that some are level."""
    random = np.random.default_rng(entrants)
    for _ in range(seeds):
        present = random.permutation(entrants)[absent:]
        times = (present + luck * random.normal(size=len(present))).round()
        yield samples.ranked(present, [(time,) for time in times])


@pytest.mark.parametrize(("luck", "absent"), [(0, 0), (3, 0), (30, 5)])
def test_a_ranking_gives_the_figures_of_its_pairs(monkeypatch, luck, absent):
    listed = fit(40, list(rankings(40, 3, luck, absent)))
    monkeypatch.setattr(samples, "_MOST_LISTED", 0)
    whole = fit(40, list(rankings(40, 3, luck, absent)))
    assert whole.margins(0.95) == pytest.approx(listed.margins(0.95))
    for pair in ((0, 1), (21, 20), (39, 0)):
        assert whole.chance_stronger(*pair) == pytest.approx(listed.chance_stronger(*pair))


def test_a_field_thousands_of_log_odds_wide_does_not_overflow():
    entrants, ranks = np.arange(5), np.array([0, 1, 1, 2, 3])
    a, b = np.triu_indices(5, 1)
    pairs = samples.Comparisons(a, b, (1 + np.sign(ranks[b] - ranks[a])) / 2)
    at = np.array([-2000.0, 2000, 1999, 0, 1]), np.array([0.3, -1, 0.5, 0.2, 2])
    assert samples.Ranks(entrants, ranks).surprise(*at) == pytest.approx(pairs.surprise(*at))


@pytest.mark.parametrize("met", [1, 0.1])
@pytest.mark.parametrize("luck", [0, 10])
def test_newtons_method_agrees_with_choix(monkeypatch, luck, met):
    random = np.random.default_rng(0)
    times = np.arange(40) + luck * random.normal(size=40)
    games = random.integers(1, 50, (40, 40)) * (random.random((40, 40)) < met)
    wins = (times[:, None] < times) * games + (1 - np.eye(40)) / 160
    monkeypatch.setattr(strengths, "_MOST_FOR_CHOIX", 0)
    expected = choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-9)
    assert strengths.most_likely(wins) == pytest.approx(expected, abs=1e-5)


def test_a_large_time_trials_memory_does_not_grow_with_its_seeds():
    def peak_bytes(seeds):
        tracemalloc.start()
        try:
            fit(200, list(rankings(200, seeds, 30)))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(20) < 1.2 * peak_bytes(2)
