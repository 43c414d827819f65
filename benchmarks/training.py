"""`tournament train` with the default reward and with reward functions, as whole commands."""

import json
import statistics
import tempfile
from pathlib import Path

from timing import timed

STEPS, TURNS = 300_000, 3
TYPICAL = Path(__file__).resolve().parents[1] / "config/examples/reward_function.py"
CHATTER = """
quiet = reward_function

def reward_function(params):
    print(params)
    return quiet(params)
"""


def seconds(*flags: object) -> float:
    with tempfile.TemporaryDirectory() as out:
        return timed("train", "--out", out, "--steps", STEPS, *flags).seconds


def measure(folder: Path) -> dict[str, float]:
    """Steps a second. The rewards take turns, so that the machine's drift favours none."""
    chatty = folder / "chatty.py"
    chatty.write_text(TYPICAL.read_text() + CHATTER)
    rewards = {
        "default": [],
        "typical": ["--reward-function", TYPICAL],
        "printing all of params": ["--reward-function", chatty],
    }
    turns = [[seconds(*flags) for flags in rewards.values()] for _ in range(TURNS)]
    medians = [statistics.median(column) for column in zip(*turns, strict=True)]
    return {name: STEPS / median for name, median in zip(rewards, medians, strict=True)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(Path(scratch)), indent=2))
