"""`steps.npz` gives back every bit, however it is packed."""

import io

import numpy as np
import pytest
from support.needs import ROOT
from support.racing import entrant, order_of, pace_car, race

from tournament_worker.base.errors import InputError
from tournament_worker.outputs.steps_file import PACKING, dump_steps, parse_steps
from tournament_worker.race.steps import CAR_STEP, TrialSteps, pack, unpack

FIXTURES = ROOT / "test" / "fixtures"


def small(order):
    return order.model_copy(update={"simtrace": False})


@pytest.mark.parametrize(("rows", "cars", "bodies"), [(1, 1, 0), (2, 3, 1), (300, 2, 4)])
def test_any_bits_come_back(rows, cars, bodies):
    random = np.random.default_rng(rows)

    def noise(dtype, *shape):
        values = np.frombuffer(random.bytes(np.dtype(dtype).itemsize * int(np.prod(shape))), dtype)
        return values.reshape(shape)[np.sort(random.integers(rows, size=rows))]  # Some rows repeat.

    trials = [
        TrialSteps(noise(CAR_STEP, rows, cars), noise(float, rows, bodies, 3), noise(float, rows))
        for _ in range(2)
    ]
    trials[1].cars["distance_m"][:, 0] = np.resize([np.nan, 0.0, -0.0, np.inf, 1e308], rows)
    before = pack(trials)
    assert pack(parse_steps(dump_steps(small(order_of(pace_car())), trials))) == before
    assert pack(trials) == before


def test_a_race_is_packed_small_only_if_it_has_no_simtraces():
    (heat,) = race(order_of(pace_car(1.4), entrant("builtin:straight"), max_resets=None))
    plain, packed = (
        dump_steps(order, heat.trials) for order in (heat.record.order, small(heat.record.order))
    )
    assert np.array_equal(np.load(io.BytesIO(plain))["cars_0"], heat.trials[0].cars)
    assert pack(parse_steps(packed)) == pack(parse_steps(plain))
    assert len(packed) < len(plain) / 5


def test_what_packing_1_stored_still_opens():
    plain = (FIXTURES / "format_1/finished/heats/s1-m2-h1/steps.npz").read_bytes()
    assert pack(parse_steps((FIXTURES / "packing_1.npz").read_bytes())) == pack(unpack(plain))


def test_a_later_packing_is_refused():
    np.savez(buffer := io.BytesIO(), packing=PACKING + 1)
    with pytest.raises(InputError, match="Upgrade"):
        parse_steps(buffer.getvalue())
