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
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.sharing.answers import AnswerTable
from tournament_worker.race.sharing.drivers import Known
from tournament_worker.running.engines.job import race_job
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


def serve(parent: Connection, known: Known | None) -> None:
    with contextlib.closing(HeatRunner(known)) as runner:
        while True:
            parent.send(Idle())
            job: Job = parent.recv()
            try:
                _race(runner, job, parent)
            except SimulatorError as error:
                runner.close()
                parent.send(Failed(error))
            except TournamentError as error:
                parent.send(Failed(error))


def _race(runner: HeatRunner, job: Job, parent: Connection) -> None:
    def more(arenas: int) -> list[HeatOrder]:
        parent.send(Room(arenas))
        return list(parent.recv())

    spoke = time.monotonic()

    def on_step() -> None:
        nonlocal spoke
        if time.monotonic() - spoke > _ALIVE_EVERY_S:
            spoke = time.monotonic()
            parent.send(Alive())

    for heat in race_job(runner, job, more, on_step):
        if isinstance(heat, TimedOut):
            parent.send(heat)
        elif job.out is None:
            parent.send(Done(heat.record, trials=heat.trials, repeated=heat.repeated))
        else:
            upload = Outbox(job.out).new_upload()
            record = pack_heat(upload, heat.record, heat.trials)
            parent.send(Done(record, upload, repeated=heat.repeated))


if __name__ == "__main__":
    exit_quickly()
    name, (pipe, *answers) = sys.argv[1], map(int, sys.argv[2:])
    with profiled(name), contextlib.suppress(EOFError, ConnectionError):
        serve(Connection(pipe), Known(AnswerTable(*answers)) if answers else None)
