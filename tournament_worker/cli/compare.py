"""`tournament compare`: race two models until one is better, as a gate in CI."""

import argparse
import contextlib
import logging
import tempfile
from pathlib import Path
from typing import Any

from tournament_worker import api
from tournament_worker.base.errors import InputError, about
from tournament_worker.base.parsing.validation import validate
from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.cli import model_options, options
from tournament_worker.cli.progress_bar import ProgressBar
from tournament_worker.competition.comparison import NEW, OLD, comparison_keys, default_tracks
from tournament_worker.competition.plan import Plan, assemble, find_parts
from tournament_worker.outputs import layout
from tournament_worker.outputs.comparison_verdict import Outcome, outcome
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.outputs.text_table import printable
from tournament_worker.policies.admission import refuse_unloadable
from tournament_worker.policies.car_choice import with_the_fields_car
from tournament_worker.policies.sources.every_checkpoint import is_all
from tournament_worker.policies.submissions import by_prefix
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.short_drive import short_drive
from tournament_worker.running.checking import fault_in
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.simulator_choice import chosen_simulator
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.locations import join, open_store
from tournament_worker.vehicles.library import builtin_vehicle

WORSE = 3
"""The exit status. No error has it."""

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("new", metavar=NEW, help=f"a model; the status is {WORSE} if it is worse")
    parser.add_argument("old", metavar=OLD, help="the model that it must match")
    parser.add_argument(
        "--tournament", metavar="FILE", help="take its tracks, rules and format, not its entrants"
    )
    parser.add_argument("--out", metavar="DIR_OR_S3", help="keep the results there")
    for which in ("new", "old"):
        parser.add_argument(
            f"--{which}-checkpoint", default="best", metavar="NAME", help="by default best"
        )
    parser.add_argument(
        "--options", type=_mapping, default={}, metavar="YAML", help="an entrant's, for both models"
    )
    options.add_run_flags(parser)
    parser.epilog = "Here the default engine is local."


def main(arguments: argparse.Namespace) -> int:
    entries = [_entry(name, arguments) for name in (NEW, OLD)]
    keys = comparison_keys(entries, arguments.tournament)
    with tempfile.TemporaryDirectory(prefix="compare-") as folder:
        plan = _plan(keys, folder, arguments)
        if arguments.out:
            _refuse_other_results(arguments.out, plan)
        new, old = plan.entrants
        if new.version == old.version:
            passes, text = _as_twins(plan)
        else:
            passes, text = _race(keys | {"track": list(plan.tournament.track)}, folder, arguments)
    print(printable(text))
    return 0 if passes else WORSE


def _mapping(text: str) -> dict[str, Any]:
    try:
        return model_options.parse_options(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(
            str(error).removeprefix("--options").lstrip(", ")
        ) from error


def _entry(name: str, arguments: argparse.Namespace) -> EntrantSpec:
    model, checkpoint = (getattr(arguments, name.lower() + end) for end in ("", "_checkpoint"))
    if is_all(checkpoint):
        raise InputError(
            f"--{name.lower()}-checkpoint all needs a tournament file. Here, name one checkpoint."
        )
    keys = {"name": name, "model": model, "checkpoint": checkpoint, "options": arguments.options}
    entry = validate(EntrantSpec, keys, name)
    if model.lower().startswith("ros:"):
        raise InputError(f"{name} is a ROS node, which races only in a tournament.")
    if by_prefix(entry):
        return entry
    return entry.model_copy(update={"model": join(str(Path.cwd()), model)})


def _plan(keys: dict[str, Any], folder: str, arguments: argparse.Namespace) -> Plan:
    """Load both models, and without a file choose tracks for their car."""
    if simulator := chosen_simulator(arguments.simulator):
        keys = keys | {"simulator": simulator}
    tournament = validate(Tournament, keys, arguments.tournament or "compare")
    parts = find_parts(tournament, folder, arguments.allow_code, arguments.out)
    refuse_unloadable(parts.entrants, with_remedy=False)
    if len(parts.entrants) > 2:
        names = ", ".join(one.name for one in parts.entrants if one.name not in (NEW, OLD))
        raise InputError(
            f"{NEW} and {OLD} must be one entrant each, and give {names}. Name one file, or pick a "
            "factory with --new-checkpoint or --old-checkpoint."
        )
    if not arguments.tournament:
        with about("without --tournament"):
            car = with_the_fields_car(tournament.race, parts.entrants).car
        tracks = tuple(default_tracks(builtin_vehicle(car)))
        parts = parts._replace(tournament=tournament.model_copy(update={"track": tracks}))
    return assemble(parts)


def _refuse_other_results(out: str, plan: Plan) -> None:
    """A resumed run would overlook a file that has appeared beside some code."""
    store = open_store(out)
    if store.read(layout.PLAN) is not None:
        then = {one.name: one.version for one in StoredOutput(store).plan().entrants}
        if then != {one.name: one.version for one in plan.entrants}:
            raise InputError(
                f"{out} holds the results of other models. Remove it, or choose another --out. "
                f"With --reuse {out}, the heats of a model that is unchanged are not raced again."
            )


def _as_twins(plan: Plan) -> Outcome:
    new = plan.entrants[0]
    order = plan.order(plan.progress({}).pending[0]._replace(names=(new.name,)))
    with contextlib.closing(HeatRunner()) as runner:
        if fault := fault_in(short_drive(runner, order)):
            return Outcome(False, f"{NEW} fails: like {OLD}, it forfeits ({fault}).")
    return Outcome(True, f"{NEW} and {OLD} are the same model (version {new.version:.12}).")


def _race(keys: dict[str, Any], folder: str, arguments: argparse.Namespace) -> Outcome:
    file, flags = Path(folder, "compare.yaml"), options.run_flags(arguments)
    file.write_text(dump_yaml(keys), "utf-8")
    if not any(flags[key] for key in ("engine", "ray_address", "namespace", "time_scale")):
        flags["engine"] = "local"
    with contextlib.closing(ProgressBar()) as bar:
        out = arguments.out or Path(folder, "out")
        results = api.run(file, out, on_event=bar.on_event, **flags)
    if arguments.out:
        _log.info("Results are in %s", out)
    return outcome(results)
