"""Properties of every scheduler, for every field from 2 to 65."""

import math
import random
import re
from collections import Counter
from itertools import combinations

import pytest
from support.league import by_number, erratic, event, numbered, play, race

from tournament_worker.competition.progress import compete
from tournament_worker.competition.standings import standings

FIELDS = range(2, 66)
DUELS = ("round_robin", "knockout", "swiss", "gauntlet")
FORMATS = ("time_trial", *DUELS, "grand_prix")


def drawn_event(kind, entrants):
    draw = random.Random(f"{kind} {entrants}")
    small = entrants <= 12
    keys = {
        "time_trial": {"rank_by": draw.choice(["total_time", "best_lap"])},
        "round_robin": {},
        "knockout": {"best_of": draw.choice([1, 3, 5]), "third_place": draw.random() < 0.5},
        "swiss": {"rounds": draw.randint(1, entrants - 1 if small else 7)},
        "gauntlet": {"challenger": draw.choice(numbered(entrants))},
        "grand_prix": {"qualifying": draw.random() < 0.5},
    }[kind]
    if small and kind in DUELS and keys.get("best_of", 1) == 1 and draw.random() < 0.5:
        keys["until"] = {"confidence": 0.8, "max_repeats": 8}
    tracks = ["oval", "kidney"][: draw.randint(1, 2) if small else 1]
    repeats = draw.randint(1, 2) if small else 1
    return event(format=kind, seed=entrants, track=tracks, repeats=repeats, **keys)


def pairings(progress):
    return [match.names for match in progress.stages[0].matches if match.fixtures]


@pytest.mark.slow
@pytest.mark.parametrize("kind", FORMATS)
def test_every_schedule_is_sound_and_ignores_the_entry_order(kind):
    for entrants in FIELDS:
        tournament, names = drawn_event(kind, entrants), numbered(entrants)
        progress, results = play(tournament, names, erratic)
        ids = [fixture.id for fixture in progress.fixtures]
        assert sorted(ids) == sorted(results)
        assert all(re.fullmatch(r"[a-z0-9-]+", each) for each in ids)
        assert len(ids) == progress.expected_heats <= compete(tournament, names, {}).expected_heats
        assert all(len(set(f.names)) == len(f.names) <= 8 for f in progress.fixtures)
        assert any(fixture.final for fixture in progress.fixtures)
        placings = progress.stages[0].placings()
        assert sorted(placing.name for placing in placings) == names
        assert all(placing.rank <= place for place, placing in enumerate(placings, 1))
        if kind in DUELS:
            sides = Counter((f.track, f.seed, f.names) for f in progress.fixtures)
            assert all(sides[track, seed, pair[::-1]] == 1 for track, seed, pair in list(sides))

        random.Random(entrants).shuffle(names)
        shuffled = compete(tournament, names, results)
        assert shuffled.fixtures == progress.fixtures
        assert shuffled.stages[0].placings() == placings


@pytest.mark.slow
@pytest.mark.parametrize("kind", FORMATS)
def test_heats_may_finish_in_any_order(kind):
    for entrants in range(2, 10):
        tournament, names, results = drawn_event(kind, entrants), numbered(entrants), {}
        draw, offered = random.Random(entrants), set()
        while not (progress := compete(tournament, names, results)).complete:
            offered |= {fixture.id for fixture in progress.pending}
            assert len(standings(progress, results)) == entrants
            some = draw.sample(progress.pending, math.ceil(len(progress.pending) / 2))
            results |= {fixture.id: race(fixture, erratic) for fixture in some}
        assert results == play(tournament, names, erratic)[1]
        assert offered == set(results)


def test_a_time_trial_gives_everyone_the_same_seeds():
    for entrants in (1, *FIELDS):
        names = numbered(entrants)
        progress, _ = play(event(format="time_trial", repeats=2), names)
        assert list(Counter(f.seed for f in progress.fixtures).values()) == [entrants] * 2
        assert [placing.name for placing in progress.stages[0].placings()] == names


@pytest.mark.slow
def test_a_round_robin_offers_every_pairing_at_once_on_one_seed():
    for entrants in FIELDS:
        names = numbered(entrants)
        progress = compete(event(), names, {})
        assert sorted(tuple(sorted(p)) for p in pairings(progress)) == list(combinations(names, 2))
        assert len(progress.pending) == entrants * (entrants - 1)
        assert len({fixture.seed for fixture in progress.pending}) == 1


@pytest.mark.slow
def test_a_knockout_gives_byes_to_the_top_seeds_and_keeps_them_apart():
    for entrants in FIELDS:
        names = numbered(entrants)
        progress, _ = play(event(format="knockout", seeding=names, third_place=True), names)
        (stage,) = progress.stages
        lines = 2 ** math.ceil(math.log2(entrants))
        assert (
            sorted(m.winner for m in stage.matches if not m.fixtures) == names[: lines - entrants]
        )
        assert len(pairings(progress)) == entrants - 1 + (entrants >= 4)
        assert {f.names for f in progress.fixtures if f.final} == {(*names[:2],), (*names[1::-1],)}
        assert [placing.name for placing in stage.placings()][:4] == names[:4]
        for match in stage.matches:
            assert names.index(match.winner) < max(lines >> (match.round + 1), 3)


@pytest.mark.slow
def test_swiss_never_repeats_a_pairing_or_a_bye():
    for entrants in FIELDS:
        names, half = numbered(entrants), math.ceil(entrants / 2)
        # Half of the field is the most that is paired freely, and the hardest.
        for rounds in {half, 2 * half - 1} if entrants <= 24 else {half if entrants % 8 < 2 else 7}:
            run = erratic if entrants % 3 else by_number
            matches = play(event(format="swiss", rounds=rounds), names, run)[0].stages[0].matches
            assert len({frozenset(match.names) for match in matches}) == len(matches)
            for level in range(rounds):
                assert sorted(n for m in matches if m.round == level for n in m.names) == names


def test_swiss_pairs_like_scores_and_finds_the_best():
    names = numbered(16)
    (stage,) = play(event(format="swiss", seeding=names), names)[0].stages
    assert [m.names for m in stage.matches[:8]] == list(zip(names[:8], names[8:], strict=True))
    assert Counter(p.score for p in stage.placings()) == {8: 1, 6: 4, 4: 6, 2: 4, 0: 1}
    assert stage.placings()[0].name == names[0]


def test_a_gauntlet_ranks_the_challenger_below_those_who_beat_it():
    for entrants in FIELDS:
        names = numbered(entrants)
        challenger = names[entrants // 3]
        progress, _ = play(event(format="gauntlet", challenger=challenger), names)
        assert sorted(pairings(progress)) == [(challenger, n) for n in names if n != challenger]
        assert [placing.name for placing in progress.stages[0].placings()] == names


@pytest.mark.parametrize("keys", [{}, {"until": {"max_repeats": 20}}])
def test_a_gauntlets_level_pairing_is_judged_on_its_own_heats(keys):
    def run(fixture, slot):
        """Pole wins among the quick cars, and nobody finishes a heat with the menace."""
        pace_s = {"faster": 9.9, "new": 10.0, "copy": 10.0, "old": 10.1}
        return "dnf" if "menace" in fixture.names else pace_s[fixture.names[slot]] + slot

    cup = event(format="gauntlet", challenger="new", **keys)
    (stage,) = play(cup, ["faster", "new", "copy", "old", "menace"], run)[0].stages
    ranks = {placing.name: placing.rank for placing in stage.placings()}
    assert ranks == {"faster": 1, "new": 2, "copy": 2, "menace": 2, "old": 5}


def test_a_grand_prix_fills_even_grids_in_qualifying_order():
    for entrants in FIELDS:
        names = numbered(entrants)
        (stage,) = play(event(format="grand_prix"), names)[0].stages
        grids = [match.names for match in stage.matches if match.label == "Race 1"]
        assert [name for grid in grids for name in grid] == names
        assert len(grids) == math.ceil(entrants / 8)
        assert max(map(len, grids)) - min(map(len, grids)) <= 1
        points = [25, 18, 15, 12, 10, 8, 6, 4, 2, 1, *[0] * 55]
        assert [placing.score for placing in stage.placings()] == points[:entrants]
