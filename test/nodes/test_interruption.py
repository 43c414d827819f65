import signal
import sys
import time

import pytest

from tournament_worker.nodes.interruption import Interruption


@pytest.fixture
def interruption(monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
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


def test_a_signal_in_a_destructor_is_neither_printed_nor_lost(interruption, capfd):
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def work():
        Garbage()
        for _ in range(6000):
            time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        work()
    assert capfd.readouterr().err == ""


def test_a_held_signal_waits_for_the_end(interruption):
    done = []

    def work():
        with interruption.held():
            signal.raise_signal(signal.SIGINT)
            done.append(True)

    with pytest.raises(KeyboardInterrupt):
        work()
    assert done
