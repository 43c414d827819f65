import signal

import pytest

from tournament_worker.nodes.interruption import Interruption


@pytest.fixture
def interruption():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    (own := Interruption()).install()
    yield own
    for number, handler in before.items():
        signal.signal(number, handler)


def test_only_the_first_signal_interrupts(interruption):
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGTERM)
    signal.raise_signal(signal.SIGINT)
    with interruption.held():
        signal.raise_signal(signal.SIGTERM)


def test_a_held_signal_waits_for_the_end(interruption):
    done = []

    def work():
        with interruption.held():
            signal.raise_signal(signal.SIGINT)
            done.append(True)

    with pytest.raises(KeyboardInterrupt):
        work()
    assert done
