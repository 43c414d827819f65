"""A worker process of the local engine. It asks its parent for heats, and reports each result."""

import contextlib
import sys
import time
from multiprocessing.connection import Connection

from tournament_worker.base.errors import SimulatorError, TournamentError
from tournament_worker.base.processes import exit_quickly
from tournament_worker.base.profiling import profiled
from tournament_worker.outputs.heat_files import pack_heat
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.paddock import Paddock
from tournament_worker.running.engines.messages import (
    Alive,
    Done,
    Failed,
    Idle,
    Job,
    Room,
    TimedOut,
)

_ALIVE_EVERY_S = 5.0


def serve(parent: Connection) -> None:
    with contextlib.closing(Paddock()) as paddock:
        while True:
            parent.send(Idle())
            job: Job = parent.recv()
            try:
                _race(paddock, job, parent)
            except SimulatorError as error:
                paddock.close()
                parent.send(Failed(error))
            except TournamentError as error:
                parent.send(Failed(error))


def _race(paddock: Paddock, job: Job, parent: Connection) -> None:
    def more(lanes: int) -> list[HeatOrder]:
        parent.send(Room(lanes))
        return list(parent.recv())

    spoke = time.monotonic()

    def on_step() -> None:
        nonlocal spoke
        if time.monotonic() - spoke > _ALIVE_EVERY_S:
            spoke = time.monotonic()
            parent.send(Alive())

    for heat in paddock.race(job.orders, more, on_step):
        if heat.timed_out and not job.alone:
            parent.send(TimedOut(heat.record.order.id))
        elif job.out is None:
            parent.send(Done(heat.record, trials=heat.trials))
        else:
            parcel = Outbox(job.out).new_parcel()
            parent.send(Done(pack_heat(parcel, heat.record, heat.trials), parcel))


if __name__ == "__main__":
    exit_quickly()
    with profiled(sys.argv[2]), contextlib.suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
