"""The way into a node that Ctrl-C can reach: its `*_node` script, or `python -m ...start KIND`."""

import functools
import importlib
import sys

from tournament_worker.base.starting import end_at_once_on_signals


def start(kind: str) -> int:
    end_at_once_on_signals()
    return int(importlib.import_module(f"tournament_worker.nodes.{kind}").main())


orchestrator = functools.partial(start, "orchestrator")
simulator = functools.partial(start, "simulator")
policy = functools.partial(start, "policy")
recorder = functools.partial(start, "recorder")
writer = functools.partial(start, "writer")

if __name__ == "__main__":
    raise SystemExit(start(sys.argv.pop(1)))
