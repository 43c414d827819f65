"""Assembles the page from its markup, styles, scripts and data."""

import html
import json
from string import Template

from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.outputs import layout
from tournament_worker.outputs.report.assets import asset, scripts, styles
from tournament_worker.outputs.report.data import report_data
from tournament_worker.outputs.results import standings_text
from tournament_worker.outputs.stored import StoredOutput

_SCRIPTS = (
    *("dom", "map", "trial", "order", "scene", "bracket"),  # The live page uses these too.
    *("data", "address", "controls", "charts", "files", "rules", "standings", "stages", "laps"),
    *("lines", "comparison", "videos", "transport", "player", "heats", "moments", "incidents"),
    *("learning", "main"),
)


def write_report(
    stored: StoredOutput, plan: Plan, progress: Progress, results: HeatSummaries
) -> None:
    stored.store.write(layout.REPORT, report_page(stored, plan, progress, results))


def report_page(
    stored: StoredOutput, plan: Plan, progress: Progress, results: HeatSummaries
) -> bytes:
    """The content of `report.html`. This reads one record for each track, and no steps."""
    if not progress.complete:
        progress = progress.counting(results)
    data = json.dumps(report_data(stored, plan, progress, results), separators=(",", ":"))
    page = Template(asset("report.html")).substitute(
        title=html.escape(plan.tournament.name),
        plain=html.escape(standings_text(plan.tournament, progress, results, plan.entrants)),
        style=styles("base", "map", "bracket", "report"),
        data=data.replace("<", "\\u003c"),  # No name can close the element that holds it.
        script=scripts(*_SCRIPTS),
    )
    return page.encode(errors="replace")
