"""A damaged vehicle file is refused, or its car can be driven."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.damage import damaged
from support.soundness import drives_soundly_or_is_refused, mistyped

from tournament_worker.vehicles.library import BUILT_IN


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("car", "track"), [("v5", "oval"), ("f1tenth", "walled_hall")])
@settings(max_examples=80)
@given(data=st.data())
def test_a_damaged_vehicle_is_refused_or_drives(car, track, data):
    clean = BUILT_IN[car].read_bytes()
    drives_soundly_or_is_refused(data.draw(mistyped(clean) | damaged(clean)), car=car, track=track)
