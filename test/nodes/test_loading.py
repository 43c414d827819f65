"""What loading the nodes' modules does to a process."""

import subprocess
import sys


def printed_by(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def test_a_launcher_keeps_its_own_garbage_collection():
    code = (
        "import gc; gc.set_threshold(123); import tournament_worker.bringup.graph;"
        "print(gc.isenabled(), gc.get_threshold()[0])"
    )
    assert printed_by(code) == "True 123"
