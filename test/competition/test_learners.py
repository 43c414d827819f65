"""Which heats a learner keeps its state through, and what is claimed of its results."""

import pytest
from support.league import by_number, event, numbered, race

from tournament_worker.competition.fixtures import pairings_of
from tournament_worker.competition.progress import compete
from tournament_worker.competition.standings import standings
from tournament_worker.outputs.results import stage_result
from tournament_worker.outputs.standings_words import lead, outcome

NAMES = numbered(4)
LEARNER = NAMES[0]


def play(learners=(LEARNER,), **keys):
    """One heat at a time, the last first: a pairing must never gain a heat in its middle."""
    rules, results, seen = event(seeding=NAMES, **keys), {}, []
    while True:
        progress = compete(rules, NAMES, results, learners=frozenset(learners))
        now = {heats[0].pairing: heats for heats in pairings_of(progress.fixtures)}
        assert all(now[heats[0].pairing][: len(heats)] == heats for heats in seen)
        seen = list(now.values())
        if progress.complete:
            return progress, results
        results[progress.pending[-1].id] = race(progress.pending[-1], by_number)


@pytest.mark.parametrize(
    ("keys", "sizes"),
    [
        ({"format": "round_robin", "repeats": 2, "track": ["oval", "kidney"]}, [8, 8, 8]),
        ({"format": "gauntlet", "challenger": NAMES[1]}, [2]),
        ({"format": "knockout", "best_of": 5}, [6, 6]),
        ({"format": "swiss", "rounds": 2}, [2, 2]),
        ({"format": "time_trial", "repeats": 3}, [3]),
        ({"format": "grand_prix", "repeats": 3, "qualifying": True}, [3, 3]),
        ({"stages": ["time_trial", "time_trial"]}, [1, 1]),
    ],
)
def test_a_pairing_in_each_format(keys, sizes):
    fixtures = play(**keys)[0].fixtures
    assert [len(heats) for heats in pairings_of(fixtures)] == sizes
    assert all(bool(one.pairing) == (LEARNER in one.names) for one in fixtures)


def test_a_learner_is_not_rated_or_tested_and_its_heats_count_for_nobodys_rating():
    progress, results = play(format="round_robin", until={"max_repeats": 9})
    for match in progress.matches:
        is_tested = LEARNER not in match.names
        assert (len(match.fixtures) < 18, bool(match.better)) == (is_tested, is_tested)
    first, *others = table = standings(progress, results)
    assert (first.name, first.rating, first.told_apart_from_next) == (LEARNER, None, None)
    assert lead(table) is None
    assert [row.told_apart_from_next for row in others] == [True, True, None]
    words = outcome(table, [stage_result(progress.stages[0])])
    assert "car 00 and car 01 stand at 18-0 after 18 heats. A learner is not tested." in words

    def upside_down(fixture, slot):
        return 100 - by_number(fixture, slot)

    results |= {one.id: race(one, upside_down) for one in progress.fixtures if one.pairing}
    rules = event(seeding=NAMES, format="round_robin", until={"max_repeats": 9})
    again = standings(compete(rules, NAMES, results, learners=frozenset([LEARNER])), results)
    assert [row.rating for row in again] == [*(row.rating for row in others), None]


def test_nobody_drops_out_of_a_time_trial_with_a_learner():
    progress, _ = play([NAMES[-1]], format="time_trial", until={"max_repeats": 9})
    assert [len(match.fixtures) for match in progress.matches] == [9] * 4
    assert stage_result(progress.stages[0]).verdicts == ()
