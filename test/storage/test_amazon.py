"""What Amazon S3 does and MinIO does not, by the replies in Amazon's documentation."""

import datetime
import json
import os
import re
import shutil
import time

import pytest
from botocore.utils import ContainerMetadataFetcher
from support.amazon import DENIED, Gateway, error
from support.entrants import follower, resolve_all
from support.minio import KMS_KEY
from support.needs import ROOT

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.outputs.deepracer_job import _write
from tournament_worker.policies.sources.globs import is_glob
from tournament_worker.policies.sources.opening import open_model
from tournament_worker.spec.job import Job, use_s3_settings
from tournament_worker.storage import s3_connection
from tournament_worker.storage.locations import find_file, open_store, read_file
from tournament_worker.storage.lock import exclusive
from tournament_worker.track.maps.companions import find_centre_line


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in ("S3_KMS_CMK_ARN", "APP_REGION"):
        monkeypatch.setenv(name, "")


@pytest.mark.parametrize("source", ["S3_KMS_CMK_ARN", "S3_KMS_CMK_ARN_ENV", "the job"])
def test_every_upload_has_the_key_and_the_acl(store, amazon, minio, monkeypatch, tmp_path, source):
    if source != "the job":
        monkeypatch.setenv(source, KMS_KEY)
    use_s3_settings(Job(kms_key=KMS_KEY if source == "the job" else "alias/overruled"))
    (tmp_path / "video").write_bytes(b"frames")
    with exclusive(store):
        store.write("results.json", b"{}")
        store.take("video", tmp_path / "video")
    names = ("x-amz-server-side-encryption", "x-amz-server-side-encryption-aws-kms-key-id")
    assert len(amazon.puts) >= 3
    assert {tuple(map(put.headers.get, (*names, "x-amz-acl"))) for put in amazon.puts} == {
        ("aws:kms", KMS_KEY, "bucket-owner-full-control")
    }
    assert minio.keys_used(store.bucket) == {KMS_KEY}
    assert store.read("video") == b"frames"


def test_without_a_key_an_upload_takes_no_further_right(store, amazon):
    store.write("results.json", b"{}")
    assert not re.search("x-amz-(acl|server-side)", str(amazon.puts[0].headers), re.IGNORECASE)


@pytest.mark.parametrize(
    ("status", "code", "said", "remedy"),
    [
        (403, "RequestTimeTooSkewed", "The difference is too large", "clock"),
        (403, "InvalidObjectState", "Not valid for the object's storage class", "Restore"),
        (403, "AllAccessDisabled", "All access to this object has been disabled", ""),
        (403, "AccessDenied", "Not authorized to perform: kms:Decrypt", "your rights"),
        (403, "InvalidAccessKeyId", "It does not exist in our records", "AWS_ACCESS_KEY_ID"),
        (400, "ExpiredToken", "The provided token has expired", "Renew"),
    ],
)
def test_a_refusal_keeps_its_reason(store, amazon, status, code, said, remedy):
    amazon.rule = lambda request: error(status, code, said)
    with pytest.raises(InputError, match=f"{code}: {said}.*{remedy}") as raised:
        find_file(f"{store.location}/model_metadata.json", 10)
    assert ("AWS_ACCESS_KEY_ID" in str(raised.value)) == (code == "InvalidAccessKeyId")


@pytest.mark.parametrize(
    "reply",
    [
        error(501, "NotImplemented", "Server side encryption specified but KMS is not configured"),
        error(400, "KMS.NotFoundException", "Invalid keyId"),
        error(403, "AccessDenied", "Not authorized to perform: kms:GenerateDataKey"),
    ],
)
def test_a_key_that_cannot_be_used_is_not_dropped(store, amazon, monkeypatch, reply):
    monkeypatch.setenv("S3_KMS_CMK_ARN", KMS_KEY)
    amazon.rule = lambda request: "x-amz-server-side-encryption" in request.headers and reply
    with pytest.raises(InputError, match=f"S3_KMS_CMK_ARN is {KMS_KEY}"):
        store.write("results.json", b"")
    assert store.sizes() == {}


@pytest.mark.parametrize(
    "reply",
    [
        error(409, "OperationAborted", "A conflicting conditional operation is in progress"),
        error(400, "ThrottlingException", "Rate exceeded"),
        error(400, "KMS.ThrottlingException", "You have exceeded the rate at which you may call"),
        error(400, "RequestTimeout", "Your socket connection was not read from or written to"),
        error(503, "SlowDown", "Please reduce your request rate"),
    ],
)
def test_what_may_pass_is_retried_and_is_no_bad_input(store, amazon, monkeypatch, reply):
    replies = [reply]
    amazon.rule = lambda request: replies and replies.pop()
    store.write("results.json", b"{}")
    assert (len(amazon.puts), store.read("results.json")) == (2, b"{}")
    amazon.rule = lambda request: reply
    monkeypatch.setenv("TOURNAMENT_S3_OUTAGE_S", "0")
    with pytest.raises(TournamentError, match="again when it is back") as raised:
        store.read("results.json")
    assert raised.value.exit_status == 1


@pytest.fixture
def role(minio, amazon, monkeypatch):
    """A container's credential service, whose credentials are always due for a refresh."""
    keys = {
        "AccessKeyId": os.environ["AWS_ACCESS_KEY_ID"],
        "SecretAccessKey": os.environ["AWS_SECRET_ACCESS_KEY"],
        "Token": "",
    }

    def answer(request):
        if service.silences:
            service.silences -= 1
            time.sleep(0.5)
            return error(500, "TooLate", "")
        expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=30)
        return 200, json.dumps(keys | {"Expiration": expiry.isoformat()}).encode()

    with Gateway(minio) as service:
        service.rule, service.silences = answer, 0
        service.handle_error = lambda *_: None  # Its client has hung up.
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", service.url)
        for name, value in {"TIMEOUT_SECONDS": 0.2, "RETRY_ATTEMPTS": 1, "SLEEP_TIME": 0}.items():
            monkeypatch.setattr(ContainerMetadataFetcher, name, value)
        yield service


@pytest.mark.slow
def test_credentials_that_come_late_are_waited_for(role, amazon, minio):
    role.silences = 2  # As a worker starts.
    store = open_store(minio.bucket(), known_good=True)
    store.write("first", b"")
    role.silences = 1  # At a refresh.
    store.write("second", b"")
    assert role.silences == 0
    replies = [error(400, "ExpiredToken", "The provided token has expired")]
    amazon.rule = lambda request: replies and replies.pop()
    assert store.sizes() == {"first": 0, "second": 0}


def test_credentials_that_never_come_are_no_bad_input(role, monkeypatch):
    role.silences = 99
    monkeypatch.setattr(s3_connection, "FIRST_CONTACT_S", 0)
    with pytest.raises(TournamentError, match="retrieving credentials") as raised:
        open_store("s3://bucket").sizes()
    assert raised.value.exit_status == 1


@pytest.mark.slow
def test_the_order_of_the_regions(minio, amazon, monkeypatch, tmp_path):
    def signed_for():
        open_store(bucket).sizes()
        return amazon.requests[-1].headers["Authorization"].split("/")[2]

    bucket = minio.bucket()
    (tmp_path / "config").write_text("[default]\nregion = eu-west-3\n")
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    monkeypatch.setenv("AWS_REGION", "")
    assert signed_for() == "us-east-1"
    use_s3_settings(Job(region="eu-west-1"))
    assert signed_for() == "eu-west-1"
    for name, value, region in [
        ("APP_REGION", "eu-west-2", "eu-west-2"),
        ("AWS_CONFIG_FILE", str(tmp_path / "config"), "eu-west-3"),
        ("AWS_DEFAULT_REGION", "us-west-1", "us-west-1"),
        ("AWS_REGION", "us-west-2", "us-west-2"),
    ]:
        monkeypatch.setenv(name, value)
        use_s3_settings(Job(region="eu-west-1"))
        assert signed_for() == region


def test_a_model_is_read_without_list_rights(store, amazon, tmp_path, caplog):
    archive = shutil.make_archive(tmp_path / "car", "zip", ROOT / "config/models/falcon")
    store.take("no suffix [2]", tmp_path / archive)
    store.write("car/agent/model.pb", b"\0")
    store.write("car/model_metadata.json", b"{}")
    amazon.deny_listing()

    files = open_model("car/agent/model.pb", store.location, (".pb",))
    assert files.beside("model.pb", "model_metadata.json") == "../model_metadata.json"
    assert files.beside("model.pb", "params.json") is None
    assert not is_glob("no suffix [2]", store.location)
    assert "model_metadata.json" in open_model("no suffix [2]", store.location, ()).names
    assert caplog.text.count("s3:ListBucket") == 1
    for wrong in ("car", "absent.pb"):
        with pytest.raises(InputError, match=r"AccessDenied.*s3:ListBucket"):
            open_model(wrong, store.location, (".pb",))


@pytest.mark.slow
def test_a_script_and_a_centre_line_are_found_without_list_rights(store, amazon):
    store.write("ada.py", follower().encode())
    store.write("Spa_centerline.csv", b"0,0")
    amazon.deny_listing()
    assert resolve_all(f"{store.location}/ada.py")[0].kind == "python"
    assert find_centre_line(f"{store.location}/Spa_map.yaml").endswith("/Spa_centerline.csv")
    assert find_centre_line(f"{store.location}/Monza_map.yaml") is None


def test_a_jobs_copy_is_written_without_list_rights(store, amazon):
    amazon.deny_listing()
    _write(f"{store.location}/metrics.json", b"{}")
    assert read_file(f"{store.location}/metrics.json", 10) == b"{}"


def test_an_output_that_may_not_be_listed_never_counts_as_empty(store, amazon):
    amazon.deny_listing()
    with pytest.raises(InputError, match="s3:ListBucket"):
        store.read("tournament.yaml")


def test_rights_to_list_a_prefix_tell_the_missing_from_the_forbidden(store, amazon):
    store.write("secret", b"")
    amazon.rule = lambda request: request.key == "out/secret" and DENIED
    amazon.missing = DENIED
    assert store.read("secre") is None
    with pytest.raises(InputError, match="AccessDenied"):
        find_file(f"{store.location}/secret", 10)
