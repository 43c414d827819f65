"""Which rows of a heat the subscriptions to its cars' videos select."""

from tournament_worker.nodes.recording import Recording, in_rows


def race(recording, heat, ticks, **calls):
    """One trial. `at_12=call` makes that call while the race stands at tick 12."""
    recording.begin_trial(heat)
    for tick in ticks:
        calls.get(f"at_{tick}", lambda: None)()
        (recording.end_trial if tick == ticks[-1] else recording.leave)(tick)


def test_a_subscription_lasts_through_the_trials_of_one_heat():
    recording = Recording()
    race(recording, "first", range(1, 6), at_1=lambda: recording.subscribe(0))
    race(recording, "first", range(6, 11))
    assert in_rows(recording.spans, 1, 10, 2) == {0: [(0, 10)]}
    race(recording, "second", range(11, 16))
    assert recording.spans == {}


def test_one_made_between_heats_is_for_the_next_even_if_the_car_was_being_recorded():
    recording = Recording()
    recording.subscribe(1)
    race(recording, "first", range(1, 6))
    recording.subscribe(1)
    race(recording, "second", range(6, 9))
    assert in_rows(recording.spans, 6, 3, 2) == {1: [(0, 3)]}
    assert in_rows(recording.spans, 6, 3, cars=1) == {}


def test_a_clip_runs_from_the_step_that_showed_at_the_start_to_just_before_that_at_the_stop():
    recording = Recording()
    on, off = (lambda: recording.subscribe(0)), (lambda: recording.unsubscribe(0))
    race(recording, "heat", range(10, 20), at_12=on, at_13=on, at_15=off, at_18=on)
    assert in_rows(recording.spans, 10, 10, 1) == {0: [(2, 5), (8, 10)]}
