"""`tournament fidelity`: whether a car, and a model in it, do here what a simtrace logged."""

import argparse
import json
import logging
from typing import Any

import numpy as np

from tournament_worker.base.counting import counted
from tournament_worker.base.errors import InputError
from tournament_worker.cli import car_and_track, one_model, options
from tournament_worker.competition.field_tracks import fields_edition
from tournament_worker.fidelity.cars import best_car, candidates, errors_m
from tournament_worker.fidelity.comparison import compare
from tournament_worker.fidelity.laps import median_s
from tournament_worker.fidelity.trace import Trace, read_trace
from tournament_worker.fidelity.verdict import incidents_a_lap, notes, verdict
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.metadata import read_metadata
from tournament_worker.race.order import HeatOrder
from tournament_worker.sim.builtin import dynamics
from tournament_worker.sim.gazebo import drivetrain
from tournament_worker.spec.race import Race
from tournament_worker.storage.locations import read_file
from tournament_worker.vehicles.library import BUILT_IN

log = logging.getLogger(__name__)

_MAX_METADATA_BYTES = 2**20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trace", metavar="TRACE.csv", help="a simtrace or a simulator's log: a path or an s3:// URI"
    )
    parser.add_argument(
        "--model", help="the model that drove it: compare its actions and its laps too"
    )
    one_model.add_checkpoint(parser)
    parser.add_argument("--track", help="where it drove: a track's name, or its file")
    car_and_track.add_arguments(parser, default_car="by default the one that fits the trace best")
    parser.add_argument(
        "--metadata",
        metavar="model_metadata.json",
        help="in place of --model, for versions 1 and 2, whose logged speeds are on other scales",
    )
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    _check_flags(arguments)
    named = {} if arguments.car is None else dict([car_and_track.find_car(arguments.car)])
    trace = read_trace(arguments.trace)
    entrant = None if arguments.model is None else one_model.resolve(arguments, named)
    speed_scale, trained_on = _version(entrant, arguments.metadata)
    cars = candidates(trained_on) | named
    medians_m = {car: _metres(np.median(errors_m(trace, cars[car], speed_scale))) for car in cars}
    best = best_car(medians_m, trained_on)
    car = next(iter(named), best)
    replay = drivetrain.replay if arguments.simulator == "gazebo" else dynamics.replay
    errors = errors_m(trace, cars[car], speed_scale, replay)
    result = {
        "car": car,
        "simulator": arguments.simulator,
        "windows": len(errors),
        "median_error_m": _metres(np.median(errors)),
        "p90_error_m": _metres(np.percentile(errors, 90)),
        "median_error_by_car_m": medians_m,
        "best_car": best,
    }
    if entrant is None:
        print(json.dumps(result, indent=2))
        return 0
    order = HeatOrder(
        id="fidelity",
        seed=0,
        track=car_and_track.find_track(arguments, fields_edition([entrant], car)),
        entrants=(entrant,),
        race=Race(car=car),
        own_vehicle=None if car in BUILT_IN else cars[car],
        simulator=arguments.simulator,
    )
    found = _compared(order, trace)
    found["verdict"] += f" The best race.car is {best}."
    print(json.dumps(result | found, indent=2), flush=True)
    log.info("%s", "\n".join([*found["notes"], found["verdict"]]))
    return 0


def _check_flags(arguments: argparse.Namespace) -> None:
    if (arguments.model is None) != (arguments.track is None):
        raise InputError("--model and --track go together: a trace does not name its track.")
    if arguments.model is not None and arguments.metadata is not None:
        raise InputError("--model brings its own metadata. Drop --metadata.")


def _version(entrant: Entrant | None, metadata_file: str | None) -> tuple[float, str | None]:
    """The factor on the logged speeds, and the car that the model was made for."""
    if metadata_file is None:
        return (entrant.speed_scale, entrant.trained_on) if entrant else (1.0, None)
    content = read_file(metadata_file, _MAX_METADATA_BYTES)
    metadata = read_metadata(content, metadata_file).with_deepracers_default()
    return metadata.speed_scale, metadata.named_car


def _compared(order: HeatOrder, trace: Trace) -> dict[str, Any]:
    found = compare(order, trace, lambda answers, total: counted(answers, "Poses", total))
    outcome, words = verdict(found)
    return {
        "checkpoint": order.entrants[0].checkpoint,
        "track": found.track.name,
        "reverse": found.reverse,
        "training": found.training,
        "poses": found.actions.rows,
        "action_agreement": found.actions.share,
        "chance_agreement": found.actions.by_chance,
        "foreign_actions": found.actions.foreign,
        "home_laps": len(found.home_laps),
        "home_lap_s": median_s(found.home_laps),
        "home_incidents_per_lap": incidents_a_lap(found.home_laps),
        "laps": len(found.laps),
        "lap_s": median_s(found.laps),
        "incidents_per_lap": incidents_a_lap(found.laps),
        "notes": list(notes(found)),
        "outcome": outcome,
        "verdict": words,
    }


def _metres(length_m: float | np.floating[Any]) -> float:
    return round(float(length_m), 6)
