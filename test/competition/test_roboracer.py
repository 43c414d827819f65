"""RoboRacer's competition: its time trial, heats against the clock, and single-heat ties."""

import dataclasses
import json

import numpy as np
import pytest
from pydantic import ValidationError
from support.league import erratic, event, heat, numbered, play
from support.racing import Puppets
from support.runs import write_tournament

from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.competition.progress import compete
from tournament_worker.competition.rescoring import rescore
from tournament_worker.competition.rows import TrialPoints
from tournament_worker.competition.summary import HeatSummary, summarize
from tournament_worker.outputs.results import results_files, standings_text
from tournament_worker.outputs.results_reader import parse_results
from tournament_worker.spec.tournament import Tournament

TRIAL = {"format": "time_trial", "rank_by": "roboracer"}
BRACKET = {"format": "knockout", "best_of": 3, "single_heats": True}


def trial(runs, **keys):
    """Each entrant has, for each of its heats, its lap times and its longest clean run."""
    tournament, results = event(**TRIAL | keys), {}
    for match in compete(tournament, list(runs), {}).matches:
        for fixture, (laps, clean) in zip(match.fixtures, runs[match.names[0]], strict=True):
            (car,) = heat(fixture.names, [laps]).cars
            results[fixture.id] = HeatSummary((dataclasses.replace(car, clean_laps=clean),))
    return tournament, compete(tournament, list(runs), results), results


RUNS = {
    "flash": [([7, 20], 1), ([9, 30], 1)],
    "mixed": [([8, 30], 1), ([12, 12, 12], 3)],
    "steady": [([10, 10, 10], 3), ([10, 10, 10, 10], 4)],
    "twin": [([10, 11], 1), ([11], 1)],
    "stuck": [("dnf", 0), ("forfeit", 0)],
}


def test_each_ranking_gives_a_point_for_each_team_beaten_and_more_laps_break_a_tie():
    _, progress, _ = trial(RUNS, repeats=2)
    assert [(p.name, p.score, p.tie_break, p.points) for p in progress.stages[0].placings()] == [
        ("mixed", 6, None, TrialPoints(8, 3, 3, 3, 5)),
        ("steady", 5, "laps", TrialPoints(10, 1, 4, 4, 7)),
        ("flash", 5, None, TrialPoints(7, 4, 1, 1, 4)),
        ("twin", 2, None, TrialPoints(10, 1, 1, 1, 3)),
        ("stuck", 0, None, TrialPoints(None, 0, 0, 0, 0)),
    ]
    assert progress.ratings.of("steady")[0] > progress.ratings.of("twin")[0]


def test_the_bests_on_several_tracks_add_up():
    runs = {"both": [([9], 1), ([20, 20], 2)], "one": [([5, 5], 2), ("dnf", 0)]}
    _, progress, _ = trial(runs, track=["oval", "kidney"])
    assert [placing.points for placing in progress.stages[0].placings()] == [
        TrialPoints(29, 1, 3, 1, 3),
        TrialPoints(None, 0, 2, 0, 2),
    ]


def test_the_results_show_the_points_only_where_they_decide():
    tournament, progress, results = trial(RUNS, repeats=2)

    def first_stage(progress):
        return json.loads(results_files(tournament, progress, results, ())["results.json"])

    (stage,) = parse_results(first_stage(progress)).stages
    assert (stage.score, stage.standings[0].points) == ("points", TrialPoints(8, 3, 3, 3, 5))
    head, best = standings_text(tournament, progress, results).splitlines()[1:3]
    assert head.split()[:6] == ["#", "Entrant", "Points", "Clean", "laps", "Laps"]
    assert best.split()[:5] == ["1", "mixed", "6", "3", "5"]
    (stage,) = first_stage(rescore(progress, {"rank_by": "best_lap"}))["stages"]
    assert stage["score"] == "time_s"
    assert stage["standings"][0] == {"name": "flash", "rank": 1, "score": 7, "tie_break": None}


def timed(seconds, **race):
    (rules,) = event(**TRIAL, duration_s=seconds, race=race).stage_races
    return Puppets(**dict(rules))


def lap(cars, number):
    length_m = cars.track.length_m
    cars.drive((number * length_m, (number + 1) * length_m), steps=60)


@pytest.mark.slow
def test_a_timed_heat_ends_in_a_finish_and_an_incident_ends_a_run_of_clean_laps():
    cars = timed(25, off_track_penalty_s=0)
    lap(cars, 0)
    cars.put(cars.at(cars.track.length_m, 3))
    for number in range(1, 5):
        lap(cars, number)
    record = cars.record()
    (car,) = summarize(record).cars
    assert record.incidents[0].rule == "off_track"
    assert (len(car.lap_times_s), car.clean_laps) == (5, 3)
    assert (car.status, car.reason, car.total_time_s, car.completion) == ("finished", None, 25, 1)


@pytest.mark.slow
def test_retiring_from_a_timed_heat_or_running_out_of_time_in_another_is_no_finish():
    cars = timed(20, max_resets=0)
    lap(cars, 0)
    cars.put(cars.at(cars.track.length_m, 3))
    (car,) = summarize(cars.record()).cars
    assert (car.status, car.clean_laps) == ("dnf", 1)
    assert car.completion == pytest.approx(61 / 15 / 20, abs=1e-6)
    assert summarize(Puppets(laps=1000, time_limit_s=1).record()).cars[0].status == "dnf"


def test_the_duration_belongs_to_its_stage_and_survives_being_stored():
    tournament = event(stages=[TRIAL, BRACKET], duration_s=300, race={"laps": 5})
    limits = [(race.laps, race.time_limit_s) for race in tournament.stage_races]
    assert limits == [(1000, 300), (5, None)]
    assert Tournament.model_validate(tournament.model_dump(mode="json")) == tournament


def test_only_a_duration_makes_a_heat_timed(tmp_path):
    file = write_tournament(tmp_path, format="time_trial", race={"timed": True, "time_limit_s": 9})
    with pytest.raises(InputError, match="give a time trial a duration_s"):
        make_plan(str(file))


def test_an_open_track_has_no_timed_heats(tmp_path):
    np.save(tmp_path / "strip.npy", [[x, 0, x, 0.4, x, -0.4] for x in range(7)])
    file = write_tournament(tmp_path, track="strip.npy", duration_s=60, **TRIAL)
    with pytest.raises(InputError, match=r"strip is an open track"):
        make_plan(str(file))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format": "time_trial", "duration_s": 60}, "set rank_by to roboracer"),
        ({"stages": [TRIAL | {"duration_s": 60, "race": {"laps": 3}}]}, "race.laps both say"),
        ({"format": "knockout", "duration_s": 60}, "means nothing in a knockout"),
        ({"single_heats": True}, "means nothing in a round_robin"),
        (BRACKET | {"repeats": 2}, "repeats asks for more"),
        (BRACKET | {"best_of": 1, "until": {}}, "until asks for more"),
    ],
)
def test_keys_that_disagree_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        event(**keys)


def test_two_wins_end_a_tie_and_otherwise_a_third_heat_on_a_new_seed_does():
    tournament = event(**BRACKET, seeding=numbered(2))
    assert compete(tournament, numbered(2), {}).expected_heats == 3
    assert len(play(tournament, numbered(2))[1]) == 2

    (match,) = play(tournament, numbered(2), lambda fixture, slot: 10.0 + slot)[0].matches
    first, second, third = match.fixtures
    assert first.names == second.names[::-1] == third.names == ("car 00", "car 01")
    assert first.seed == second.seed != third.seed
    assert (match.winner, match.decided_by) == ("car 00", "games")


def test_the_better_seed_starts_in_front_after_an_upset():
    def last_seed_wins(fixture, slot):
        return {"car 03": 9.0, "car 01": 10.0}.get(fixture.names[slot], 11.0)

    final = play(event(**BRACKET, seeding=numbered(4)), numbered(4), last_seed_wins)[0].matches[-1]
    assert (final.names, final.winner) == (("car 03", "car 01"), "car 03")
    assert final.fixtures[0].names == ("car 01", "car 03")


def test_draws_and_forfeits_still_leave_one_winner_of_each_tie():
    tournament = event(**BRACKET | {"best_of": 5}, track=["oval", "kidney"])
    progress, results = play(tournament, numbered(13), erratic)
    ties = [match for match in progress.matches if match.fixtures]
    assert len(ties) == 12
    assert all(match.winner in match.names and 3 <= len(match.fixtures) <= 5 for match in ties)
    assert [fixture.track for fixture in ties[0].fixtures[:3]] == ["oval", "oval", "kidney"]
    assert len(results) == progress.expected_heats
