import signal
import subprocess
import sys
import threading
from subprocess import PIPE

import psutil
import pytest
from support.runs import is_alive, wait_for

from tournament_worker.base import die_with_parent, processes
from tournament_worker.base.errors import TournamentError
from tournament_worker.base.processes import huge_pages, start_child, stop_children, with_subreaper

PARENT = """
import sys, time
from tournament_worker.base.processes import start_child
print(start_child(["sleep", "600"]).pid, flush=True)
time.sleep(600)
"""

# A library's fork handler or destructor can wait for a thread that the copy does not have.
FORK_AWARE_PARENT = """
import os
from tournament_worker.base.processes import start_child
os.register_at_fork(after_in_child=lambda: os._exit(13))
raise SystemExit(start_child(["true"]).wait())
"""

# It adopts orphans, as a container's init does. Otherwise the kernel would often hide the fault,
# since it hangs up on a stopped process group that loses its last parent in the session.
SUPERVISOR = """
import ctypes, psutil, signal, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
with subprocess.Popen([sys.executable, "-c", sys.argv[1]], stdout=subprocess.PIPE) as parent:
    child = psutil.Process(int(parent.stdout.readline()))
    child.suspend()
    parent.kill()
try:
    assert child.wait(30) == -signal.SIGKILL
except psutil.TimeoutExpired:
    child.kill()
    raise
"""


def test_none_of_the_parents_code_runs_in_a_child():
    assert subprocess.run([sys.executable, "-c", FORK_AWARE_PARENT]).returncode == 0


def test_a_child_ends_when_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        wait_for(lambda: child.name() == "sleep", "the child's program")
        parent.kill()
    wait_for(lambda: not is_alive(child), "the child to end")


def test_a_child_of_a_parent_that_is_killed_at_once_ends_too():
    hasty = PARENT.replace("time.sleep(600)", "import os; os.kill(os.getpid(), 9)")
    # The child shares the pipe, so this returns only when both have ended.
    ended = subprocess.run([sys.executable, "-c", hasty], stdout=PIPE, timeout=60)
    assert ended.returncode == -signal.SIGKILL


def test_a_child_that_is_stopped_at_once_is_already_tied():
    """A stopped child can neither make its tie nor notice that it is alone."""
    ended = subprocess.run([sys.executable, "-c", SUPERVISOR, PARENT], timeout=120)
    assert ended.returncode == 0


def test_a_child_that_never_ties_itself_is_an_error(monkeypatch, tmp_path):
    (tmp_path / "stuck.py").write_text("import time; time.sleep(600)")
    monkeypatch.setattr(die_with_parent, "__file__", str(tmp_path / "stuck.py"))
    monkeypatch.setattr(processes, "_TIE_S", 0.1)
    before = set(psutil.Process().children())
    with pytest.raises(TournamentError, match=r"true did not start within 0\.1 s"):
        start_child(["true"])
    assert set(psutil.Process().children()) <= before


def test_a_child_outlives_the_thread_that_started_it():
    children = []
    thread = threading.Thread(
        target=lambda: children.append(start_child(["cat"], stdin=PIPE, stdout=PIPE))
    )
    thread.start()
    thread.join()
    assert children[0].communicate(b"still here") == (b"still here", None)


@pytest.mark.parametrize("wrap", [list, with_subreaper])
def test_a_child_does_not_inherit_pythons_deafness_to_a_broken_pipe(wrap):
    assert start_child(wrap(["sh", "-c", "kill -PIPE $$"])).wait() == -signal.SIGPIPE


def test_a_tree_leaves_no_process():
    script = "setsid sleep 600 & echo $!; exit 3"
    with start_child(with_subreaper(["sh", "-c", script]), stdout=PIPE) as tree:
        (orphan,) = map(int, tree.stdout)
    assert (tree.returncode, psutil.pid_exists(orphan)) == (3, False)


def test_a_tree_with_a_grace_period_is_asked_before_it_is_killed():
    script = "trap 'echo asked' TERM; echo ready; while :; do sleep 0.01; done"
    with start_child(with_subreaper(["sh", "-c", script], grace_s=0.5), stdout=PIPE) as tree:
        tree.stdout.readline()
        stop_children([tree], grace_s=30)
        assert tree.stdout.read() == b"asked\n"


def test_sigint_asks_only_the_command_of_a_tree_to_stop():
    script = "trap 'kill -0 $! && echo spared; exit 5' TERM; sleep 600 & echo ready; wait"
    with start_child(with_subreaper(["sh", "-c", script]), stdout=PIPE) as tree:
        tree.stdout.readline()
        tree.send_signal(signal.SIGINT)
        assert (tree.stdout.read(), tree.wait()) == (b"spared\n", 5)


def test_a_child_that_ignores_the_request_to_stop_is_killed():
    script = "trap '' TERM; echo ready; sleep 600"
    with start_child(["sh", "-c", script], stdout=PIPE) as child:
        child.stdout.readline()
        stop_children([child], grace_s=0.1)
    assert child.returncode == -signal.SIGKILL


def test_the_users_own_tunables_have_the_last_word(monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=0")
    assert huge_pages() == {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.hugetlb=0"}
