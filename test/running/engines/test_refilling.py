"""Which heats may follow one another in a batch."""

import pytest
from support.racing import order_of, pace_car

from tournament_worker.running.engines.backlog import Backlog


@pytest.mark.parametrize(("simulator", "kinds"), [("builtin", [2]), ("gazebo", [1, 1])])
def test_gazebo_is_never_refilled_with_a_heat_that_needs_other_sensors(simulator, kinds):
    blind = pace_car()
    seeing = blind.model_copy(update={"sensors": ("camera",)})
    orders = [
        order_of(entrant, seed=seed).model_copy(update={"simulator": simulator})
        for seed, entrant in enumerate([blind, seeing, blind, seeing])
    ]
    backlog, dealt = Backlog(orders, workers=1), []
    while backlog:
        first, key = backlog.batch()
        dealt.append(first + backlog.more(key, len(orders)))
    assert [len({order.entrants[0].sensors for order in batch}) for batch in dealt] == kinds
