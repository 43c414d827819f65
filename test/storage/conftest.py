import pytest
from support.amazon import Gateway

from tournament_worker.storage.locations import open_store


@pytest.fixture
def amazon(minio, monkeypatch):
    with Gateway(minio) as gateway:
        monkeypatch.setenv("AWS_ENDPOINT_URL", gateway.url)
        yield gateway


@pytest.fixture
def store(minio, amazon):
    """One that has had an answer, and so waits an outage out."""
    store = open_store(f"{minio.bucket()}/out")
    assert store.sizes() == {}
    return store
