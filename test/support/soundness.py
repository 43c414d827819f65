"""For fuzzing the files that describe a race: wrong numbers, and a short drive on the result."""

import re

import numpy as np
from hypothesis import strategies as st

from support.racing import batch_of, order_of, pace_car, race
from tournament_worker.base.errors import InputError
from tournament_worker.vehicles.library import read_vehicle

_NUMBER = re.compile(rb"(?<![\w/.])-?\d[\d.]*")
_EXTREMES = b"0 -1 1 2 10 100 0.001 1e-9 1e-300 5e-324 1e8 -1e8 1e30 1e300 nan inf null".split()


@st.composite
def mistyped(draw, clean):
    """`clean` with one or two of its numbers replaced by extreme ones."""
    content = clean
    for _ in range(draw(st.integers(1, 2))):
        if spans := [found.span() for found in _NUMBER.finditer(content)]:
            start, end = draw(st.sampled_from(spans))
            content = content[:start] + draw(st.sampled_from(_EXTREMES)) + content[end:]
    return content


def drives_soundly_or_is_refused(vehicle_file=None, **keys):
    try:
        own = {"own_vehicle": read_vehicle(vehicle_file, "kart.yaml")} if vehicle_file else {}
        order = order_of(pace_car(), time_limit_s=0.5, **keys).model_copy(update=own)
    except InputError:
        return
    (heat,) = race(order)
    assert heat.record.cars[0].status != "forfeit"
    for name in ("x", "y", "yaw", "speed", "progress"):
        assert np.isfinite(heat.trials[0].cars[name]).all(), name
    batch, first = batch_of(order), np.array([0])
    for sensor in order.vehicle.sensors:
        assert np.isfinite(batch.observe(sensor, first, first)).all(), sensor
