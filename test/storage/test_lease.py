"""One run at a time on S3, whatever the server makes of conditional writes and versions."""

import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.amazon import DENIED, error
from support.needs import need
from support.runs import wait_for

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage import claims, lease
from tournament_worker.storage.claims import Claim
from tournament_worker.storage.lease import Lease
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.protocol import LOCK_KEY

pytestmark = pytest.mark.slow

RIVAL = Claim(token="rival", machine="another", expiry_s=30).model_dump_json().encode()


@pytest.fixture(autouse=True)
def quick_renewals(monkeypatch):
    monkeypatch.setattr(lease, "RENEWALS_PER_EXPIRY", 300)
    monkeypatch.setattr(lease, "RELEASE_S", 60)


def suspend(monkeypatch):
    """The holder's clock jumps past its lease."""
    now = lease._now
    monkeypatch.setattr(lease, "_now", lambda: now() + lease.EXPIRY_S)


def test_a_live_run_elsewhere_keeps_its_lease(store, monkeypatch):
    with Lease(store).held():
        monkeypatch.setattr(claims, "_this_machine", lambda: "another")
        rival = Lease(open_store(store.location))
        with pytest.raises(InputError, match="in use by another run"), rival.held():
            pass
        store.write("still ours", b"")
    assert store.list_once("") == {"still ours": 0}


@pytest.mark.parametrize("left", [RIVAL.replace(b"30.0", b"0.5"), b"damaged"])
def test_a_crash_elsewhere_is_waited_out(store, caplog, left, monkeypatch):
    store.write(LOCK_KEY, left)
    monkeypatch.setattr(lease, "EXPIRY_S", 0.5)
    monkeypatch.setattr(lease, "RENEWALS_PER_EXPIRY", 2)
    with Lease(store).held():
        store.write("resumed", b"")
    assert "to see if it is alive" in caplog.text
    assert store.list_once("") == {"resumed": 0}


def test_a_restarted_container_does_not_take_its_last_life_for_itself():
    """Both lives have the same process ids, and the kernel may reuse the namespace's number."""
    as_root = ["--map-root-user"] if os.geteuid() else []
    container = ["unshare", "--pid", "--fork", "--mount-proc", *as_root]
    probe = subprocess.run([*container, "true"], capture_output=True, check=False)
    need(probe.returncode == 0, "this system allows no private process ids")
    program = f"from {claims.__name__} import _this_machine; print(_this_machine())"
    lives = [subprocess.check_output([*container, sys.executable, "-c", program]) for _ in range(2)]
    first, second = (re.sub(rb"pid:\[\d+\]", b"", life) for life in lives)
    assert first != second


@pytest.mark.parametrize("rival", ["has come and gone", "is taking over"])
def test_a_run_that_lost_its_lease_writes_nothing(store, monkeypatch, rival):
    monkeypatch.setattr(lease, "RENEWALS_PER_EXPIRY", 0.01)
    other, left = open_store(store.location), {}
    with Lease(store).held():
        if rival == "is taking over":
            other.write(f"{LOCK_KEY}.rival", RIVAL)
            left = {f"{LOCK_KEY}.rival": len(RIVAL)}
        else:
            other.delete(*other.list_once(LOCK_KEY))
        suspend(monkeypatch)
        with pytest.raises(TournamentError, match="taken over"):
            store.write("results.json", b"stale")
    assert store.list_once("") == left


def test_a_lapsed_lease_that_nobody_took_is_kept(store, monkeypatch):
    with Lease(store).held():
        (own,) = store.list_once(LOCK_KEY)
        store.write(own, store.read(own) + b" ")  # Like a renewal whose answer was lost.
        suspend(monkeypatch)
        store.write("results.json", b"")
    assert store.list_once("") == {"results.json": 0}


@pytest.mark.parametrize("together", [True, False])
def test_of_simultaneous_starts_one_wins_without_conditional_writes(store, amazon, together):
    """`together`, each has found the output free before any of their claims arrives."""
    all_have_looked, claimed = threading.Barrier(6 if together else 1), set()

    def rule(request):
        if "If-Match" in request.headers or "If-None-Match" in request.headers:
            return error(501, "NotImplemented", "A header implies what is not implemented")
        if request.method == "PUT" and request.key not in claimed:
            claimed.add(request.key)
            all_have_looked.wait(60)
        return None

    def start(context):
        try:
            context.__enter__()
        except InputError as refusal:
            return None if "in use" in str(refusal) else pytest.fail(str(refusal))
        return context

    amazon.rule = rule
    with ThreadPoolExecutor(6) as pool:
        contexts = [Lease(open_store(store.location)).held() for _ in range(6)]
        (winner,) = filter(None, pool.map(start, contexts))
    assert len(store.list_once("")) == 1
    winner.__exit__(None, None, None)
    assert store.list_once("") == {}


def versions(minio, store):
    listed = minio.client.list_object_versions(Bucket=store.bucket)
    return len(listed.get("Versions", [])) + len(listed.get("DeleteMarkers", []))


@pytest.mark.parametrize("status", ["Enabled", "Suspended"])
def test_renewals_leave_no_versions(store, amazon, minio, status):
    versioning = {"Bucket": store.bucket, "VersioningConfiguration": {"Status": status}}
    minio.client.put_bucket_versioning(**versioning)
    with Lease(store).held():
        wait_for(lambda: len(amazon.puts) > 5, "renewals")
        assert 1 <= versions(minio, store) <= 2
    assert versions(minio, store) <= 1
    assert store.list_once("") == {}


def test_where_versions_cannot_be_deleted_the_lease_is_long(store, amazon, minio, caplog):
    versioning = {"Bucket": store.bucket, "VersioningConfiguration": {"Status": "Enabled"}}
    minio.client.put_bucket_versioning(**versioning)
    amazon.rule = lambda request: "versionId" in request.query and DENIED
    holder = Lease(store)
    with holder.held():
        wait_for(lambda: holder._term_s == 600, "a long lease")
        (own,) = store.list_once(LOCK_KEY)
        assert Claim.model_validate_json(store.read(own)).expiry_s == 600
        store.write("still ours", b"")
    assert caplog.text.count("s3:DeleteObjectVersion") == 1
    assert store.list_once("") == {"still ours": 0}
