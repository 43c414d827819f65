"""The recorder's threads."""

import os
import threading

import pytest

from tournament_worker.base.errors import TournamentError
from tournament_worker.nodes.crew import Crew


@pytest.fixture
def crew(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1})
    return Crew()


def test_the_last_core_is_left_to_the_race_until_that_waits(crew):
    first, second, done = (threading.Event() for _ in range(3))
    crew.tasks.put(lambda: (first.set(), done.wait(60)))
    crew.tasks.put(second.set)
    assert first.wait(60)
    assert not second.wait(0.2)
    assert crew.busy_s() >= 0.2
    crew.all_hands.set()
    assert second.wait(60)
    done.set()


def test_a_task_that_fails_gives_its_reason(crew):
    threads = []

    def fail():
        threads.append(threading.current_thread())
        begun.set()
        raise TournamentError("the disk is full")

    begun = threading.Event()
    crew.tasks.put(fail)
    assert begun.wait(60)
    threads[0].join(60)
    assert (crew.is_whole, str(crew.failure)) == (False, "the disk is full")
