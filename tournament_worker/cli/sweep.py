"""`tournament sweep`: evaluate entrants over buckets of one parameter."""

import argparse
import itertools
import logging
from collections.abc import Sequence

from tournament_worker.base.counting import counted
from tournament_worker.base.errors import InputError, about
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.processes import available_cores
from tournament_worker.cli import options
from tournament_worker.competition.plan import Plan, refuse_ros_entrants, resolve_plan
from tournament_worker.competition.sweep import Episode, Outcome, buckets, episodes, outcome
from tournament_worker.outputs.text_table import printable
from tournament_worker.outputs.vacancy import require_room
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.pairing import as_pairing
from tournament_worker.running.engines.local import race_heats
from tournament_worker.spec.conditions import LIMITS
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.simulator_choice import chosen_simulator, refuse_idle_gui
from tournament_worker.spec.stages import Stage
from tournament_worker.spec.sweep import Sweep
from tournament_worker.storage.locations import open_store, parent
from tournament_worker.storage.lock import exclusive
from tournament_worker.track.library import load_track

_log = logging.getLogger(__name__)

_RANGE = ("min", "max", "step")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a tournament file; its format is ignored")
    parser.add_argument("--out", required=True, metavar="DIR_OR_S3", help="where the results go")
    keys = parser.add_argument_group("buckets", "Each replaces that key of the file's `sweep`.")
    keys.add_argument("--parameter", choices=LIMITS, metavar="NAME", help=", ".join(LIMITS))
    keys.add_argument("--min", type=float, metavar="X", help="where the first bucket starts")
    keys.add_argument("--max", type=float, metavar="X", help="where the last bucket ends")
    keys.add_argument("--step", type=float, metavar="X", help="the width of a bucket")
    keys.add_argument(
        "--values", type=float, nargs="+", metavar="X", help="exact values, in place of buckets"
    )
    keys.add_argument(
        "--episodes", type=options.count, metavar="N", help="for each entrant and bucket (10)"
    )
    options.add_simulator(parser)
    options.add_workers(parser)
    options.add_allow_code(parser)


def main(arguments: argparse.Namespace) -> int:
    tournament = read_tournament(arguments.file, chosen_simulator(arguments.simulator))
    solo = tournament.model_copy(update={"stages": (Stage(format="time_trial"),), "video": "none"})
    with about(arguments.file):
        refuse_idle_gui(tournament)
        sweep = _sweep(tournament.sweep, arguments)
        plan = resolve_plan(solo, parent(arguments.file), arguments.allow_code, arguments.out)
        refuse_ros_entrants(plan)
        scheduled = list(episodes(plan.tournament, sweep, plan.names, plan.learners))

    from tournament_worker.outputs.sweep import SWEEP_KEYS, sweep_text, write_sweep  # Matplotlib.

    store = open_store(arguments.out)
    require_room(store, plan, SWEEP_KEYS)
    with exclusive(store):
        outcomes = _race(plan, sweep, scheduled, arguments.workers or available_cores())
        write_sweep(store, tournament.name, sweep.parameter, outcomes)
    print(f"{printable(tournament.name)} (car {plan.tournament.race.car})")
    print(sweep_text(sweep.parameter, buckets(outcomes)))
    _log.info("sweep.csv, episodes.csv and sweep.png are in %s", arguments.out)
    return 0


def _sweep(section: Sweep | None, arguments: argparse.Namespace) -> Sweep:
    flags = {key: getattr(arguments, key) for key in Sweep.model_fields}
    flags = {key: value for key, value in flags.items() if value is not None}
    keys = dict(section or {})
    if "values" in flags:
        keys |= dict.fromkeys(_RANGE)
    elif flags.keys() & _RANGE:
        keys["values"] = ()
    keys |= flags
    if "parameter" not in keys:
        raise InputError(
            "sweep.parameter is missing; give --parameter with --values or with --min, --max and "
            "--step, or add a section like `sweep: {parameter: grip, values: [0.5, 1, 1.5]}`"
        )
    return validate(Sweep, keys, "sweep")


def _race(plan: Plan, sweep: Sweep, scheduled: Sequence[Episode], workers: int) -> list[Outcome]:
    """Race the episodes, and return their outcomes in the order of the schedule."""
    by_id = {episode.fixture.id: episode for episode in scheduled}
    orders = []
    for pairing, group in itertools.groupby(scheduled, lambda episode: episode.fixture.pairing):
        plain = [_order(plan, episode) for episode in group]
        orders += list(as_pairing(pairing, plain)) if pairing else plain
    _log.info("Racing %d episodes in %d buckets", len(orders), len(sweep.buckets))
    outcomes, warned = {}, {}
    for record, _ in counted(race_heats(orders, workers), "Episodes", len(orders)):
        outcomes[record.order.id] = outcome(sweep, by_id[record.order.id], record)
        if record.warnings:
            warned[record.order.id] = f"{record.cars[0].name}: {record.warnings[0]}"
    if warned:
        _log.warning("%d episodes gave warnings, such as %s", len(warned), warned[min(warned)])
    return [outcomes[heat] for heat in by_id]


def _order(plan: Plan, episode: Episode) -> HeatOrder:
    """An episode's order. It has one trial, so one drawn value; on an open track, one lap."""
    order = plan.order(episode.fixture)
    laps = order.race.laps if load_track(order.track, order.race.reverse).closed else 1
    race = order.race.model_copy(update={"continuous": True, "laps": laps})
    return order.model_copy(update={"race": race, "conditions": episode.conditions})
