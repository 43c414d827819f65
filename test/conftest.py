"""Keeps the suite on loopback and away from the user's credentials, and offers common fixtures."""

import compileall
import logging
import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings
from support.needs import ROOT, SHARED, need

pytest.register_assert_rewrite("support.ordeal")
pytest_plugins = ["support.browser", "support.report"]

SETTINGS = ("AWS_", "S3_", "MODEL_S3_", "APP_REGION", "DR_", "TOURNAMENT_TRACK_DIR")

for name in list(os.environ):
    if name.startswith(SETTINGS) or name.lower() in ("http_proxy", "https_proxy", "ros_domain_id"):
        del os.environ[name]
os.environ.update(
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    GZ_IP="127.0.0.1",
    MINIO_UPDATE="off",
    ORT_DISABLE_TELEMETRY="1",
    RAY_USAGE_STATS_ENABLED="0",
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.option.loadscopereorder = False  # It would start with the files of the most tests.
    if not hasattr(config, "workerinput"):
        # Under PYTHONDONTWRITEBYTECODE, each child process would compile every edited file anew.
        compileall.compile_dir(ROOT / "tournament_worker", quiet=2)


def pytest_collection_modifyitems(config, items):
    """In parallel, start with the files that are mostly slow, so that no core idles at the end."""
    if hasattr(config, "workerinput"):
        every = Counter(item.path for item in items)
        slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
        items.sort(key=lambda item: -slow[item.path] / every[item.path])


@pytest.fixture(scope="module", autouse=True)
def _restore_logging():
    """A command's `main` prints the package's log from then on. The next file must not see that."""
    logger = logging.getLogger("tournament_worker")
    level, handlers = logger.level, list(logger.handlers)
    yield
    logger.setLevel(level)
    logger.handlers = handlers


@pytest.fixture(scope="session")
def shared():
    """The folder of real DeepRacer files beside the checkout."""
    need(SHARED.is_dir(), f"{SHARED} is absent")
    return SHARED


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    from support.minio import Minio

    server = Minio(tmp_path_factory.mktemp("minio"))
    yield server
    server.stop()


@pytest.fixture
def minio(minio_server, monkeypatch):
    """A running `support.minio.Minio`, with this process and its children pointed at it."""
    minio_server.start()
    for variable, value in minio_server.environment.items():
        monkeypatch.setenv(variable, value)
    return minio_server
