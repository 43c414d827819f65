"""`tournament report`: make standings and the report from stored heats, without racing."""

import argparse
import logging
from typing import get_args

from tournament_worker.cli import options
from tournament_worker.competition.rescoring import rescore
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.outputs import layout
from tournament_worker.outputs.repair import is_whole_script, remake
from tournament_worker.outputs.report.document import write_report
from tournament_worker.outputs.report.replay import replay_key
from tournament_worker.outputs.results import standings_text, write_results
from tournament_worker.outputs.results_reader import refuse_newer_results
from tournament_worker.outputs.stored import StoredOutput, with_rendered_files
from tournament_worker.spec.job import use_s3_settings
from tournament_worker.spec.stages import RankBy, TieBreak
from tournament_worker.storage.locations import join, open_store
from tournament_worker.storage.lock import exclusive

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="the output of a run: a folder or an s3:// URI")
    rules = parser.add_argument_group(
        "rescoring", "Records never change. Run it again without these to restore the standings."
    )
    rules.add_argument(
        "--points",
        type=_points,
        metavar="N,N,...",
        help="by position; for heats of two cars a win, a loss and optionally a draw",
    )
    rules.add_argument(
        "--tie-breaks",
        type=_items,
        metavar="RULE,...",
        help=f"in order, from: {', '.join(get_args(TieBreak))}",
    )
    rules.add_argument("--rank-by", choices=get_args(RankBy), help="for a time trial")
    rules.add_argument(
        "--consecutive-laps", type=options.count, metavar="N", help="rank by the best N in a row"
    )
    rules.add_argument(
        "--stage", type=options.count, metavar="N", help="rescore only this stage, counted from 1"
    )


def main(arguments: argparse.Namespace) -> int:
    stored = StoredOutput(open_store(arguments.out))
    plan = stored.plan()
    refuse_newer_results(stored.store)
    use_s3_settings(plan.tournament.deepracer)
    with exclusive(stored.store):
        results = with_rendered_files(stored.summaries(), stored.heat_files())
        progress = plan.progress(results)
        progress = rescore(progress, _changes(arguments), arguments.stage)
        _restore_scripts(stored, results)
        write_report(stored, plan, progress, results)
        write_results(stored.store, plan.tournament, progress, results, plan.entrants)
    print(standings_text(plan.tournament, progress, results, plan.entrants))
    if not progress.complete:
        _log.warning("the tournament is unfinished; `tournament run` resumes it")
    _log.info("The report is %s", join(stored.store.location, layout.REPORT))
    return 0


def _changes(arguments: argparse.Namespace) -> dict[str, object]:
    keys = ("points", "tie_breaks", "rank_by", "consecutive_laps")
    changes = {key: value for key in keys if (value := getattr(arguments, key)) is not None}
    return {"rank_by": "consecutive_laps"} | changes if arguments.consecutive_laps else changes


def _restore_scripts(stored: StoredOutput, results: HeatSummaries) -> None:
    """Make what the page loads of each heat, where it is missing or cut short."""
    for heat, summary in results.items():
        keys = [replay_key(heat)]
        if summary.packed_incidents and summary.cars[0].simtrace:  # Or both are left for `render`.
            keys.append(layout.moments_key(heat))
        if lost := [key for key in keys if not is_whole_script(stored.store.read(key))]:
            remake(stored, stored.record(heat), lost)


def _items(text: str) -> list[str]:
    return text.strip("[] ").replace(",", " ").split()


def _points(text: str) -> list[float]:
    try:
        return [float(item) for item in _items(text)]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list like 10,6,4") from None
