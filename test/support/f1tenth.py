"""Heats of the F1TENTH car, with the defaults that a tournament file would give them."""

import csv

import numpy as np
import shapely

from support.needs import SHARED
from support.racing import order_of
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.vehicle_file import conditions_for, race_defaults
from tournament_worker.vehicles.library import builtin_vehicle

CAR = builtin_vehicle("f1tenth")
RULES = {"car": "f1tenth", **race_defaults(CAR, set())}
DATA = SHARED / "f1tenth"
BEAMS = {"large": 1081, "medium": 541}


def driver(model, name=None, **options):
    entry = EntrantSpec(model=str(model), name=name, options=options)
    return resolve_entrants([entry], ".", allow_code=True, vehicles={"f1tenth": CAR})[0]


def gap(speed):
    return driver("builtin:gap", f"gap {speed}", speed=speed)


def network_entry(size):
    """A TinyLidarNet, as its authors feed and read it."""
    options = {
        "sensors": [{"lidar": {"beams": BEAMS[size], "noise_m": 0.5, "max_m": 10}}],
        "action_space": {
            "steering_angle": {"low": -57.296, "high": 57.296},
            "speed": {"low": -6, "high": 8},
        },
    }
    return {"name": size, "model": str(DATA / f"networks/{size}.tflite"), "options": options}


def network(size):
    entry = network_entry(size)
    return driver(entry["model"], size, **entry["options"])


def reference_laps():
    """The seconds of each lap that a network finished in f1tenth_gym, by map and network."""
    with (DATA / "reference/laps.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["result"] == "lap"]
    return {(row["map"], row["network"]): float(row["time_s"]) for row in rows}


def heat_of(*entrants, track="walled_hall", seed=1, **race):
    conditions = conditions_for([CAR], Conditions())
    return order_of(*entrants, track=track, seed=seed, conditions=conditions, **RULES | race)


def outlines(rows, body=CAR.body):
    """The body's rectangle at each row's pose."""
    corners = (
        np.array([1, -1, -1, 1]) * body.length_m + 1j * np.array([1, 1, -1, -1]) * body.width_m
    ) / 2
    placed = corners * np.exp(1j * rows["yaw"])[..., None] + (rows["x"] + 1j * rows["y"])[..., None]
    return shapely.polygons(np.stack([placed.real, placed.imag], axis=-1))
