"""S3's failures, against a real MinIO."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.minio import free_port

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage import lease, s3_connection
from tournament_worker.storage.lease import Lease
from tournament_worker.storage.locations import open_store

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
