"""Each heat's replay, as a script: a page opened from a file may load scripts, but not fetch."""

import base64
import json
import zlib
from collections.abc import Sequence

import numpy as np

from tournament_worker.base.arrays import Table
from tournament_worker.competition.summary import incident_table
from tournament_worker.outputs.planes import to_planes, to_remainders
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps

_SCALES = {"x": 1e3, "y": 1e3, "yaw": 1e3, "speed": 100, "distance_m": 1e3, "lap": 1, "status": 1}
"""A car's fields, and the steps into which a unit of each is cut. `page/trial.js` has the same."""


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
                "columns": encode(_packed(steps.cars, steps.traffic[:, race.obstacles.number :])),
                "still": encode(steps.traffic[:1, : race.obstacles.number].astype("<f4").tobytes()),
            }
            for trial, steps in zip(record.trials, trials, strict=True)
        ],
    }
    return f"tournamentReplay({json.dumps(replay)});\n".encode()


def _packed(cars: Table, bots: Table) -> bytes:
    """A column of whole numbers for each field of each car, and for each bot's x, y and yaw."""
    fields = np.stack([cars[name] * scale for name, scale in _SCALES.items()], axis=2)
    parts = fields, bots * _SCALES["x"]
    table = np.hstack([part.reshape(len(cars), -1) for part in parts]).round().astype("<i4")
    return zlib.compress(to_planes(to_remainders(table)).tobytes())


def encode(content: bytes) -> str:
    return base64.b64encode(content).decode()
