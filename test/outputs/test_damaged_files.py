"""Whatever happens to a stored file, reading it gives its content or a clear refusal."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.damage import damaged
from support.needs import ROOT

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import NewerVersionError
from tournament_worker.outputs.checksums import dump_sums, parse_sums
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.results_reader import read_results
from tournament_worker.outputs.steps_file import dump_steps
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.race.steps import digest
from tournament_worker.storage.locations import open_store

pytestmark = pytest.mark.slow

FINISHED = ROOT / "test/fixtures/format_1/finished"
HEAT = "s1-m2-h1"
READERS = {
    "tournament.yaml": lambda stored: stored.plan(),
    "results.json": lambda stored: (stored.listed_files(), str(read_results(stored.store))),
    f"heats/{HEAT}/record.json": lambda stored: stored.summaries(),
}


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(FINISHED, tmp_path / "out")


@pytest.mark.parametrize("key", READERS)
@given(data=st.data())
def test_text_files(out, key, data):
    (out / key).write_bytes(data.draw(damaged((FINISHED / key).read_bytes())))
    try:
        READERS[key](StoredOutput(open_store(str(out))))
    except InputError as error:
        assert key in str(error)  # noqa: PT017


@pytest.mark.parametrize("part", [lambda record: record, lambda record: record["trials"][0]])
def test_a_record_that_has_lost_a_car(out, part):
    file = out / f"heats/{HEAT}/record.json"
    record = json.loads(file.read_bytes())
    part(record)["cars"].pop()
    file.write_text(json.dumps(record))
    with pytest.raises(InputError, match="damaged"):
        StoredOutput(open_store(str(out))).summaries()


@pytest.mark.parametrize("is_packed", [False, True])
@given(data=st.data())
def test_damaged_steps_are_never_taken_for_a_newer_versions(out, is_packed, data):
    whole = StoredOutput(open_store(str(FINISHED)))
    record = whole.record(HEAT)
    whole.track(record.order)
    clean = dump_steps(
        record.order.model_copy(update={"simtrace": not is_packed}), whole.steps(HEAT)
    )
    (out / f"heats/{HEAT}/steps.npz").write_bytes(data.draw(damaged(clean)))
    try:
        assert digest(StoredOutput(open_store(str(out))).checked_steps(record)) == record.digest
    except InputError as error:
        assert not isinstance(error, NewerVersionError)  # noqa: PT017


@given(damaged(dump_sums({"heats/a/steps.npz": "a" * 64, "entrants/Žofie/b.csv": "b" * 64})))
def test_checksums(content):
    assert parse_sums(dump_sums(sums := parse_sums(content))) == sums


@given(data=st.data())
def test_an_outbox_delivers_only_what_was_put_in_it(tmp_path, data):
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    store, outbox = open_store(str(tmp_path / "out")), Outbox(str(tmp_path / "out"))
    outbox.take_over(store)
    files = {"heats/a/steps.npz": b"steps", "heats/a/record.json": b"record"}
    upload = outbox.new_upload()
    upload.add(files)
    upload.seal(list(files))
    manifest = upload.folder / "manifest.json"
    odd = st.sampled_from([b"1", b"[1]", b'["../a"]', b'["%s"]' % (b"a" * 5000)])
    manifest.write_bytes(data.draw(damaged(manifest.read_bytes()) | odd))
    outbox.take_over(store)
    assert all(store.read(key) == files[key] for key in store.sizes("heats/"))
