"""`results.json`, `standings.csv` and the table for the terminal."""

import io
import json
from collections.abc import Iterator, Sequence

from tournament_worker.competition.fixtures import Fixture, Match
from tournament_worker.competition.formats import FORMATS
from tournament_worker.competition.progress import Progress, StageProgress
from tournament_worker.competition.standings import Standing, standings
from tournament_worker.competition.summary import HeatSummaries, HeatSummary
from tournament_worker.outputs import layout
from tournament_worker.outputs.results_reader import FORMAT_VERSION, parse_results
from tournament_worker.outputs.spreadsheet import spreadsheet
from tournament_worker.policies.entrant import Entrant
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.protocol import Store

RESULTS_KEY = layout.RESULTS
STANDINGS_KEY = "standings.csv"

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
    """Unlike `results.json`, this has the stages of an unfinished tournament too."""
    untils = (stage.context.rules.until for stage in progress.stages)
    stages = [
        _stage(stage) | {"confidence": until and until.confidence}
        for stage, until in zip(progress.stages, untils, strict=True)
    ]
    shown = {
        "format_version": FORMAT_VERSION,
        "complete": progress.complete,
        "name": tournament.name,
        "seed": tournament.seed,
        "car": tournament.cars,
        "expected_heats": progress.expected_heats,
        "notes": progress.notes,
        "standings": [row._asdict() for row in standings(progress, results)],
    }
    return str(parse_results(shown | {"stages": stages, "entrants": (), "heats": ()}))
