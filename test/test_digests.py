"""A change that gives a tournament another result must raise `RULES_VERSION`."""

import json

import pytest
from support.gazebo import need_gazebo
from support.pinned import GROUNDS, PINS, machine, race_ground

pytestmark = pytest.mark.slow

ADVICE = "If the new result is intended, raise RULES_VERSION and pin it: see support/pinned.py"


@pytest.mark.parametrize(("simulator", "car"), GROUNDS)
def test_fresh_races_give_the_pinned_results(tmp_path, simulator, car):
    if simulator == "gazebo":
        need_gazebo()
    pins = json.loads(PINS.read_text())
    pinned, raced = pins[f"{simulator} {car}"], race_ground(tmp_path, simulator, car)
    assert raced.keys() == pinned.keys()
    for heat, result in raced.items():
        assert result["distances_m"] == pytest.approx(pinned[heat]["distances_m"], abs=0.01), ADVICE
    if machine() == pins["machine"]:  # Equal bits are promised only on the same kind of machine.
        assert raced == pinned, ADVICE
