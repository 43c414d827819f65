"""Threads that work through tasks, and leave a core to the race."""

import math
import queue
import threading
import time
from collections.abc import Callable

from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import available_cores

_MOST_THREADS = 4
"""Most of filming is outside Python's lock, but not enough for more."""
_LOOK_AGAIN_S = 0.05


class Crew:
    """With a thread on every core, each message of a race would wait for the end of a time slice.

    So the last thread takes a task only while `all_hands` is set.
    """

    def __init__(self) -> None:
        self.tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.all_hands, always = threading.Event(), threading.Event()
        always.set()
        self.failure = TournamentError("the recorder's encoder has ended")
        cores = available_cores()
        calls = [always] * max(cores - 1, 1) + [self.all_hands] * (cores > 1)
        self._threads = [
            threading.Thread(target=self._work, args=(index, call), name="encoder", daemon=True)
            for index, call in enumerate(calls[:_MOST_THREADS])
        ]
        self._working_since = [math.inf] * len(self._threads)
        for thread in self._threads:
            thread.start()

    @property
    def is_whole(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def busy_s(self) -> float:
        """How long the oldest task has been under way."""
        return max(time.monotonic() - min(self._working_since), 0.0)

    def _work(self, index: int, call: threading.Event) -> None:
        while call.wait():
            try:
                task = self.tasks.get(timeout=_LOOK_AGAIN_S)
            except queue.Empty:
                continue
            self._working_since[index] = time.monotonic()
            try:
                task()
            except TournamentError as error:
                self.failure = error
                return
            self._working_since[index] = math.inf
