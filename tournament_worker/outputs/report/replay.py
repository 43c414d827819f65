"""Each heat's replay, as a script: a page opened from a file may load scripts, but not fetch."""

import base64
import json
from collections.abc import Sequence

import numpy as np

from tournament_worker.competition.summary import incident_table
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps

FRAME = np.dtype(
    [
        ("x", "<f4"),
        ("y", "<f4"),
        ("yaw", "<f4"),
        ("speed", "<f4"),
        ("distance_m", "<f4"),
        ("lap", "<u2"),
        ("status", "u1"),
    ]
)
"""One car at one step. `page/replays.js` reads it, also from outputs of earlier versions."""


def replay_key(heat_id: str) -> str:
    return f"heats/{heat_id}/replay.js"


def replay_script(record: HeatRecord, trials: Sequence[TrialSteps]) -> bytes:
    """What the report needs of one heat's steps."""
    race = record.order.race
    replay = {
        "id": record.order.id,
        "boxes": race.obstacles.number if race.obstacles.shape == "box" else 0,
        "incidents": encode(incident_table(record).tobytes()),
        "trials": [
            {
                "rows": len(steps.cars),
                "laps": [car.lap_times_s for car in trial.cars],
                "cars": encode(steps.cars[list(FRAME.names or ())].astype(FRAME).tobytes()),
                "still": encode(steps.traffic[:1, : race.obstacles.number].astype("<f4").tobytes()),
                "moving": encode(steps.traffic[:, race.obstacles.number :].astype("<f4").tobytes()),
            }
            for trial, steps in zip(record.trials, trials, strict=True)
        ],
    }
    return f"tournamentReplay({json.dumps(replay)});\n".encode()


def encode(content: bytes) -> str:
    return base64.b64encode(content).decode()
