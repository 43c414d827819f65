"""An entrant that never drove is never ahead of one that did."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.league import by_number, event, numbered, race

from tournament_worker.competition.progress import compete
from tournament_worker.competition.standings import standings

FORMATS = [
    {"format": "swiss"},
    {"format": "swiss", "rounds": 2, "tie_breaks": ["incidents"]},
    {"format": "knockout", "third_place": True},
    {"format": "round_robin", "tie_breaks": ["incidents"]},
    {"format": "grand_prix", "points": [1], "tie_breaks": ["incidents"]},
    {"format": "gauntlet", "challenger": "car 00", "tie_breaks": ["incidents"]},
    {"stages": [{"format": "swiss", "advance": 2}, {"format": "knockout"}]},
]


def table(keys, names, absent, **known):
    def run(fixture, slot):
        return "forfeit" if fixture.names[slot] in absent else by_number(fixture, slot)

    results = {}
    while not (progress := compete(event(**keys), names, results, **known)).complete:
        results |= {fixture.id: race(fixture, run) for fixture in progress.pending}
    return standings(progress, results)


@pytest.mark.slow
@pytest.mark.parametrize("keys", FORMATS, ids=str)
@given(data=st.data(), seed=st.integers(0, 99), size=st.integers(3, 7))
def test_they_come_last_and_score_nothing(keys, data, seed, size):
    names = numbered(size)
    absent = data.draw(st.frozensets(st.sampled_from(names), min_size=1, max_size=size - 1))
    unloadable = data.draw(st.sampled_from([absent, frozenset()]))  # Or they crash at the start.
    rows = table(keys | {"seed": seed}, names, absent, unloadable=unloadable)
    drove, last = rows[: -len(absent)], rows[-len(absent) :]
    assert {row.name for row in last} == absent
    assert last[0].rank > drove[-1].rank
    assert max(row.score for row in last) <= 0


def test_a_bye_alone_is_worth_nothing_to_a_model_that_did_not_load():
    names = numbered(3)
    keys, absent = {"format": "swiss", "rounds": 1, "seeding": names}, frozenset(names[2:])
    scores = [(row.name, row.score) for row in table(keys, names, absent, unloadable=absent)]
    assert scores == list(zip(names, (2, 0, 0), strict=True))


def test_a_tournament_of_the_first_rules_keeps_its_standings():
    names = numbered(3)
    keys, absent = {"format": "swiss", "rounds": 1, "seeding": names}, frozenset(names[2:])
    rows = table(keys, names, absent, unloadable=absent, rules_version=1)
    assert (rows[1].name, rows[1].score) == (names[2], 2)
