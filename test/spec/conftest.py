import pytest

from tournament_worker.storage import typed_paths


@pytest.fixture(autouse=True)
def _no_bucket_has_backslashes(monkeypatch):
    """A damaged file may put one into an S3 URI, and the reader would then look it up."""
    for name in ("find_sizes", "find_file"):
        monkeypatch.setattr(typed_paths, name, lambda *_: None)
