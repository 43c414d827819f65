"""Steps per second that the unmodified `deepracer` client gets from `serve deepracer-gym`.

It has the client's default sensors and track settings, and random actions. Give a track or a world
to measure that one. `scripts/setup-peers` installs the client.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from timing import COMMAND

_CLIENT_PYTHON = Path(sys.prefix).parent / "peer-deepracer" / "bin" / "python"
_CLIENT = """
import sys, time
import deepracer, gymnasium

env = gymnasium.make("deepracer-v0", manage_container=False, port=int(sys.argv[1]))
env.action_space.seed(0)
env.reset()
steps, started = 0, time.perf_counter()
while (elapsed_s := time.perf_counter() - started) < float(sys.argv[2]):
    _, _, terminated, truncated, _ = env.step(env.action_space.sample())
    steps += 1
    if terminated or truncated:
        env.reset()
print(steps / elapsed_s)
"""


def steps_per_second(track: str = "oval", seconds: float = 10.0) -> float:
    """One environment. The time includes the client's own work, and the resets."""
    serve = [*COMMAND, "serve", "deepracer-gym", "--port", "0", "--track", track]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r":(\d+)", server.stdout.readline() if server.stdout else "")
            if port is None:
                sys.exit("the server did not start")
            client = [_CLIENT_PYTHON, "-I", "-c", _CLIENT, port[1], str(seconds)]
            own_libraries = os.environ | {"LD_LIBRARY_PATH": ""}
            return float(subprocess.check_output(client, env=own_libraries))
        finally:
            server.terminate()


if __name__ == "__main__":
    tracks = sys.argv[1:] or ["oval"]
    print(json.dumps({track: round(steps_per_second(track)) for track in tracks}, indent=2))
