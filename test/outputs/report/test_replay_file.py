"""The page reads from a `replay.js` what the steps hold, whichever release wrote it."""

import json

import numpy as np
import pytest
from support.needs import ROOT
from support.racing import order_of, pace_car, race

from tournament_worker.outputs.report.replay import replay_script
from tournament_worker.race.steps import unpack

pytestmark = pytest.mark.slow

EARLY = ROOT / "test/fixtures/format_1/finished/heats/s1-m2-h1"
FIELDS = ["x", "y", "yaw", "speed", "distance_m", "lap", "status"]
READ = """async (replay) => {
  const range = (count) => [...Array(count).keys()];
  const FORMAT = { statuses: range(256), rules: [], hits: [] };
  SOURCE
  const [trial] = (await unpackReplay(replay, 2, 1)).trials;
  const car = (at) => [at.x, at.y, at.yaw, at.speed, at.distance, at.lap, at.status];
  return JSON.stringify([
    range(trial.rows).map((row) => range(2).map((slot) => car(trial.car(row, slot)))),
    range(trial.rows).map((row) => trial.traffic(row).map(({ x, y, yaw }) => [x, y, yaw])),
  ]);
}""".replace("SOURCE", (ROOT / "tournament_worker/outputs/report/page/trial.js").read_text())


def test_cars_and_traffic_are_read_to_the_millimetre(page):
    traffic = {"obstacles": {"count": 1}, "bots": {"count": 2}}
    (heat,) = race(order_of(pace_car(1.4), pace_car(4.0), laps=2, time_limit_s=20, **traffic))
    for script, (steps,) in [
        (replay_script(heat.record, heat.trials), heat.trials),
        ((EARLY / "replay.js").read_bytes(), unpack((EARLY / "steps.npz").read_bytes())),
    ]:
        replay = json.loads(script.removeprefix(b"tournamentReplay(").removesuffix(b");\n"))
        cars, bodies = map(np.array, json.loads(page.evaluate(READ, replay)))
        for index, name in enumerate(FIELDS):
            near = 0.0051 if name == "speed" else 0.00051
            assert np.abs(cars[..., index] - steps.cars[name]).max() < near, name
        assert np.allclose(bodies.ravel(), steps.traffic.ravel(), rtol=0, atol=0.00051)
