"""One wrong bit in a heat's record is damage. Only a higher version number is believed."""

import re
import shutil

import pytest
from support.runs import results, write_tournament

from tournament_worker import api
from tournament_worker.base.parsing.newer import NewerVersionError
from tournament_worker.competition.plan import make_plan
from tournament_worker.outputs.checksums import checksum, dump_sums, parse_sums
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.results_reader import refuse_newer_results
from tournament_worker.outputs.resuming import open_output
from tournament_worker.outputs.reusing import EarlierOutput
from tournament_worker.outputs.stored import DamagedHeatError, StoredOutput
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

HEAT = "s1-m1-h1"
RECORD, SUMS = f"heats/{HEAT}/record.json", f"heats/{HEAT}/SHA256SUMS"


class InMemory:
    location = "out"

    def __init__(self, record, listed=None):
        self.read = {RECORD: record, SUMS: listed and dump_sums({RECORD: checksum(listed)})}.get


def run(folder):
    api.run(folder / "race.yaml", folder / "out", engine="local", workers=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flips")
    write_tournament(folder, race={"time_limit_s": 0.5})
    run(folder)
    return folder


@pytest.fixture
def whole(folder):
    return (folder / "out" / RECORD).read_bytes()


def flipped(content, at, bit=0):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def test_a_flip_in_any_byte_is_damage(whole):
    versions = {found.end() for found in re.finditer(rb'"(format_version|rules)":', whole)}
    for at in set(range(len(whole))) - versions:
        with pytest.raises(DamagedHeatError):
            StoredOutput(InMemory(flipped(whole, at, at % 8), whole)).checked_record(HEAT)


@pytest.mark.parametrize(("old", "new"), [(b'"reused"', b'"reuxed"'), (b'"dnf"', b'"dnx"')])
def test_a_wrong_character_is_damage_unless_the_checksum_vouches_for_it(whole, old, new):
    changed = whole.replace(old, new, 1)
    for listed in (whole, None):
        with pytest.raises(DamagedHeatError):
            StoredOutput(InMemory(changed, listed)).record(HEAT)
    with pytest.raises(NewerVersionError):
        StoredOutput(InMemory(changed, changed)).record(HEAT)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"reused"', b'"refsed":1,"reused"'),
        (b'"reused"', b'"z":1,"reused"'),
        (b'"dnf"', b'"retired"'),
        (b'"format_version":1', b'"format_version":2'),
        (b'"rules":%d' % RULES_VERSION, b'"rules":%d' % (RULES_VERSION + 1)),
    ],
)
def test_an_added_key_or_a_new_word_or_version_is_newer_whatever_the_checksum(whole, old, new):
    for listed in (whole, None):
        with pytest.raises(NewerVersionError):
            StoredOutput(InMemory(whole.replace(old, new, 1), listed)).checked_record(HEAT)


@pytest.mark.parametrize("on_s3", [False, True])
@pytest.mark.parametrize("after", [b'"distance_m":', b'"status":"d', b'"processor":"'])
def test_it_is_neither_reused_nor_kept(folder, whole, tmp_path, request, caplog, on_s3, after):
    original = StoredOutput(open_store(str(folder / "out")))
    store = open_store(request.getfixturevalue("minio").bucket() if on_s3 else str(tmp_path / "a"))
    plan, outbox = make_plan(str(folder / "race.yaml")), Outbox(store.location)
    open_output(StoredOutput(store), plan, outbox)
    for key in original.heat_files():
        store.write(key, original.store.read(key))
    store.write(RECORD, flipped(whole, whole.index(after) + len(after)))
    orders, new = [original.record(HEAT).order], open_store(str(tmp_path / "b"))
    assert not list(EarlierOutput(store, "builtin").take(orders, new))
    assert "damaged" in caplog.text
    assert HEAT not in open_output(StoredOutput(store), plan, outbox, quick=True).results
    assert store.read(RECORD) is None


def test_a_changed_figure_never_reaches_the_results(folder, whole, tmp_path):
    out = shutil.copytree(folder, tmp_path / "copy") / "out"
    (out / RECORD).write_bytes(flipped(whole, whole.index(b'"distance_m":') + 13))
    with pytest.raises(DamagedHeatError):
        StoredOutput(open_store(str(out))).summaries()
    run(out.parent)
    assert results(out) == results(folder / "out")


def test_a_wrong_character_in_the_plan_or_the_results_is_damage_too(folder, tmp_path):
    out = shutil.copytree(folder / "out", tmp_path / "out")
    for name, old, new in [("results.json", "dnf", "dng"), ("tournament.yaml", "laps:", "lapr:")]:
        (out / name).write_text((out / name).read_text().replace(old, new, 1))
    refuse_newer_results(open_store(str(out)))
    with pytest.raises(api.InputError, match="is damaged"):
        StoredOutput(open_store(str(out))).plan()


@pytest.mark.parametrize("name", [b"record.json", b"steps.npz", b"0-iteration.csv"])
@pytest.mark.parametrize("place", [0, -2], ids=["checksum", "name"])
def test_a_flip_in_the_checksums_is_mended(folder, tmp_path, name, place):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    sums = (tmp_path / "out" / SUMS).read_bytes()
    line = next(line for line in sums.splitlines(True) if name in line)
    (tmp_path / "out" / SUMS).write_bytes(sums.replace(line, flipped(line, place % len(line))))
    run(tmp_path)
    listed = parse_sums((tmp_path / "out" / SUMS).read_bytes())
    assert listed == {
        key: checksum((tmp_path / "out" / key).read_bytes()) for key in parse_sums(sums)
    }
    assert results(tmp_path / "out") == results(folder / "out")
