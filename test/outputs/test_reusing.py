"""`--reuse`: what is taken from another output equals what a fresh run would race."""

import json
import shutil
from itertools import pairwise

import pytest
from support.command import tournament
from support.entrants import follower, write_files
from support.needs import ROOT
from support.runs import digests, pace_cars, results, write_tournament

from tournament_worker.outputs import reusing
from tournament_worker.outputs.checksums import checksum, dump_sums, parse_sums
from tournament_worker.outputs.reusing import EarlierOutput
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

LOCAL = ("--engine", "local", "--workers", 1)
SHORT = {"time_limit_s": 1}
HEAT = "s1-m1-h1"


def raced(out):
    return [{car["name"] for car in h["cars"]} for h in results(out)["heats"] if not h["reused"]]


def without_marks(out):
    content = results(out)
    return content | {"heats": [heat | {"reused": None} for heat in content["heats"]]}


def files(out):
    return {key: (out / key).read_bytes() for key in open_store(str(out)).sizes()}


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    file = write_tournament(folder, race=SHORT, video="all", views=["pip", "top"])
    tournament("run", file, "--out", folder / "out", *LOCAL)
    return folder


def test_one_resubmission_among_twenty_races_only_its_own_heats(tmp_path):
    entrants = pace_cars(*(round(1.5 + n / 50, 2) for n in range(20)))
    first, second, fresh = (tmp_path / name for name in ("first", "second", "fresh"))
    race = {"time_limit_s": 2}
    file = write_tournament(tmp_path, entrants=entrants, race=race)
    tournament("run", file, "--out", first, *LOCAL)
    entrants[3]["options"]["speed"] = 2.1
    write_tournament(tmp_path, entrants=entrants, race=race)
    done = tournament("run", file, "--out", second, "--reuse", first, *LOCAL)
    tournament("run", file, "--out", fresh, *LOCAL)

    assert "38 heats were raced, and 342 reused." in done.stderr
    assert len(raced(second)) == 38
    assert all(entrants[3]["name"] in names for names in raced(second))
    assert without_marks(second) == without_marks(fresh)
    assert digests(second) != digests(first)
    versions = ({e["name"]: e["version"] for e in results(o)["entrants"]} for o in (first, second))
    assert dict(next(versions).items() - next(versions).items()).keys() == {entrants[3]["name"]}


def test_renamed_and_renumbered_heats_stand_on_their_own(filmed, tmp_path):
    source = shutil.copytree(filmed / "out", tmp_path / "source")
    (source / results(source)["heats"][0]["cars"][0]["simtrace"]).write_text("damaged")
    before, entrants = files(source), pace_cars(1.4, 1.2, 1.3)
    entrants[0]["name"] = "Renamed"
    file = write_tournament(tmp_path, entrants=entrants, race=SHORT, video="all")
    out, fresh = tmp_path / "out", tmp_path / "fresh"
    tournament("run", file, "--out", out, "--reuse", source, "--engine", "ros")
    tournament("run", file, "--out", fresh, *LOCAL)
    assert files(source) == before
    shutil.rmtree(source)

    assert len(raced(out)) == 4
    assert {h["id"] for h in results(out)["heats"] if h["reused"]} != {HEAT, "s1-m1-h2"}
    assert without_marks(out) == without_marks(fresh)
    made, wanted = files(out), files(fresh)
    assert made.keys() == wanted.keys()
    for key in (key for key in made if key.endswith((".mp4", "replay.js"))):
        assert made[key] == wanted[key], key
    tournament("verify", out, "--sample", 1)


def test_heats_travel_to_s3_within_it_and_back(filmed, minio, tmp_path):
    bucket, file = minio.bucket(), filmed / "race.yaml"
    chain = [filmed / "out", f"{bucket}/a", f"{bucket}/b", tmp_path / "back"]
    for source, out in pairwise(chain):
        tournament("run", file, "--out", out, "--reuse", source, *LOCAL)
        assert raced(out) == []
    assert without_marks(chain[-1]) == without_marks(chain[0])
    made, wanted = files(chain[-1]), files(chain[0])
    assert made.keys() == wanted.keys()
    assert all(made[key] == wanted[key] for key in made if key.startswith("entrants/"))


def test_the_first_release_is_read_but_its_other_rules_are_not_reused(tmp_path):
    old = ROOT / "test/fixtures/format_1/finished"
    file = write_tournament(tmp_path, race=SHORT)
    done = tournament("run", file, "--out", tmp_path / "out", "--reuse", old, *LOCAL)
    assert f"4 of the 4 heats in {old} cannot be reused: rules version was 1" in done.stderr
    assert len(raced(tmp_path / "out")) == 2


def test_a_place_that_is_no_output_is_refused(tmp_path):
    arguments = (write_tournament(tmp_path), "--out", tmp_path / "out", *LOCAL)
    done = tournament("run", *arguments, "--reuse", tmp_path / "typo", status=2)
    assert "typo holds no tournament.yaml" in done.stderr
    assert not (tmp_path / "out").exists()


def test_code_is_reused_whatever_joins_it_and_its_forfeit_names_its_own_file(tmp_path):
    crash = follower("raise ValueError(__name__)")
    write_files(
        tmp_path,
        {
            "ada.py": follower(),
            "bo.py": crash,
            "ed.py": follower("import absent"),
            "class.csv": "name\nada\n",
        },
    )
    keys = {"format": "time_trial", "entrants": ["*.py"], "season": {"roster": "class.csv"}}
    file, flags = write_tournament(tmp_path, race=SHORT, **keys), ("--allow-code", *LOCAL)
    tournament("run", file, "--out", tmp_path / "one", *flags)
    write_files(tmp_path, {"cy.py": crash, "di.py": follower(), "class.csv": "name\nada\ndi\n"})
    tournament("run", file, "--out", tmp_path / "two", "--reuse", tmp_path / "one", *flags)
    assert raced(tmp_path / "two") in ([{"cy"}, {"ed"}], [{"ed"}, {"cy"}])


def edit_record(out, change):
    """As if it had been raced so."""
    record, sums = out / f"heats/{HEAT}/record.json", out / f"heats/{HEAT}/SHA256SUMS"
    content = json.loads(record.read_bytes())
    change(content)
    record.write_text(json.dumps(content))
    own = {f"heats/{HEAT}/record.json": checksum(record.read_bytes())}
    sums.write_bytes(dump_sums(parse_sums(sums.read_bytes()) | own))


def cut(name):
    def damage(out):
        path = out / "heats" / HEAT / name
        path.write_bytes(path.read_bytes()[:-70])

    return damage


def recorded(change):
    return lambda out: edit_record(out, change)


def promote(out):
    path = out / f"heats/{HEAT}/record.json"
    path.write_text(path.read_text().replace('"position":2', '"position":1'))


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (cut("steps.npz"), "is damaged"),
        (cut("record.json"), "the record is damaged"),
        (promote, "is damaged"),
        (recorded(lambda r: r["fingerprint"].update(processor="z80")), "processor was z80"),
        (recorded(lambda r: r["fingerprint"]["software"].update(torch="0.1")), "torch was 0.1"),
        (recorded(lambda r: r["fingerprint"]["software"].pop("torch")), "all the software"),
        (recorded(lambda r: r.update(repeatable=False, not_repeatable_because=["late"])), "late"),
        (recorded(lambda r: r["order"]["entrants"][0].update(kind="ros")), "a ROS node"),
        (recorded(lambda r: r["order"]["entrants"][0].update(device="cuda")), "a GPU"),
        (recorded(lambda r: r.update(format_version=2)), "Upgrade"),
    ],
)
def test_a_heat_that_might_differ_is_not_taken(filmed, tmp_path, caplog, spoil, why):
    source = shutil.copytree(filmed / "out", tmp_path / "source")
    stored = StoredOutput(open_store(str(source)))
    orders = [stored.record(heat).order for heat in stored.heat_ids()]
    spoil(source)
    taken = EarlierOutput(stored.store, "builtin").take(orders, open_store(str(tmp_path / "out")))
    assert [each.record.order.id for each in taken] == ["s1-m1-h2"]
    assert why in caplog.text
    assert not (tmp_path / "out/heats" / HEAT).exists()


def test_many_heats_are_taken_by_several_processes(filmed, tmp_path, monkeypatch):
    monkeypatch.setattr(reusing, "_WORTH_PROCESSES", 1)
    source, target = (StoredOutput(open_store(str(at))) for at in (filmed / "out", tmp_path))
    same, other = (source.record(heat).order for heat in source.heat_ids())
    orders = [same, other.model_copy(update={"id": "s1-m9-h1"})]
    taken = list(EarlierOutput(source.store, "builtin").take(orders, target.store))
    assert taken == [(target.record(order.id), []) for order in orders]
    assert [each.record.digest for each in taken] == list(digests(filmed / "out").values())
