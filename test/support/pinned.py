"""Short races whose digests are pinned for each version of the rules.

`scripts/python -m support.pinned`, in the folder `test`, pins those that are not pinned yet.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import onnx

from support.entrants import RECORDED
from support.maps import write_map
from support.needs import ROOT
from support.runs import pace_cars, write_tournament
from support.tflite import write_linear
from support.worlds import world, write_yard
from tournament_worker.competition.plan import make_plan
from tournament_worker.competition.progress import compete
from tournament_worker.policies.translators.graph_builder import GraphBuilder
from tournament_worker.race.fingerprint import fingerprint
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.running.engines.local import race_heats
from tournament_worker.track.world.edition import edition_of_car

PINS = ROOT / "test" / "fixtures" / "digests" / f"rules_{RULES_VERSION}.json"
GROUNDS = [(simulator, car) for simulator in ("builtin", "gazebo") for car in ("v4", "v5", "v6")]
GROUNDS += [("builtin", "v2"), ("builtin", "f1tenth")]

RANGES = {"steering_angle": {"low": -30, "high": 30}, "speed": {"low": 0.5, "high": 1.5}}
LEFT_OR_RIGHT = [{"steering_angle": 10, "speed": 1}, {"steering_angle": -10, "speed": 1.2}]
UNITY = {"sensors": ["camera", ["lidar", "speed"]], "action_space": RANGES, "colour": "rgb"}
INPUTS = {
    "FRONT_FACING_CAMERA": (1, 120, 160),
    "STEREO_CAMERAS": (2, 120, 160),
    "LIDAR": (64,),
    "STATE": (30,),
    "topdown": (4, 96, 96),
}


def listener(folder, sensor, space):
    """A linear network, so that every value of its sensor moves the car."""
    shape, graph = INPUTS[sensor], GraphBuilder()
    value, size = graph.input("seen", shape), np.prod(shape)
    if "CAMERA" in sensor:
        value = graph.add("Div", value, graph.constant(255))
    weights = np.random.default_rng(0).uniform(-1, 1, (2, size)) / size**0.5
    (folder / sensor).mkdir(exist_ok=True)
    onnx.save(
        graph.finish(action=graph.dense(graph.add("Flatten", value), weights, np.zeros(2))),
        folder / sensor / "model.onnx",
    )
    if sensor == "topdown":
        return {"model": sensor, "options": {"sensors": [sensor], "action_space": space}}
    metadata = {"version": 5, "sensor": [sensor], "action_space": space}
    (folder / sensor / "model_metadata.json").write_text(json.dumps(metadata))
    return {"model": sensor}


def tournaments(folder, simulator, car):
    # Gazebo's pixels depend on the graphics driver. A choice of two does not feel their last bit.
    space = LEFT_OR_RIGHT if simulator == "gazebo" else RANGES
    solo = [listener(folder, sensor, space) for sensor in INPUTS]
    if simulator == "builtin":
        solo += [
            {"model": str(ROOT / "config/models/falcon")},
            {"model": str(RECORDED / "sac_sectors")},
            {"model": str(RECORDED / "continuous")},
            {"model": str(RECORDED / "unity_recurrent"), "options": UNITY},
        ]
    yield {"entrants": solo, "format": "time_trial", "race": {"car": car, "time_limit_s": 1.5}}
    if simulator == "builtin":
        yard = world(write_yard(folder / "yard", edition_of_car(car)))
        race = {"car": car, "time_limit_s": 1.5}
        seers = [one | {"name": f"{one['model']} in a world"} for one in solo[:3]]
        yield {"entrants": seers, "format": "time_trial", "race": race, "track": yard}
    busy = {"obstacles": 3, "bots": 2, "collision_penalty_s": 0.5, "off_track_penalty_s": 0.5}
    yield {
        "entrants": [*pace_cars(1.8), {"model": "builtin:random"}, {"model": "builtin:straight"}],
        "format": "grand_prix",
        "qualifying": False,
        "race": {"car": car, "time_limit_s": 15 if simulator == "builtin" else 5, **busy},
    }


def walled_tournaments(folder):
    write_linear(folder / "net.tflite", (1, 271, 1), np.outer([0.01, 0], np.linspace(-1, 1, 271)))
    options = {"sensors": [{"lidar": {"beams": 271, "noise_m": 0.5}}], "action_space": RANGES}
    tracks = {"ruled": str(write_map(folder)), "physical": "walled_hall", "none": "oval"}
    for contact, track in tracks.items():
        field = [
            {"name": f"net, {contact}", "model": "net.tflite", "options": options},
            {"model": "builtin:gap"},
            {"model": "builtin:straight", "options": {"speed": 5}},
        ]
        race = {"car": "f1tenth", "contact": contact, "time_limit_s": 3, "collision_penalty_s": 0.5}
        keys = {"format": "grand_prix", "qualifying": False}
        yield {"entrants": field, "track": track, "race": race, **keys}


def race_ground(folder, simulator, car):
    """By the names of each heat's cars: its digest, and how far each car got."""
    orders = []
    files = walled_tournaments(folder) if car == "f1tenth" else tournaments(folder, simulator, car)
    for index, keys in enumerate(files):
        settings = {"track": "kidney", "simulator": simulator} | keys
        plan = make_plan(str(write_tournament(folder, **settings)))
        for fixture in compete(plan.tournament, plan.names, {}).pending:
            orders.append(plan.order(fixture._replace(id=f"{index}-{fixture.id}")))
    return {
        " ".join(car.name for car in record.cars): {
            "digest": record.digest,
            "distances_m": [car.distance_m for car in record.cars],
        }
        for record, _ in race_heats(orders)
    }


def machine():
    """All of the fingerprint that is not ours."""
    own = fingerprint("gazebo")
    theirs = {name: text for name, text in own.software.items() if name != "tournament_worker"}
    return theirs | {"python": theirs["python"].rpartition(".")[0], "processor": own.processor}


def pin():
    """Another machine or other libraries may pin everything anew. The same ones may only add."""
    old = json.loads(PINS.read_text()) if PINS.exists() else {}
    pins = old if old.get("machine") == machine() else {"machine": machine()}
    for ground in GROUNDS:
        with tempfile.TemporaryDirectory() as folder:
            name = " ".join(ground)
            pins[name] = race_ground(Path(folder), *ground) | pins.get(name, {})
    PINS.write_text(json.dumps(pins, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    pin()
