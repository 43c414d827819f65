"""The figures that explain a place or a pairing."""

from itertools import pairwise

import pytest
from support.league import erratic, event, numbered, play

from tournament_worker.competition.rescoring import rescore
from tournament_worker.outputs.report.figures import figures
from tournament_worker.outputs.report.ties import tie

FORMATS = ["time_trial", "round_robin", "knockout", "swiss", "gauntlet", "grand_prix"]
RULES = ["time", "head_to_head", "wins", "best_lap", "laps", "opponents", "incidents"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", FORMATS)
def test_neighbours_whom_a_tie_break_parts_have_different_figures(kind, rule):
    for seed in range(4):
        rules = event(format=kind, seed=seed, tie_breaks=[rule], seeding=["car 03"])
        (stage,) = play(rules, numbered(12), erratic)[0].stages
        found, placings = figures(stage, stage.ranking), stage.placings()
        for above, below in pairwise(placings):
            if above.tie_break == rule:
                assert found[above.name] != found[below.name]
        assert not any(word in str(found) for word in ("inf", "nan", "-0 ", "-0'"))


def final(runs, **keys):
    """`runs` has each car's result in each heat."""

    def run(fixture, slot):
        return runs[fixture.names[slot]][int(fixture.id[-1]) - 1]

    (stage,) = play(event(format="knockout", seeding=["a"], **keys), list(runs), run)[0].stages
    return tie(stage.context, stage.matches[-1])


def test_a_pairing_that_a_forfeit_decides_on_points_says_so():
    shown = final({"a": [10.0, "forfeit"], "b": [11.0, 11.0]}, points=[3, 1])
    assert (shown.scores, shown.winner, shown.remark) == ((1, 1), 1, "Won on points, 3\u20134")
    assert shown.figures == ("finished 1 of 2, 10.000 s", "22.000 s")


def test_a_pairing_shows_the_tie_break_that_went_against_the_times():
    shown = final({"a": [9.0, 14.0], "b": [10.0, 10.0]}, tie_breaks=["best_lap"])
    assert (shown.winner, shown.remark) == (0, "Won on best lap")
    assert shown.figures == ("23.000 s, best lap 9.000 s", "20.000 s, best lap 10.000 s")


def test_a_missing_time_under_until_is_counted_in_runs():
    def run(fixture, slot):
        return "dnf" if fixture.id == "s1-m1-h1" else 10.0

    rules = event(format="time_trial", until={"max_repeats": 6}, seeding=["a"])
    (stage,) = play(rules, ["a", "b"], run)[0].stages
    phrase = "no time for 1 of 6 runs, and a mean of 10.000 s for the rest"
    assert figures(stage, stage.ranking)["b"] == [phrase]


def test_rescoring_leaves_a_pairing_as_it_was_decided():
    def run(fixture, slot):
        return {"a": [9.0, 14.0], "b": [10.0, 10.0]}[fixture.names[slot]][
            (int(fixture.id[-1]) - 1) % 2
        ]

    for best_of in (1, 3):
        progress = play(event(format="knockout", best_of=best_of), ["a", "b"], run)[0]
        stages = (*progress.stages, *rescore(progress, {"tie_breaks": ["best_lap"]}, None).stages)
        before, after = (tie(stage.context, stage.matches[0]) for stage in stages)
        assert before == after
        assert before.names[before.winner] == "b"
