"""What a test does when something it needs is absent."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared" / "data"


def need(present, reason):
    """Skip, or fail under `.ci/run`, where everything must run. `CI` is set by every service."""
    if not present:
        strict = os.environ.get("TOURNAMENT_TESTS_STRICT") == "1"
        (pytest.fail if strict else pytest.skip)(reason)
