"""Starts the package's programs as forks of a process that has already imported what they need.

The command, its job, each worker and each node are still processes of their own, running their own
code. They are spared two seconds of imports each, which is most of what a short race costs.
As a program: `nursery.py FD`, which serves the requests that come on that socket.
"""

import atexit
import contextlib
import fcntl
import functools
import gc
import importlib
import json
import os
import re
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading

import psutil

from tournament_worker.base import processes
from tournament_worker.nodes.names import LAUNCHER_VARIABLE

_IMPORTS = "api outputs.heat_files race.heat_runner running.tournament_runner storage.lease"
"""Nothing that loads rclpy, which starts threads."""
_FORKED = re.compile(r"tournament_worker\.(bringup\.job|running\.engines\.worker|nodes\.\w+)")
_AT_FIRST = dict(os.environ)
_MESSAGE_BYTES = 2**18
_NURSERY_FD = 200


class Forked:
    """As much of `Popen` as the package uses. It is killed if whoever asked for it ends."""

    def __init__(self, nursery, words, environment, folder, files):
        """`files` maps each descriptor that the program shall have to one of ours."""
        self.args, self.returncode = words, None
        files = files | {_NURSERY_FD: nursery.fileno()}
        self._keeper, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        request = json.dumps([self.args, dict(environment), os.path.realpath(folder), list(files)])
        with theirs:
            socket.send_fds(nursery, [request.encode()], [theirs.fileno(), *files.values()])
        self.pid = int(self._keeper.recv(32))

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._keeper], [], [], timeout and max(timeout, 0))[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._keeper:
                self.returncode = int(self._keeper.recv(32))
        return self.returncode

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def suits_this_environment():
    """A fork cannot heed a change to the variables that Python reads as it starts."""
    changed = dict(os.environ.items() ^ _AT_FIRST.items())
    return sys.platform == "linux" and not any(name.startswith("PYTHON") for name in changed)


def run(arguments, folder):
    """The `tournament` command, like `subprocess.run` with its output captured as text."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        files = {0: 0, 1: stdout.fileno(), 2: stderr.fileno()}
        command = Forked(_start(), ["tournament_worker", *arguments], os.environ, folder, files)
        try:
            status = command.wait()
        finally:
            command.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, status, stdout.read(), stderr.read())


@functools.cache
def _start():
    """The socket on which this process's nursery takes requests."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env=_AT_FIRST | processes.ONE_THREAD,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
    atexit.register(server.wait)
    atexit.register(ours.shutdown, socket.SHUT_RDWR)
    return ours


def _serve(requests):
    """Returns only in a fork, with the words of the program that it is to become."""
    while True:
        request, files, *_ = socket.recv_fds(requests, _MESSAGE_BYTES, 16)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG if request else 0)[0]:
                pass
        if not request:
            os._exit(0)
        if not os.fork():
            requests.close()
            client = socket.socket(fileno=files[0])
            if pid := os.fork():
                _keep(pid, client, files[1:])
            client.close()
            return _become(files[1:], *json.loads(request))
        for file in files:
            os.close(file)


def _keep(pid, client, files):
    """Tell the client its program's id and then its status, and end."""

    def kill_once_the_client_has_gone():
        with contextlib.suppress(ConnectionError):
            client.recv(1)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)

    try:
        for file in files:
            os.close(file)
        os.setpgid(pid, pid)
        threading.Thread(target=kill_once_the_client_has_gone).start()
        with contextlib.suppress(ConnectionError):
            client.send(b"%d" % pid)
        client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def _become(files, words, environment, folder, numbers):
    os.setpgid(0, 0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.environ.pop(LAUNCHER_VARIABLE, None)  # A node would look for it among its ancestors.
    spares = [fcntl.fcntl(file, fcntl.F_DUPFD, _NURSERY_FD + 1) for file in files]
    for file in files:
        os.close(file)
    for spare, number in zip(spares, numbers, strict=True):
        os.dup2(spare, number)
        os.close(spare)
    return words


def _start_child(start_afresh, nursery, command, pass_fds=(), **options):
    """In a fork, this takes the place of `processes._start_tied`."""
    words = command[command.index("-m") + 1 :] if "-m" in command else [""]
    if not _FORKED.fullmatch(words[0]):
        return start_afresh(command, pass_fds, **options)
    stdout = options.get("stdout", 1)
    stderr = stdout if options.get("stderr") == subprocess.STDOUT else 2
    files = {0: 0, 1: stdout, 2: stderr} | {file: file for file in pass_fds}
    return Forked(nursery, words, options["env"], ".", files)


def main():
    for module in _IMPORTS.split():
        importlib.import_module(f"tournament_worker.{module}")
    importlib.import_module("numba").njit(lambda: 0)()  # It loads most of itself on first use.
    assert psutil.Process().num_threads() == 1, "a fork would lack the other threads"
    gc.freeze()
    sys.argv = _serve(socket.socket(fileno=int(sys.argv[1])))
    nursery = socket.socket(fileno=_NURSERY_FD)
    processes._start_tied = functools.partial(_start_child, processes._start_tied, nursery)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
