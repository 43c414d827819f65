"""The program that hosts graphs: `python -m ...host_process SOCKET_FD RUNTIME DEVICE`.

It imports the runtime once, and forks a *runner* for each socket that its parent sends. So a runner
that has crashed is replaced in milliseconds. The host itself never touches a graph.
"""

import contextlib
import importlib
import math
import os
import resource
import signal
import socket
import struct
import sys
from multiprocessing.connection import Connection
from typing import Any

from tournament_worker.base.die_with_parent import die_with_parent
from tournament_worker.base.errors import TournamentError
from tournament_worker.policies.network.runtimes import GraphError, Runtime

MEMORY_LIMIT_BYTES = 6 * 2**30
ENDING = struct.Struct("qq")
"""Of a runner: its exit status, and the most memory that it held, in bytes."""
_MOST_OUTPUT_BYTES = 2**28


def main(parent: socket.socket, runtime: str, device: str) -> None:
    if runtime == "litert":
        importlib.import_module("tournament_worker.policies.network.litert")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if device == "cpu":  # CUDA reserves far more addresses than it uses.
        with contextlib.suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    host = os.getpid()
    while descriptors := socket.recv_fds(parent, 1, 1)[1]:
        if not (runner := os.fork()):
            die_with_parent(host)
            parent.close()
            _serve(Connection(descriptors[0]))
        os.close(descriptors[0])
        parent.recv(1)  # It is no longer wanted, or has died.
        os.kill(runner, signal.SIGKILL)
        _, status, usage = os.wait4(runner, 0)
        parent.sendall(ENDING.pack(os.waitstatus_to_exitcode(status), usage.ru_maxrss * 1024))


def _serve(parent: Connection) -> None:
    """Answer each request, until the process is ended."""
    graphs: dict[int, Runtime] = {}
    parent.send(None)
    while True:
        unwanted, number, verb, arguments = parent.recv()
        for old in unwanted:
            graphs.pop(old, None)
        answer: Any = None
        try:
            if verb == "load":
                graphs[number] = Runtime(*arguments)
            else:
                answer = _limited(graphs[number].run(arguments[0], math.inf))
        except GraphError as error:
            answer = GraphError(
                ascii(" ".join(str(error).split()))[1:-1] or "it runs out of memory"
            )
        except TournamentError as error:
            answer = error
        del arguments
        parent.send(answer)


def _limited(outputs: list[Any]) -> list[Any]:
    if sum(getattr(output, "nbytes", 0) for output in outputs) > _MOST_OUTPUT_BYTES:
        raise GraphError(f"its outputs take over {_MOST_OUTPUT_BYTES // 2**20} MiB")
    return outputs


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), *sys.argv[2:])
