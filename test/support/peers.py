"""Other people's programs, each in the environment that `scripts/setup-peers` built for it."""

import os
import sys
from pathlib import Path

from support.needs import need

ENVIRONMENT = {
    key: value for key, value in os.environ.items() if key not in ("LD_LIBRARY_PATH", "PYTHONPATH")
}
"""To run one in. The ROS wheels add to the library path of every process that we start."""


def python_of(name):
    prefix = Path(sys.prefix).parent / f"peer-{name}"
    need((prefix / ".recipe").exists(), f"{name} needs micromamba, and then scripts/setup-peers")
    return prefix / "bin" / "python"
