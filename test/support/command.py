"""Runs the real `tournament` command."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "tournament_worker"]


def tournament(*arguments, status=0, **options):
    """Run it to the end, check its exit status and that it showed no traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
