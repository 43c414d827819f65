"""S3: whether the endpoint answers, and whether a tournament could write to a prefix."""

import os
import secrets

from tournament_worker.cli.diagnosis.finding import Finding
from tournament_worker.storage.locations import join, open_store
from tournament_worker.storage.lock import exclusive
from tournament_worker.storage.s3_settings import kms_key

_ENDPOINTS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "S3_ENDPOINT_URL")


def check_s3(prefix: str | None) -> Finding:
    """Nothing is contacted unless the user has named a prefix or an endpoint."""
    if not (prefix or any(os.environ.get(name) for name in _ENDPOINTS)):
        remedy = "To check S3, add --s3 s3://BUCKET/PREFIX. For MinIO, set AWS_ENDPOINT_URL too."
        return Finding("absent", "no endpoint is set, and nothing was contacted", remedy)
    from tournament_worker.storage.s3_connection import connect

    connection = connect()
    if prefix is None:
        connection.call(lambda: connection.client.list_buckets(), "S3", known_good=False)
        endpoint = connection.client.meta.endpoint_url
        return Finding("ok", f"{endpoint} accepts the credentials; --s3 PREFIX also tries writing")
    # A lease takes a write, a listing and a delete. Under a name of its own, it disturbs no run.
    store = open_store(join(prefix, f".doctor-{secrets.token_hex(4)}"))
    with exclusive(store):
        store.sizes()
    encrypted = f", with the KMS key {key}" if (key := kms_key()) else ""
    endpoint = connection.client.meta.endpoint_url
    return Finding("ok", f"wrote, listed and deleted under {prefix} at {endpoint}{encrypted}")
