"""Checks tournament files under a cap on memory and processor time, and prints each refusal.

Run it in the folder `test`, as `python -m support.capped FILE...`. It prints a list in JSON.
"""

import importlib
import json
import resource
import sys
import time
from pathlib import Path

from tournament_worker.base.errors import InputError
from tournament_worker.running.checking import check

SPARE_BYTES = 500 * 2**20
EACH_S = 8


def cap(which, value):
    resource.setrlimit(which, (int(value), resource.getrlimit(which)[1]))


def refusal(file):
    print(file, file=sys.stderr)  # The last one is that which broke a cap.
    cap(resource.RLIMIT_CPU, time.process_time() + EACH_S)
    try:
        check(file, "best", workers=1, allow_code=False)
    except InputError as error:
        return str(error)
    return None


if __name__ == "__main__":
    for late in ("maps.reading", "world.bake"):  # Their libraries take address space.
        importlib.import_module(f"tournament_worker.track.{late}")
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    cap(resource.RLIMIT_AS, pages * resource.getpagesize() + SPARE_BYTES)
    print(json.dumps([refusal(file) for file in sys.argv[1:]]))
