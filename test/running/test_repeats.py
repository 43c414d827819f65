"""The share of a run's decisions that `check` expects to be computed."""

import itertools
import random

import pytest
from support.racing import order_of, pace_car, race

from tournament_worker.race.sharing.drivers import Known
from tournament_worker.running.repeats import computed_share, share_of


@pytest.mark.parametrize(("contact", "expected"), [("none", 1 / 7), ("ruled", 1)])
def test_a_few_heats_foretell_the_share_of_a_round_robin(contact, expected):
    pairs = itertools.permutations([pace_car(1 + n / 10) for n in range(8)], 2)
    orders = [
        order_of(*pair, contact=contact, time_limit_s=0.5).model_copy(update={"id": str(number)})
        for number, pair in enumerate(pairs)
    ]
    random.Random(0).shuffle(orders)
    known = Known()
    assert computed_share(orders, lambda some: race(*some, known=known)) == pytest.approx(expected)
    assert share_of(race(*orders, known=Known())) == pytest.approx(expected)
