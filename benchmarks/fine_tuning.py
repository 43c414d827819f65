"""The pace of each shipped model while it is trained further, with the default settings."""

import json
import sys
import tempfile
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from timing import timed

MODELS = Path(__file__).resolve().parents[1] / "config" / "models"
STEPS, EVERY = 40_000, 8_000


def paces_mps(model: Path, *flags: str) -> list[float]:
    """At each evaluation, the first of which comes before any update."""
    with tempfile.TemporaryDirectory() as out:
        length = ("--steps", STEPS, "--evaluate-every", EVERY)
        timed("train", "--continue-from", model, "--out", out, *length, *flags)
        events = EventAccumulator(f"{out}/tensorboard").Reload().Scalars("eval/pace_mps")
    return [round(event.value, 2) for event in events]


if __name__ == "__main__":
    for model in sorted(MODELS.iterdir()):  # Any arguments go to `tournament train`.
        print(model.name, json.dumps(paces_mps(model, *sys.argv[1:])), flush=True)
