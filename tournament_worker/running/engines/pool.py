"""Worker processes that race batches of heats, and are replaced when they die."""

import contextlib
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Hashable, Iterator, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import wait

from tournament_worker.base.errors import DiskFullError, SimulatorError, TournamentError
from tournament_worker.base.processes import ONE_THREAD, huge_pages, start_child, stop_children
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import PastHeat
from tournament_worker.race.sharing.answers import answers_file
from tournament_worker.running.engines.backlog import Backlog
from tournament_worker.running.engines.messages import Done, Failed, Idle, Job, Room, TimedOut
from tournament_worker.running.engines.protocol import MOST_ATTEMPTS

_TICK_S = 0.05
_SILENCE_S = 1800.0
"""How long a worker may be silent, on top of its entrants' timeouts. Filming is silent too."""


class _Worker:
    def __init__(self, number: int, answers: int | None) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            module = "tournament_worker.running.engines.worker"
            files = [theirs.fileno()] if answers is None else [theirs.fileno(), answers]
            self.process = start_child(
                [sys.executable, "-P", "-m", module, f"worker-{number}", *map(str, files)],
                pass_fds=files,
                stdin=subprocess.DEVNULL,
                env=os.environ | ONE_THREAD | huge_pages(),
            )
        self.idle = self.alone = False
        self.heard = time.monotonic()
        self.racing: dict[str, HeatOrder] = {}
        self.batch_key: Hashable | None = None

    @property
    def stalled(self) -> bool:
        overdue_s = time.monotonic() - self.heard - _SILENCE_S
        waits_s = (o.race.decision_timeout_s * len(o.entrants) for o in self.racing.values())
        return not self.idle and overdue_s > 0 and overdue_s > sum(waits_s)

    def give(self, orders: list[HeatOrder], message: object) -> None:
        self.heard = time.monotonic()
        self.racing |= {order.id: order for order in orders}
        with contextlib.suppress(ConnectionError):  # Its death shows when we next read from it.
            self.connection.send(message)


class Pool:
    def __init__(self, size: int, out: str | None, short_cuts: bool = True) -> None:
        """Without `short_cuts`, every step of every heat is drawn and decided."""
        self._size, self._out = size, out
        self._answers = answers_file(size) if short_cuts else None
        self._workers: list[_Worker] = []
        self._numbers = itertools.count()
        self._failed_starts = 0

    def race(
        self, orders: Sequence[HeatOrder], past: Sequence[PastHeat] = ()
    ) -> Iterator[list[Done]]:
        """Yields the heats that have finished since last time, which may be none."""
        backlog = Backlog(orders, self._size, past)
        while backlog or backlog.timed_out or self._busy:
            while len(self._workers) < min(self._size, backlog.breadth):
                self._workers.append(_Worker(next(self._numbers), self._answers))
            for worker in self._workers:
                if worker.idle:
                    self._assign_work(worker, backlog)
            ready = wait([worker.connection for worker in self._workers], _TICK_S)
            heard = [worker for worker in self._workers if worker.connection in ready]
            for worker in self._workers:
                if worker not in heard and worker.stalled:
                    worker.process.kill()
            yield [done for worker in heard if (done := self._receive(worker, backlog))]

    def close(self) -> None:
        for worker in self._workers:
            worker.connection.close()
        deadline = time.monotonic() + 2
        for worker in self._workers:
            if not worker.racing:  # It ends by itself, and may have a profile to write.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    worker.process.wait(deadline - time.monotonic())
        stop_children(worker.process for worker in self._workers)
        self._workers = []
        if self._answers is not None:
            os.close(self._answers)
            self._answers = None

    @property
    def _busy(self) -> bool:
        return any(worker.racing for worker in self._workers)

    def _assign_work(self, worker: _Worker, backlog: Backlog) -> None:
        alone = not backlog
        if backlog:
            orders, worker.batch_key = backlog.batch()
        elif backlog.timed_out and not self._busy:
            orders, worker.batch_key = backlog.alone(), None
        else:
            return
        worker.idle, worker.alone = False, alone
        worker.give(orders, Job(orders, self._out, alone, backlog.past(orders), backlog.isolates))

    def _receive(self, worker: _Worker, backlog: Backlog) -> Done | None:
        try:
            message = worker.connection.recv()
        except (EOFError, OSError):
            self._on_death(worker, backlog)
            return None
        worker.heard = time.monotonic()
        match message:
            case Idle():
                worker.idle, self._failed_starts = True, 0
            case Room(arenas):
                orders = backlog.more(worker.batch_key, arenas, worker.racing.values())
                worker.give(orders, orders)
            case TimedOut(heat):
                backlog.timed_out.append(worker.racing.pop(heat))
            case Done(record):
                del worker.racing[record.order.id]
                backlog.finished(record)
                return message
            case Failed(SimulatorError() as error):
                backlog.failed(worker.racing.values(), str(error))
                worker.racing = {}
            case Failed(DiskFullError()) if not worker.alone:
                backlog.timed_out.extend(worker.racing.values())
                worker.racing = {}
            case Failed(error):
                raise error
        return None

    def _on_death(self, worker: _Worker, backlog: Backlog) -> None:
        self._workers.remove(worker)
        worker.connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):  # To learn its own exit status.
            worker.process.wait(2)
        stop_children([worker.process])
        cause = f"a worker ended with status {worker.process.returncode}"
        if worker.racing:
            backlog.failed(worker.racing.values(), cause)
        elif not worker.idle:
            self._failed_starts += 1
            if self._failed_starts == MOST_ATTEMPTS:
                raise TournamentError(f"workers cannot start: {cause}")
