"""A league's damaged files are refused, or give a season."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.damage import damaged
from support.season import publish, results
from support.soundness import mistyped

from tournament_worker.base.errors import InputError
from tournament_worker.running.league.output import LeagueOutput
from tournament_worker.running.league.round_plan import read_round
from tournament_worker.season.publishing import publish_season, read_season
from tournament_worker.spec.season import SeasonSpec
from tournament_worker.storage.locations import open_store

ROUNDS = {"w1": results("ada", "red"), "w2": results("0072", ("red", "ada"))}
FILES = {
    "class.csv": 'Class\nName,Student ID,Team\n"Lovelace, Ada",0071,\nZoë Li,0072,\nBo,0073,Red\n',
    "league.yaml": """
track: oval
entrants: [in/*]
season:
  points: [10, 6.5, 3]
  drop_worst: 1
  late_joiners: average
  roster: class.csv
  pass_marks: {points: 5, completion: 0.8, lap_s: {oval: 14.5}}
  rounds:
    w2: {track: kidney, race: {laps: 2}}
""",
}
STATE = b'{"rounds": ["w1", "w2"], "car": "v5", "copying": {"update": 1, "round": "w1"}}'


def spoilt(clean):
    return damaged(clean) | mistyped(clean)


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_the_users_files(tmp_path, name, data):
    for each, text in FILES.items():
        (tmp_path / each).write_text(text)
    (tmp_path / name).write_bytes(data.draw(spoilt(FILES[name].encode())))
    store = open_store(str(tmp_path / "out"))
    try:
        spec = read_round(str(tmp_path / "league.yaml"), "w2").season or SeasonSpec()
        season = publish_season(store, "Club", spec, str(tmp_path), ROUNDS)
    except InputError:
        return
    assert read_season(store) == season
    assert season.standings[0].rank == 1


@given(data=st.data())
def test_the_stored_season(tmp_path, data):
    publish(tmp_path, ROUNDS)
    store = open_store(str(tmp_path / "out"))
    store.write("season.json", data.draw(spoilt(store.read("season.json"))))
    try:
        season = read_season(store)
    except InputError as error:
        assert "season.json" in str(error)  # noqa: PT017
    else:
        assert str(season).count("\n") >= len(season.standings)


@given(content=spoilt(STATE))
def test_the_stored_order_of_rounds(tmp_path, content):
    (tmp_path / "league.json").write_bytes(content)
    try:
        rounds = LeagueOutput(open_store(str(tmp_path))).finished_rounds()
    except InputError:
        return
    assert rounds == {}
