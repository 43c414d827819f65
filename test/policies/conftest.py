"""An empty cache, so that these tests translate their models and never reuse an old result."""

import pytest

from tournament_worker.base.cache import cache_folder


@pytest.fixture(scope="module", autouse=True)
def empty_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    (cache / "compiled").symlink_to(cache_folder("compiled"))  # Compiling takes most of a minute.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOURNAMENT_CACHE", str(cache))
        yield
