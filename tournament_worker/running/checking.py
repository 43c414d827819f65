"""Validates a tournament file or one model, and tries each entrant, without racing."""

import contextlib
from collections.abc import Iterable
from pathlib import PurePosixPath

from tournament_worker.competition.plan import make_plan
from tournament_worker.confinement.settings import keep_private
from tournament_worker.policies.assumptions import assumptions
from tournament_worker.policies.car_choice import with_the_fields_car
from tournament_worker.policies.resolve import resolve_entrants
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.short_drive import short_drive
from tournament_worker.running.check_report import CheckedEntrant, CheckedTrack, CheckReport
from tournament_worker.running.engines.local import available_cores
from tournament_worker.running.estimate import estimate_s
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.race import Race
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.locations import parent
from tournament_worker.track.library import load_track, resolve_track

_TOURNAMENT_SUFFIXES = (".yaml", ".yml", ".env")
_FACTS = {"name", "kind", "sensors", "checkpoint", "sha256", "trained_on", "unloadable"}


def check(
    file: str,
    checkpoint: str,
    workers: int | None,
    allow_code: bool,
    simulator: SimulatorName | None = None,
) -> CheckReport:
    if _is_tournament(file):
        return _check_tournament(file, workers or available_cores(), allow_code, simulator)
    keep_private(parent(file))
    entry = EntrantSpec(model=file, checkpoint=checkpoint)
    entrants = resolve_entrants([entry], ".", allow_code=allow_code, wait_s=0, unloadable="refuse")
    track = resolve_track("oval", ".", None)
    races = ((one, with_the_fields_car(Race(), [one])) for one in entrants)
    orders = (HeatOrder(id="check", seed=0, track=track, entrants=(e,), race=r) for e, r in races)
    return CheckReport(_try_entrants(orders))


def _is_tournament(location: str) -> bool:
    path = PurePosixPath(location.lower())
    if path.suffix == ".json":  # JSON is YAML too, but these two belong to a model.
        return path.name not in ("model_metadata.json", "deepracer_checkpoints.json")
    return any(suffix in _TOURNAMENT_SUFFIXES for suffix in (path.name, *path.suffixes))


def _check_tournament(
    file: str, workers: int, allow_code: bool, simulator: SimulatorName | None
) -> CheckReport:
    plan = make_plan(file, allow_code, wait=False, simulator=simulator)
    progress = plan.progress({})
    orders = (plan.order(progress.pending[0]._replace(names=(name,))) for name in plan.names)
    has_node = any(entrant.kind == "ros" for entrant in plan.entrants)
    return CheckReport(
        entrants=_try_entrants(orders),
        tracks=tuple(
            CheckedTrack(t.name, load_track(t).length_m, t.edition) for t in plan.tracks.values()
        ),
        cars=tuple(plan.tournament.cars),
        expected_heats=progress.expected_heats,
        may_end_early=any(stage.until or stage.best_of > 1 for stage in plan.tournament.stages),
        estimated_s=None if has_node else estimate_s(plan, progress, workers),
        workers=workers,
        notes=tuple(plan.notes),
    )


def _try_entrants(orders: Iterable[HeatOrder]) -> tuple[CheckedEntrant, ...]:
    """Each order holds one entrant."""
    checked = []
    with contextlib.closing(HeatRunner()) as runner:
        for order in orders:
            (entrant,) = order.entrants
            facts = entrant.model_dump(include=_FACTS)
            if not entrant.unloadable and entrant.kind != "ros":
                facts["assumptions"] = tuple(assumptions(entrant))
                facts["test_drive"] = short_drive(runner, order)
            checked.append(CheckedEntrant(**facts))
    return tuple(checked)
