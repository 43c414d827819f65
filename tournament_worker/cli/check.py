"""`tournament check`: validate a tournament file or a model without racing."""

import argparse
import contextlib
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tournament_worker.cli import options
from tournament_worker.outputs.text_table import printable

if TYPE_CHECKING:
    from tournament_worker.policies.entrant import Entrant
    from tournament_worker.race.order import HeatOrder

_TOURNAMENT_SUFFIXES = (".yaml", ".yml", ".env")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE_OR_MODEL", help="a tournament file, or one model")
    parser.add_argument("--checkpoint", default="best", help="of a model: best, last or a name")
    options.add_workers(parser)
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    if _is_tournament(arguments.file):
        _check_tournament(arguments)
    else:
        _check_model(arguments)
    return 0


def _is_tournament(location: str) -> bool:
    path = PurePosixPath(location.lower())
    if path.suffix == ".json":  # JSON is YAML too, but these two belong to a model.
        return path.name not in ("model_metadata.json", "deepracer_checkpoints.json")
    return any(suffix in _TOURNAMENT_SUFFIXES for suffix in (path.name, *path.suffixes))


def _check_model(arguments: argparse.Namespace) -> None:
    from tournament_worker.policies.resolve import resolve_entrants
    from tournament_worker.race.order import HeatOrder
    from tournament_worker.spec.entrant import EntrantSpec
    from tournament_worker.spec.race import Race
    from tournament_worker.track.library import resolve_track

    entry = EntrantSpec(model=arguments.file or ".", checkpoint=arguments.checkpoint)
    entrants = resolve_entrants(
        [entry], ".", allow_code=arguments.allow_code, wait_s=0, unloadable="refuse"
    )
    track = resolve_track("oval", ".", None)
    _introduce(
        HeatOrder(
            id="check",
            seed=0,
            track=track,
            entrants=(one,),
            race=Race(car=one.trained_on or Race().car),
        )
        for one in entrants
    )


def _check_tournament(arguments: argparse.Namespace) -> None:
    from tournament_worker.competition.plan import make_plan
    from tournament_worker.running.engines.local import available_cores
    from tournament_worker.running.estimate import estimate_s
    from tournament_worker.track.library import load_track

    plan = make_plan(arguments.file, arguments.allow_code, wait=False)
    progress = plan.progress({})
    for ref in plan.tracks.values():
        print(f"Track {ref.name}: {load_track(ref).length_m:.1f} m")
    print(f"Car {', then '.join(plan.tournament.cars)}")
    _introduce(plan.order(progress.pending[0]._replace(names=(name,))) for name in plan.names)
    may_end_early = any(stage.until or stage.best_of > 1 for stage in plan.tournament.stages)
    print(f"{'Up to ' * may_end_early}{progress.expected_heats} heats", flush=True)
    if any(entrant.kind == "ros" for entrant in plan.entrants):
        print("No time estimate: the pace of a ROS entrant shows only in a race")
        return
    workers = arguments.workers or available_cores()
    seconds = estimate_s(plan, progress, workers)
    time = f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"
    print(f"Estimated time: {time} with --engine local --workers {workers}")


def _introduce(orders: Iterable["HeatOrder"]) -> None:
    """Each order holds one entrant."""
    from tournament_worker.policies.assumptions import assumptions
    from tournament_worker.race.heat_runner import HeatRunner
    from tournament_worker.race.short_drive import short_drive

    with contextlib.closing(HeatRunner()) as runner:
        for order in orders:
            (entrant,) = order.entrants
            print(_describe(entrant))
            if not entrant.unloadable and entrant.kind != "ros":
                for line in (*assumptions(entrant), short_drive(runner, order)):
                    print(f"  {printable(line)}", flush=True)


def _describe(entrant: "Entrant") -> str:
    facts = {
        "kind": entrant.kind,
        "sensors": " ".join(entrant.sensors) or "none",
        "checkpoint": entrant.checkpoint,
        "sha256": entrant.sha256,
        "trained on car": entrant.trained_on,
        "forfeits:": entrant.unloadable,
    }
    line = f"Entrant {entrant.name}: " + ", ".join(f"{k} {v}" for k, v in facts.items() if v)
    return printable(line)
