"""An empty cache, so that these tests translate their models and never reuse an old result."""

import pytest


@pytest.fixture(scope="module", autouse=True)
def empty_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOURNAMENT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
