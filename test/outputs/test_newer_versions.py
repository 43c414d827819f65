"""What a newer version stored is left as it is, and the message says to upgrade."""

import io
import json
import shutil

import numpy as np
import pytest
import yaml
from numpy.lib.recfunctions import require_fields
from support.command import tournament
from support.runs import pace_cars, write_tournament

from tournament_worker import api
from tournament_worker.base.parsing.newer import NewerVersionError
from tournament_worker.competition.plan import make_plan
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.resuming import open_output
from tournament_worker.outputs.reusing import EarlierOutput
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.outputs.vacancy import require_room_for_a_run
from tournament_worker.running.league.round_runner import run_round
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

HEAT = "s1-m1-h1"
ROUND = "out/rounds/one"
RECORD, STEPS = f"heats/{HEAT}/record.json", f"heats/{HEAT}/steps.npz"
PLAN, RESULTS = "tournament.yaml", "results.json"
SHORT = {"race": {"time_limit_s": 0.5}}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    api.league(write_tournament(folder, **SHORT), folder / "out", "one", engine="local", workers=1)
    return folder


@pytest.fixture
def league(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".outbox" not in path.parts)
    return {path: path.read_bytes() for path in files}


def put(file, path, value):
    """Set the key at a dotted path of a JSON, YAML or npz file."""
    if file.suffix == ".npz":
        arrays = dict(np.load(io.BytesIO(file.read_bytes())))
        np.savez(file, **arrays | {path: value(arrays) if callable(value) else value})
        return
    place = data = yaml.safe_load(file.read_text())
    *steps, last = (int(step) if step.isdecimal() else step for step in path.split("."))
    for step in steps:
        place = place[step]
    place[last] = value
    file.write_text(json.dumps(data) if file.suffix == ".json" else yaml.safe_dump(data))


def with_a_field(arrays):
    return require_fields(arrays["cars_0"], [*arrays["cars_0"].dtype.descr, ("fuel", "<f8")])


def with_a_status(arrays):
    arrays["cars_0"]["status"][-1] = 99
    return arrays["cars_0"]


OF_A_HEAT = [
    (RECORD, "weather", "wet"),
    (RECORD, "order.conditions.start_yaw_deg.triangular", [0, 1, 2]),
    (RECORD, "trials.0.cars.0.status", "disqualified"),
    (RECORD, "order.race.car", "v9"),
    (RECORD, "format_version", 2),
    (RECORD, "fingerprint.rules", 99),
    (STEPS, "packing", 2),
    (STEPS, "weather_0", [1.0]),
    (STEPS, "cars_0", with_a_field),
    (STEPS, "cars_0", with_a_status),
]
OF_AN_OUTPUT = [
    (PLAN, "weather", "wet"),
    (PLAN, "stages.0.format", "ladder"),
    (PLAN, "stages.0.race.pit_stops", 1),
    (PLAN, "resolved.entrants.0.team", "red"),
    (PLAN, "resolved.rules_version", 99),
    (PLAN, "format_version", 2),
    (RESULTS, "format_version", 2),
    (RESULTS, "heats.0.cars.0.status", "disqualified"),
    (RESULTS, "standings.0.fuel", 1),
]


def race_nothing(*_):
    raise AssertionError("it went on to race")


@pytest.mark.parametrize(("key", "path", "value"), OF_A_HEAT + OF_AN_OUTPUT)
def test_neither_a_run_nor_a_leagues_update_touches_it(league, key, path, value):
    out, file = league / ROUND, str(league / "race.yaml")
    put(out / key, path, value)
    before = contents(league / "out")
    with pytest.raises(NewerVersionError, match=f"{key} .* Upgrade"):
        open_output(StoredOutput(open_store(str(out))), make_plan(file), Outbox(str(out)))
    write_tournament(league, entrants=pace_cars(1.4, 1.1), **SHORT)
    with pytest.raises(api.InputError, match=f"{key} .* Upgrade"):
        run_round(file, str(league / "out"), "one", False, None, (), race_nothing)
    assert contents(league / "out") == before


@pytest.mark.parametrize(("key", "path", "value"), OF_A_HEAT)
def test_it_is_not_reused(league, caplog, key, path, value):
    stored = StoredOutput(open_store(str(league / ROUND)))
    order = stored.record(HEAT).order
    put(league / ROUND / key, path, value)
    earlier = EarlierOutput(stored.store, "builtin")
    assert not list(earlier.take([order], open_store(str(league / "new"))))
    assert "Upgrade" in caplog.text
    assert "damaged" not in caplog.text


@pytest.mark.parametrize("key", ["league.json", "season.json"])
@pytest.mark.parametrize("path", ["format_version", "divisions"])
def test_a_newer_season_is_not_published_over(league, key, path):
    put(league / "out" / key, path, 2)
    with pytest.raises(NewerVersionError, match=key):
        run_round(
            str(league / "race.yaml"), str(league / "out"), "two", False, None, (), race_nothing
        )


@pytest.mark.parametrize(
    ("key", "verb", "more"),
    [
        *((RECORD, verb, [HEAT]) for verb in ("render", "bag")),
        *((key, verb, []) for key in (RECORD, RESULTS) for verb in ("report", "verify")),
        (PLAN, "watch", ["--port", 0]),
    ],
)
def test_each_command_says_to_upgrade(league, key, verb, more):
    put(league / ROUND / key, "weather", "wet")
    assert "Upgrade" in tournament(verb, league / ROUND, *more, status=2).stderr


def test_results_with_an_unknown_word_are_not_called_damaged(league):
    put(league / ROUND / RESULTS, "heats.0.cars.0.status", "disqualified")
    with pytest.raises(api.InputError, match=r"'disqualified' .* Upgrade"):
        api.open_results(league / ROUND)


def test_a_garbled_key_is_still_damage(league):
    record = league / ROUND / RECORD
    record.write_text(record.read_text().replace('"digest"', '"digesu"'))
    with pytest.raises(api.InputError, match=r"damaged\. Run the tournament again"):
        api.open_steps(league / ROUND, HEAT)


def test_a_users_own_tournament_yaml_is_named_for_what_it_is(tmp_path):
    file = write_tournament(tmp_path, PLAN)
    before = contents(tmp_path)
    done = tournament("run", file, "--out", tmp_path, "--engine", "local", status=2)
    assert "tournament.yaml was not written by a run" in done.stderr
    assert contents(tmp_path) == before


def test_a_users_own_league_json_is_not_overwritten(tmp_path):
    file = tmp_path / "league.json"
    file.write_text(json.dumps({"track": "oval", "entrants": pace_cars(1, 2)}))
    with pytest.raises(api.InputError, match="was not written by a league"):
        run_round(str(file), str(tmp_path), "one", False, None, (), race_nothing)


@pytest.mark.parametrize("own", ["heats", "tracks", "results.json/a.txt", "tournament.yaml/a.txt"])
def test_a_file_for_a_folder_or_a_folder_for_a_file_is_in_the_way(tmp_path, own):
    store = open_store(str(tmp_path / "out"))
    store.write(own, b"mine")
    with pytest.raises(api.InputError, match=f"already holds {own.split('/')[0]}"):
        require_room_for_a_run(store, make_plan(str(write_tournament(tmp_path))))
