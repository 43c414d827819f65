"""`simtrace: final` and `none` leave simtraces out, and the same ones can be made later."""

import shutil

import pytest
from support.command import tournament
from support.runs import digests, pace_cars, results, write_tournament

from tournament_worker import api
from tournament_worker.competition.plan import make_plan
from tournament_worker.outputs.layout import simtrace_key
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.repair import add_simtraces, damaged_files, remake
from tournament_worker.outputs.resuming import open_output
from tournament_worker.outputs.reusing import EarlierOutput
from tournament_worker.outputs.steps_file import dump_steps
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.heat_key import heat_key
from tournament_worker.race.steps import digest
from tournament_worker.spec.reader import read_tournament
from tournament_worker.storage.copying import copy
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

LOCAL = ("--engine", "local", "--workers", 1)
HEAT = "s1-m1-h1"
KEYS = {
    "entrants": [*pace_cars(1.4), {"name": "Wild", "model": "builtin:straight"}],
    "race": {"time_limit_s": 8},
}


def later_files(out):
    store = open_store(str(out))
    keys = (key for key in store.sizes() if key.endswith(("0-iteration.csv", "moments.js")))
    return {key: store.read(key) for key in keys}


def orders_of(folder, **keys):
    plan = make_plan(str(write_tournament(folder, **KEYS | keys)))
    return [plan.order(fixture) for fixture in plan.progress({}).pending]


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """The same heats, raced without simtraces, and then reused with them."""
    folder = tmp_path_factory.mktemp("both")
    none = write_tournament(folder, "none.yaml", simtrace="none", **KEYS)
    tournament("run", none, "--out", folder / "none", "--engine", "ros")
    file = write_tournament(folder, "all.yaml", **KEYS)
    tournament("run", file, "--out", folder / "all", "--reuse", folder / "none", *LOCAL)
    return folder


def test_final_chooses_the_heats_that_video_does_and_no_key_changes(tmp_path):
    keys = {"entrants": pace_cars(1.2, 1.3, 1.4), "video": "final"}
    final, usual = orders_of(tmp_path, simtrace="final", **keys), orders_of(tmp_path, **keys)
    assert {(order.simtrace, bool(order.views)) for order in final} == {
        (True, True),
        (False, False),
    }
    assert all(order.simtrace for order in usual)
    assert list(map(heat_key, final)) == list(map(heat_key, usual))


def test_they_stay_out_until_rendered_and_are_then_cared_for(both, tmp_path):
    folder = shutil.copytree(both, tmp_path / "copy")
    out, whole = folder / "none", later_files(folder / "all")
    tournament("report", out)
    assert later_files(out) == {}
    assert {car["simtrace"] for heat in results(out)["heats"] for car in heat["cars"]} == {None}

    first = tournament("render", out, HEAT, "--simtrace").stdout.splitlines()
    assert len(later_files(out)) == 3
    every = tournament("render", out, "--simtrace").stdout.splitlines()
    assert (every[:2], len(every), later_files(out)) == (first, 4, whole)

    tournament("report", out)
    lost = results(out)["heats"][0]["cars"][0]["simtrace"]
    (out / lost).unlink()
    assert tournament("verify", out, "--sample", 1, status=1).stdout.splitlines() == [
        f"{lost} is missing or damaged. Run the tournament again to make it anew"
    ]
    tournament("run", folder / "none.yaml", "--out", out, *LOCAL)
    assert later_files(out) == whole
    assert results(out)["heats"][0]["cars"] == results(folder / "all")["heats"][0]["cars"]


def test_reusing_into_none_takes_only_what_it_would_have_stored(both, tmp_path):
    assert all(heat["reused"] for heat in results(both / "all")["heats"])
    source, target = open_store(str(both / "all")), open_store(str(tmp_path / "out"))
    taken = list(
        EarlierOutput(source, "builtin").take(orders_of(tmp_path, simtrace="none"), target)
    )
    assert [each.missing for each in taken] == [[], []]
    assert later_files(tmp_path / "out") == {}
    steps = f"heats/{HEAT}/steps.npz"
    assert target.read(steps) == (both / "none" / steps).read_bytes()
    assert damaged_files(StoredOutput(target), taken[0].record, ()) == []


def test_on_s3_they_are_made_and_mended(both, minio):
    source, target = open_store(str(both / "none")), open_store(f"{minio.bucket()}/out")
    for key in source.sizes("heats/") | source.sizes("entrants/"):
        copy(source, key, target, key)
    stored = StoredOutput(target)
    record, whole = stored.record(HEAT), later_files(both / "all")
    key, _ = add_simtraces(stored, record)
    target.write(key, whole[key][:-1])
    assert damaged_files(stored, record, [key]) == [key]
    remake(stored, record, [key])
    assert later_files(target.location).items() < whole.items()


def test_a_job_is_told_what_it_lacks_and_gets_it_later(both, tmp_path):
    job = {"outputs": [{"entrant": "Wild", "simtrace": str(tmp_path / "job")}]}
    file = write_tournament(tmp_path, simtrace="none", deepracer=job, **KEYS)
    command = ("run", file, "--out", out := tmp_path / "out", "--reuse", both / "none", *LOCAL)
    assert f"`tournament render {out} --simtrace`" in tournament(*command).stderr
    stored = StoredOutput(open_store(str(out)))
    for heat in stored.heat_ids():
        add_simtraces(stored, stored.record(heat))
    assert "warning" not in tournament(*command).stderr
    own = {content for key, content in later_files(out).items() if "/Wild/" in key}
    assert set(later_files(tmp_path / "job").values()) == own != set()


def test_a_changed_key_is_refused_with_the_way_to_keep_the_heats(both):
    out = both / "none"
    with pytest.raises(api.InputError, match=f"simtrace was 'none' and is 'all'.* --reuse {out},"):
        open_output(
            StoredOutput(open_store(str(out))), make_plan(str(both / "all.yaml")), Outbox(str(out))
        )


def test_the_api_reads_steps_of_either_packing(both):
    for name in ("none", "all"):
        assert digest(api.open_steps(both / name, HEAT)) == digests(both / "all")[HEAT]
    with pytest.raises(api.InputError, match="has no heat 's1-m1-h3'"):
        api.open_steps(both / "none", "s1-m1-h3")


@pytest.mark.parametrize("name", ["none", "all"])
def test_nothing_is_made_from_steps_that_open_but_lack_their_trials(both, tmp_path, name):
    out = shutil.copytree(both / name, tmp_path / "out")
    stored, before = StoredOutput(open_store(str(out))), later_files(out)
    record = stored.record(HEAT)
    stored.store.write(f"heats/{HEAT}/steps.npz", dump_steps(record.order, []))
    simtrace = simtrace_key("Wild", HEAT)
    for read in (lambda: api.open_steps(out, HEAT), lambda: remake(stored, record, [simtrace])):
        with pytest.raises(api.InputError, match=r"steps\.npz is missing or damaged"):
            read()
    assert later_files(out) == before


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("None", "none"), ("no", "none"), (False, "none"), ("Off", "none"), (True, "all")],
)
def test_both_keys_take_yes_and_no(tmp_path, typed, meant):
    read = read_tournament(str(write_tournament(tmp_path, video=typed, simtrace=typed)))
    assert (read.video, read.simtrace) == (meant, meant)


def test_only_simtraces_can_be_made_of_a_whole_output(both):
    assert "name the HEAT" in tournament("render", both / "none", status=2).stderr
