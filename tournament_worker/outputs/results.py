"""`results.json`, `standings.csv` and the table for the terminal."""

import io
import json
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tournament_worker.competition.fixtures import Fixture, Match
from tournament_worker.competition.formats import FORMATS
from tournament_worker.competition.progress import Progress, StageProgress
from tournament_worker.competition.standings import Standing, standings
from tournament_worker.competition.summary import HeatSummaries, HeatSummary
from tournament_worker.outputs.spreadsheet import spreadsheet
from tournament_worker.outputs.text_table import printable, text_table
from tournament_worker.policies.entrant import Entrant
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.protocol import Store

FORMAT_VERSION = 1
RESULTS_KEY = "results.json"
STANDINGS_KEY = "standings.csv"

SCORE_TITLES = {
    "points": "Points",
    "time_s": "Time",
    "margin": "Margin",
    "rounds_won": "Rounds won",
}

_ENTRANT_KEYS = {"name", "kind", "model", "checkpoint", "sha256"}
_CAR_KEYS = (
    "name",
    "position",
    "status",
    "reason",
    "lap_times_s",
    "total_time_s",
    "completion",
    "incidents",
    "simtrace",
    "metrics",
    "videos",
)


def write_results(
    store: Store,
    tournament: Tournament,
    progress: Progress,
    results: HeatSummaries,
    entrants: Sequence[Entrant] = (),
) -> None:
    for key, content in results_files(tournament, progress, results, entrants).items():
        store.write(key, content)


def results_files(
    tournament: Tournament, progress: Progress, results: HeatSummaries, entrants: Sequence[Entrant]
) -> dict[str, bytes]:
    """`results.json` goes last, so that its `complete` vouches for the standings too."""
    table, cars = standings(progress, results), tournament.cars
    head = {
        "format_version": FORMAT_VERSION,
        "complete": progress.complete,
        "name": tournament.name,
        "seed": tournament.seed,
        "car": cars if len(cars) > 1 else cars[0],
        "expected_heats": progress.expected_heats,
        "notes": progress.notes,
        "standings": [row._asdict() for row in table],
        "entrants": [
            entrant.model_dump(include=_ENTRANT_KEYS)
            for entrant in sorted(entrants, key=lambda entrant: entrant.name)
        ],
    }
    # One line for each stage and heat: a large league never stands in memory as one tree.
    content = io.BytesIO()
    content.write(json.dumps(head, indent=2).removesuffix("\n}").encode())
    _write_list(content, "stages", map(_stage, progress.stages if progress.complete else ()))
    finished = (fixture for fixture in progress.fixtures if fixture.id in results)
    _write_list(content, "heats", (_heat(fixture, results[fixture.id]) for fixture in finished))
    content.write(b"\n}\n")
    return {STANDINGS_KEY: spreadsheet(Standing._fields, table), RESULTS_KEY: content.getvalue()}


def _write_list(content: io.BytesIO, key: str, items: Iterator[dict[str, object]]) -> None:
    content.write(f',\n  "{key}": ['.encode())
    for index, item in enumerate(items):
        content.write(f"{',' if index else ''}\n    {json.dumps(item)}".encode())
    content.write(b"\n  ]")


def _stage(stage: StageProgress) -> dict[str, object]:
    return {
        "name": stage.title,
        "format": stage.context.format,
        "score": FORMATS[stage.context.format].SCORE,
        "standings": [placing._asdict() for placing in stage.placings()],
        "advanced": stage.advanced,
        "verdicts": [_verdict(match) for match in _judged(stage)],
    }


def _judged(stage: StageProgress) -> list[Match]:
    """The pairings that must name a winner, or that a sequential test watched."""
    watched = stage.context.rules.until is not None
    return [match for match in stage.matches if match.fixtures and (watched or match.winner)]


def _verdict(match: Match) -> dict[str, object]:
    return {
        "names": match.names,
        "round": match.label or None,
        "heats": len(match.fixtures),
        "winner": match.winner,
        "decided_by": match.decided_by,
        "better": match.better,
    }


def _heat(fixture: Fixture, heat: HeatSummary) -> dict[str, object]:
    return {
        "id": fixture.id,
        "stage": fixture.stage + 1,
        "track": fixture.track,
        "seed": fixture.seed,
        "sim_seconds": heat.sim_seconds,
        "decisions": heat.decisions,
        "digest": heat.digest,
        "cars": [{key: getattr(car, key) for key in _CAR_KEYS} for car in heat.cars],
    }


def standings_text(tournament: Tournament, progress: Progress, results: HeatSummaries) -> str:
    table = standings(progress, results)
    lines = [
        f"{printable(tournament.name)} (car {', then '.join(tournament.cars)})",
        *text_table(_columns(progress, table), left=("Entrant", "Reached")),
    ]
    remarks = [*_doubts(table), *_sequential_verdicts(progress), *progress.notes]
    return "\n".join([*lines, *([""] if remarks else []), *map(printable, remarks)])


def _columns(progress: Progress, table: Sequence[Standing]) -> dict[str, list[str]]:
    last = progress.stages[-1].context
    columns = {"#": [str(row.rank) for row in table], "Entrant": [row.name for row in table]}
    if len(progress.stages) > 1:
        columns["Reached"] = [progress.stages[row.stage - 1].title for row in table]
    else:
        spec = ".3f" if last.format == "time_trial" else ".6g"
        title = SCORE_TITLES[FORMATS[last.format].SCORE]
        columns[title] = [_number(row.score, spec) for row in table]
    if any(row.wins or row.draws for row in table):
        columns["W-L-D"] = [f"{row.wins}-{row.losses}-{row.draws}" for row in table]
    columns["Finished"] = [f"{row.finished}/{row.heats}" for row in table]
    if any(row.forfeits for row in table):
        columns["Forfeits"] = [str(row.forfeits) for row in table]
    columns["Best lap"] = [_number(row.best_lap_s, ".3f") for row in table]
    if ratings := progress.ratings:
        rated = [ratings.of(row.name) for row in table]
        columns["Rating"] = [
            f"{math.floor(value + 0.5)} +/- {high - value:.0f}" for value, _, high in rated
        ]
        columns["Beats next"] = [_percent(row.chance_better_than_next) for row in table]
    return columns


def _doubts(table: Sequence[Standing]) -> list[str]:
    close = [
        f"{a.name} and {b.name}" for a, b in pairwise(table) if a.told_apart_from_next is False
    ]
    if not close:
        return []
    listed = "; ".join(close) if len(close) <= 3 else f"{len(close)} pairs of neighbours"
    return [f"Cannot be told apart with 95% confidence: {listed}. More repeats would help."]


def _sequential_verdicts(progress: Progress) -> list[str]:
    lines = []
    for stage in progress.stages if progress.complete else ():
        if until := stage.context.rules.until:
            for match in _judged(stage):
                heats = f"after {len(match.fixtures)} heats"
                confidence = f"{until.confidence * 100:g}% confidence"
                first, second = sorted(match.names, key=lambda name: name != match.better)
                lines.append(
                    f"{first} is better than {second} ({confidence}, {heats})."
                    if match.better
                    else f"The test could not separate {first} and {second} {heats}."
                )
    return lines if len(lines) <= 20 else ["results.json has the verdict on each pairing."]


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _percent(chance: float | None) -> str:
    if chance is None:
        return "-"
    return ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"
