"""A league's rounds: their own keys, their order, and kills at every moment."""

import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.command import COMMAND, tournament
from support.entrants import falcon, follower
from support.needs import ROOT
from support.runs import digests, pace_cars, results, write_tournament

from tournament_worker import api
from tournament_worker.base.errors import InputError
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.running.league.round_plan import read_round
from tournament_worker.running.league.round_runner import republish, run_round
from tournament_worker.running.tournament_runner import TournamentRunner
from tournament_worker.storage.folder import FolderStore
from tournament_worker.storage.locations import open_store

TRIAL = {"format": "time_trial", "race": {"time_limit_s": 1}}


def read(folder, text, name):
    (folder / "league.yaml").write_text(f"entrants: ['builtin:centerline']\n{text}")
    return read_round(str(folder / "league.yaml"), name)


def test_a_round_replaces_only_what_it_names(tmp_path):
    text = """
track: oval
race: {laps: 2, obstacles: 1}
format: grand_prix
points: [3, 1]
repeats: 2
Season:
  Rounds:
    Week 2: {Track: kidney, RACE: {Laps: 5}}
    3: {format: Time-Trial}
    4:
    2026-1-11: {seed: 1}
    2026-11-1: {stages: [time_trial, knockout]}
"""
    second = read(tmp_path, text, "week 2")
    assert (second.track, second.race.laps, second.race.obstacles.count) == (("kidney",), 5, 1)
    assert second.stages[0].points == (3, 1)
    (third,) = read(tmp_path, text, "3").stages
    assert (third.format, third.points, third.repeats) == ("time_trial", None, 2)
    assert read(tmp_path, text, "4") == read(tmp_path, text, "unlisted")
    with pytest.raises(InputError, match=r"season\.rounds has 'Week 2'"):
        read(tmp_path, text, "week2")
    last = read(tmp_path, text, "2026-11-1")
    assert (last.seed, [stage.format for stage in last.stages]) == (0, ["time_trial", "knockout"])


@pytest.mark.parametrize(
    ("rounds", "message"),
    [
        ("{b: {race: {lapz: 1}}}", "line 3: race.lapz is an unknown key"),
        ("{b: {season: {}}}", "season.rounds.b cannot change season"),
        ("{b: {}, B: {}}", "twice|duplicate"),
        ("{b: kidney}", "line 3: season.rounds.b must hold the keys that it replaces"),
        ("{b: {entrants: []}}", "line 3: entrants is empty"),
        ("{12/01/2026: {}}", "'12/01/2026' cannot be the name of a folder"),
        ("[a, b]", "season.rounds"),
    ],
)
def test_a_slip_in_any_round_is_named(tmp_path, rounds, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"track: oval\nseason: {{rounds: {rounds}}}", "a")


MARKS = "track: oval\nseason:\n  pass_marks:\n    lap_s:\n      oval: "


@pytest.mark.parametrize("typed", ["14.5", "14,5", "'14.5'", "014.50"])
def test_a_tracks_pass_mark_is_typed_like_any_number(tmp_path, typed):
    assert read(tmp_path, MARKS + typed, "a").season.pass_marks.lap_s == {"oval": 14.5}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("14.5 s", r"line 6: season.pass_marks.lap_s.oval is '14.5 s'; it must be a number\.$"),
        ("true", "lap_s.oval is 'true'"),
        ("1,450", "could be 1450 or 1.450"),
        ("14\n      Oval: 15", "'oval' is there twice"),
    ],
)
def test_a_slip_in_a_tracks_pass_mark_is_named(tmp_path, typed, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, MARKS + typed, "a")


@pytest.mark.parametrize(
    "name", ["..", "a/b", ".hidden", "a#b", "end ", "con", "x" * 200, "\udcff"]
)
def test_a_rounds_name_is_one_plain_folder(tmp_path, name):
    with pytest.raises(InputError, match="cannot be the name of a folder"):
        read(tmp_path, "track: oval", name)


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """A league after one round, and an output that holds every heat that the tests need."""
    folder = tmp_path_factory.mktemp("club")
    file = write_tournament(folder, entrants=pace_cars(1.4, 1.2, 1.3, 1.5), **TRIAL)
    tournament("run", file, "--out", folder / "all", "--engine", "local", "--workers", 1)
    race_round(folder, folder / "season", "week1", 1.4, 1.2)
    return folder


def race_round(club, out, name, *speeds):
    """In this process, with no engine at all."""

    def race(plan, target, reuse):
        runner = TournamentRunner(plan, open_store(target), lambda event: None, reuse=reuse)
        runner.run(None, quick=True)

    file = write_tournament(club, entrants=pace_cars(*speeds), **TRIAL)
    return run_round(str(file), str(out), name, False, None, [str(club / "all")], race)[1]


@pytest.fixture
def out(club, tmp_path, monkeypatch):
    for name in ("sync", "fsync"):
        monkeypatch.setattr(os, name, lambda *_: None)
    return shutil.copytree(club / "season", tmp_path / "season")


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_a_kill_between_any_two_changes_of_the_disk_loses_nothing(club, out, monkeypatch):
    def whole(folder, name):
        found = results(folder / "rounds" / name)
        cars = [car for heat in found["heats"] for car in heat["cars"]]
        sums = b"".join(p.read_bytes() for p in folder.glob(f"rounds/{name}/heats/*/SHA256SUMS"))
        check = ["sha256sum", "--quiet", "-c"]
        subprocess.run(check, input=sums, cwd=folder / "rounds" / name, check=True)
        simtraces = folder.glob(f"rounds/{name}/entrants/**/*.csv")
        assert len(list(simtraces)) == len(cars)
        return {car["name"] for car in cars}

    before, after = {"Car 1.4", "Car 1.2"}, {"Car 1.3"}
    outcomes = set()
    for moment in itertools.count():
        copy, changes = shutil.copytree(out, out.with_name(str(moment))), itertools.count()

        def mortal(change, changes=changes, moment=moment):
            def changed(path, *rest, **options):
                if os.path.lexists(path) and next(changes) >= moment:
                    raise Killed
                return change(path, *rest, **options)

            return changed

        try:
            with monkeypatch.context() as patch:
                for name in ("replace", "unlink"):
                    patch.setattr(os, name, mortal(getattr(os, name)))
                race_round(club, copy, "week1", 1.3)
            break
        except Killed:
            pass
        if moment % 2:  # The organiser goes on to the next round, or runs this one again.
            assert race_round(club, copy, "week2", 1.5).rounds == ("week1", "week2")
            assert whole(copy, "week1") in (before, after)
            outcomes.add(frozenset(whole(copy, "week1")))
        else:
            assert [row.name for row in race_round(club, copy, "week1", 1.3).standings] == [*after]
            assert whole(copy, "week1") == after
        assert not open_store(str(copy)).sizes(".updates/")
    assert len(outcomes) == 2


@pytest.mark.slow
def test_an_earlier_round_stays_as_it_is(club, out):
    (out / "rounds/week1/notes.txt").write_text("mine")
    race_round(club, out, "WEEK1", 1.4, 1.3)
    assert (out / "rounds/week1/notes.txt").read_text() == "mine"
    assert {path.name for path in out.glob("rounds/*/entrants/*")} == {"Car 1.4", "Car 1.3"}
    stamps = open_store(str(out)).stamps("rounds/week1/")
    race_round(club, out, "week2", 1.5)
    assert race_round(club, out, "week1", 1.4, 1.3).rounds == ("week1", "week2")
    with pytest.raises(InputError, match="week1 is closed, since week2 came after it"):
        race_round(club, out, "week1", 1.5)
    assert open_store(str(out)).stamps("rounds/week1/") == stamps

    shutil.rmtree(out / "rounds/week1")
    assert race_round(club, out, "week2", 1.5).rounds == ("week2",)
    assert race_round(club, out, "week1", 1.2).rounds == ("week1", "week2")

    (out / "rounds/week1/results.json").unlink()
    with pytest.raises(InputError, match=r"week1 is closed.*Car 1\.2 is gone"):
        race_round(club, out, "week1", 1.5)
    assert race_round(club, out, "week1", 1.2).rounds == ("week1", "week2")


@pytest.mark.slow
def test_a_round_that_was_tried_and_removed_loses_its_place(club, out):
    race_round(club, out, "final", 1.4)
    shutil.rmtree(out / "rounds/final")
    race_round(club, out, "week2", 1.4)
    assert race_round(club, out, "final", 1.4).rounds == ("week1", "week2", "final")


@pytest.mark.slow
def test_new_points_apply_without_racing_the_new_hand_ins(out, tmp_path):
    file = write_tournament(tmp_path, entrants=pace_cars(2), season={"points": [7, 2]})
    season = republish(str(file), str(out))
    assert [(row.name, row.points) for row in season.standings] == [("Car 1.4", 7), ("Car 1.2", 2)]


@pytest.mark.slow
def test_no_upload_upsets_the_league(tmp_path):
    (hand_ins := tmp_path / "in").mkdir()
    Path(falcon(tmp_path, 5)).rename(hand_ins / "ada")
    (hand_ins / "class.csv").write_text("name\nAda\nBo\nCy\nDi\n")
    keys = {"entrants": ["in/*"], "season": {"roster": "in/class.csv"}}
    file = write_tournament(tmp_path, **keys, **TRIAL)
    flags = ("--out", tmp_path / "out", "--engine", "local", "--workers", 1, "--round")
    tournament("league", file, *flags, "week1")

    shutil.make_archive(hand_ins / "Ada", "gztar", hand_ins / "ada")
    Path(falcon(tmp_path, 1)).rename(hand_ins / "bo")  # Made for another car.
    (hand_ins / "cy.py").write_text(follower())
    (hand_ins / "di").mkdir()
    for name in ("week1", "week2"):
        assert "waiting" not in tournament("league", file, *flags, name).stderr
        found = results(tmp_path / "out/rounds" / name)
        assert found["car"] == "v5"
        assert {each["name"] for each in found["entrants"]} == {"ada", "Ada.tar.gz", "bo"}
        assert [each["name"] for each in found["skipped"]] == ["cy", "di"]
        assert "this league takes none" in found["skipped"][0]["reason"]
    rows = api.open_season(tmp_path / "out").standings
    assert sorted(row.name.lower() for row in rows) == ["ada", "bo", "cy", "di"]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["index.html", "season.csv", "rounds/mine.txt", "tournament.yaml"])
def test_a_folder_with_files_of_the_users_own_is_refused(club, tmp_path, key):
    open_store(str(tmp_path)).write(key, b"mine")
    with pytest.raises(InputError, match="already holds"):
        race_round(club, tmp_path, "week1", 1.4)
    assert open_store(str(tmp_path)).sizes() == {key: 4}


@pytest.mark.slow
def test_a_round_with_its_own_rules_races_on_ros_through_the_api(club, out, tmp_path):
    season = {"rounds": {"final": {"format": "round_robin"}}}
    file, events = write_tournament(tmp_path, season=season, **TRIAL), []
    found = api.league(file, out, "final", engine="ros", on_event=events.append)
    assert [type(event).__name__ for event in events] == [
        *("Started", "HeatFinished", "HeatFinished", "Finished", "Published")
    ]
    assert found == api.open_season(out)
    assert found.rounds == ("week1", "final")
    assert events[-2].results.stages[0].format == "round_robin"

    again = api.run(
        write_tournament(tmp_path, race=TRIAL["race"]), tmp_path / "b", reuse=out, engine="local"
    )
    assert all(heat.reused for heat in again.heats)
    assert digests(tmp_path / "b") == digests(out / "rounds/final")


@pytest.mark.slow
def test_the_guide_leads_from_an_empty_folder_to_a_published_season(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/league.md").read_text(), re.DOTALL)
    command = f'tournament() {{ {shlex.join(COMMAND)} "$@"; }}'
    subprocess.run(["bash", "-euc", "\n".join([command, *blocks])], cwd=tmp_path, check=True)

    site = tmp_path / "site"
    season = json.loads((site / "season.json").read_bytes())
    table = [(row["name"], row["points"]) for row in season["standings"]]
    assert table == [("bo", 20), ("ada", 16), ("cy", 6)]
    links = re.findall(r'href="([^"#:]+)"', (site / "index.html").read_text())
    assert set(links) >= {f"rounds/{name}/report.html" for name in ("week1", "week2", "final")}
    assert all((site / link).is_file() for link in links)
    assert results(site / "rounds/final")["heats"][0]["track"] == "kidney"
    assert not any(b"class.csv" in p.read_bytes() for p in site.rglob("*") if p.is_file())


@pytest.mark.slow
def test_untouched_files_are_not_read_and_damaged_ones_are_made_again(club, out, monkeypatch):
    read, reading = [], FolderStore.read
    monkeypatch.setattr(FolderStore, "read", lambda s, k, *a: read.append(k) or reading(s, k, *a))
    for name in ("week1", "week2", "week2"):
        race_round(club, out, name, 1.4, 1.2)
    assert not [key for key in read if key.endswith((".npz", "iteration.csv"))]

    simtrace = next(out.glob("rounds/week2/entrants/**/*.csv"))
    whole = simtrace.read_bytes()
    simtrace.write_bytes(whole.replace(b"1", b"2"))
    race_round(club, out, "week2", 1.4, 1.2)
    assert simtrace.read_bytes() == whole


def test_entrants_keep_their_colours_through_a_season_of_comings_and_goings(club, out):
    def colours(name, *speeds):
        race_round(club, out, name, *speeds)
        return StoredOutput(open_store(str(out / "rounds" / name))).plan().colours

    first = colours("week1", 1.4, 1.2)
    second = colours("week2", 1.4, 1.5)
    updated = colours("week2", 1.4, 1.5, 1.3, 1.2)
    assert updated.items() > {*first.items(), *second.items()}
    assert len(set(updated.values())) == 4
