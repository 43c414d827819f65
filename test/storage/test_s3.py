"""S3's failures and the lease, against a real MinIO."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.minio import free_port
from support.needs import need

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage import lease, s3_connection
from tournament_worker.storage.lease import Claim, Lease
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.protocol import LOCK_KEY

pytestmark = pytest.mark.slow


@pytest.fixture
def store(minio):
    store = open_store(f"{minio.bucket()}/out")
    assert store.sizes() == {}
    return store


def test_listings_are_paged(store):
    def small_pages(params, **_):
        params["MaxKeys"] = 3

    keys = {f"heats/{number}": 0 for number in range(10)}
    for key in [*keys, "console folder/"]:
        store.write(key, b"")
    event = "provide-client-params.s3.ListObjectsV2"
    store.client.meta.events.register(event, small_pages)
    try:
        assert store.sizes() == keys
    finally:
        store.client.meta.events.unregister(event, small_pages)


def test_pages_keep_their_type(store, minio):
    store.write("report.html", b"<p>")
    head = minio.client.head_object(Bucket=store.bucket, Key="out/report.html")
    assert head["ContentType"] == "text/html"


@pytest.mark.parametrize(
    ("changes", "bucket", "message"),
    [
        ({}, "s3://no-such-bucket", "no such bucket"),
        ({}, "s3://not a name", "not a valid S3 location"),
        ({}, "s3://", "not a valid S3 location"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, None, "access is denied"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, None, "no AWS credentials"),
        ({"AWS_PROFILE": "absent"}, None, "absent"),
        ({"AWS_ENDPOINT_URL": "127.0.0.1 9000"}, None, "not usable"),
        ({"TOURNAMENT_S3_OUTAGE_S": "soon"}, None, "number of seconds"),
    ],
)
def test_mistakes_are_not_retried(minio, monkeypatch, changes, bucket, message):
    location = bucket or minio.bucket()
    for name, value in changes.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("retried"))
    for use in (lambda s: s.read("a"), lambda s: s.write("a", b""), lambda s: s.sizes()):
        with pytest.raises(InputError, match=message):
            use(open_store(location))


def test_an_endpoint_that_never_answered_is_given_up(minio, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("TOURNAMENT_S3_OUTAGE_S", "0.2")
    monkeypatch.setattr(s3_connection, "FIRST_CONTACT_S", 0.2)
    with pytest.raises(TournamentError, match=r"cannot reach S3 at http://127\.0\.0\.1"):
        open_store("s3://bucket").read("a")
    with pytest.raises(TournamentError, match=r"has failed for 0\.2 s"):
        open_store("s3://bucket", known_good=True).read("a")


def test_deepracers_endpoint_variable(minio, monkeypatch):
    monkeypatch.setenv("S3_ENDPOINT_URL", minio.environment["AWS_ENDPOINT_URL"])
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    store = open_store(minio.bucket())
    assert store.client.meta.endpoint_url == minio.environment["AWS_ENDPOINT_URL"]
    assert store.sizes() == {}


def test_an_outage_longer_than_the_lease_is_ridden_out(store, minio, tmp_path, monkeypatch):
    source = tmp_path / "video"
    source.write_bytes(b"frames")
    monkeypatch.setattr(lease, "EXPIRY_S", 0.5)
    with Lease(store).held(), ThreadPoolExecutor(1) as pool:
        minio.stop()
        monkeypatch.setenv("TOURNAMENT_S3_OUTAGE_S", "0.6")
        with pytest.raises(TournamentError, match="TOURNAMENT_S3_OUTAGE_S"):
            store.take("video", source)
        assert source.exists()
        monkeypatch.delenv("TOURNAMENT_S3_OUTAGE_S")
        upload = pool.submit(store.take, "video", source)
        minio.start()
        upload.result()
    assert store.read("video") == b"frames"


def test_a_live_run_elsewhere_keeps_its_lease(store, monkeypatch):
    monkeypatch.setattr(lease, "EXPIRY_S", 5)
    with Lease(store).held():
        monkeypatch.setattr(lease, "_this_machine", lambda: "another")
        rival = Lease(open_store(store.location))
        with pytest.raises(InputError, match="in use by another run"), rival.held():
            pass
        store.write("still ours", b"")
    assert store.read(LOCK_KEY) is None


@pytest.mark.parametrize(
    "left", [Claim(token="t", machine="another", expiry_s=0.5).model_dump_json(), "damaged"]
)
def test_a_crash_elsewhere_is_waited_out(store, caplog, left, monkeypatch):
    store.write(LOCK_KEY, left.encode())
    monkeypatch.setattr(lease, "EXPIRY_S", 0.5)
    with Lease(store).held():
        store.write("resumed", b"")
    assert "to see if it is alive" in caplog.text


def test_a_restarted_container_does_not_take_its_last_life_for_itself():
    """Both lives have the same process ids, and the kernel may reuse the namespace's number."""
    as_root = ["--map-root-user"] if os.geteuid() else []
    container = ["unshare", "--pid", "--fork", "--mount-proc", *as_root]
    probe = subprocess.run([*container, "true"], capture_output=True, check=False)
    need(probe.returncode == 0, "this system allows no private process ids")
    program = f"from {lease.__name__} import _this_machine; print(_this_machine())"
    lives = [subprocess.check_output([*container, sys.executable, "-c", program]) for _ in range(2)]
    first, second = (re.sub(rb"pid:\[\d+\]", b"", life) for life in lives)
    assert first != second


def test_a_run_that_lost_its_lease_writes_nothing(store, minio, monkeypatch):
    rival = Claim(token="rival", machine="another").model_dump_json().encode()
    monkeypatch.setattr(lease, "EXPIRY_S", 0.5)
    with Lease(store).held():
        open_store(store.location).write(LOCK_KEY, rival)
        time.sleep(0.5)  # No rival may take a lease that is younger than this.
        with pytest.raises(TournamentError, match="taken over"):
            store.write("results.json", b"stale")
    assert store.sizes() == {}
    assert store.read(LOCK_KEY) == rival


def test_a_renewal_whose_answer_was_lost_keeps_the_lease(store, monkeypatch):
    monkeypatch.setattr(lease, "EXPIRY_S", 0.5)
    with Lease(store).held():
        claim = Claim.model_validate_json(store.read(LOCK_KEY))
        store.write(LOCK_KEY, claim.model_copy(update={"renewal": -1}).model_dump_json().encode())
        time.sleep(0.5)
        store.write("results.json", b"")
    assert store.sizes() == {"results.json": 0}


def test_of_simultaneous_starts_one_wins(store):
    def start(context):
        try:
            context.__enter__()
        except InputError:
            return None
        return context

    with ThreadPoolExecutor(6) as pool:
        contexts = [Lease(open_store(store.location)).held() for _ in range(6)]
        (winner,) = filter(None, pool.map(start, contexts))
    winner.__exit__(None, None, None)
