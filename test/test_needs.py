"""A test that lacks something skips, unless our own switch says that everything must run."""

import re

import pytest
from support.needs import ROOT, need

SWITCH = "TOURNAMENT_TESTS_STRICT"


@pytest.mark.parametrize(
    ("variables", "outcome"),
    [
        ({}, pytest.skip),
        ({"CI": "true", "GITHUB_ACTIONS": "true"}, pytest.skip),
        ({SWITCH: "0"}, pytest.skip),
        ({SWITCH: "1"}, pytest.fail),
    ],
)
def test_only_our_own_switch_makes_a_lack_a_failure(monkeypatch, variables, outcome):
    monkeypatch.delenv(SWITCH, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
        need(False, "it is absent")
    assert raised.type is outcome.Exception


def test_our_ci_sets_the_switch():
    assert re.search(f"^export {SWITCH}=1$", (ROOT / ".ci/run").read_text(), re.MULTILINE)
