"""`results.json`, `standings.csv` and the table for the terminal."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.formats import score_name
from tournament_worker.competition.progress import Progress, StageProgress
from tournament_worker.competition.rows import Placing
from tournament_worker.competition.standings import standings
from tournament_worker.competition.summary import HeatSummaries, HeatSummary
from tournament_worker.competition.verdicts import verdicts
from tournament_worker.outputs import layout, result_types
from tournament_worker.outputs.results_reader import FORMAT_VERSION, parse_results
from tournament_worker.outputs.spreadsheet import spreadsheet
from tournament_worker.policies.entrant import Entrant
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.protocol import Store

_ENTRANT_KEYS = [key.name for key in fields(result_types.Entrant)]
_CAR_KEYS = [key.name for key in fields(result_types.Car)]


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
    """The two files, in the order to write them: `complete` in `results.json` covers both."""
    head = _head(tournament, progress, results, entrants)
    table = spreadsheet(list(head["standings"][0]), (row.values() for row in head["standings"]))
    by_name = sorted(entrants, key=lambda entrant: entrant.name)
    head["entrants"] = [{key: getattr(one, key) for key in _ENTRANT_KEYS} for one in by_name]
    head["skipped"] = [
        {"name": one.name, "model": one.model, "reason": one.unloadable, "hand_in": one.hand_in}
        for one in progress.skipped
    ]
    # One line for each stage and heat: a large league never stands in memory as one tree.
    content = io.BytesIO()
    content.write(json.dumps(head, indent=2).removesuffix("\n}").encode())
    _write_list(content, "stages", map(_stage, progress.stages if progress.complete else ()))
    finished = (fixture for fixture in progress.fixtures if fixture.id in results)
    _write_list(content, "heats", (_heat(fixture, results[fixture.id]) for fixture in finished))
    content.write(b"\n}\n")
    return {layout.STANDINGS: table, layout.RESULTS: content.getvalue()}


def _head(
    tournament: Tournament, progress: Progress, results: HeatSummaries, entrants: Sequence[Entrant]
) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "complete": progress.complete,
        "name": tournament.name,
        "seed": tournament.seed,
        "car": cars if len(cars := tournament.cars) > 1 else cars[0],
        "expected_heats": progress.expected_heats,
        "notes": progress.notes,
        "standings": [keys_of(row) for row in standings(progress, results, entrants)],
    }


def _write_list(content: io.BytesIO, key: str, items: Iterator[dict[str, object]]) -> None:
    content.write(f',\n  "{key}": ['.encode())
    for index, item in enumerate(items):
        content.write(f"{',' if index else ''}\n    {json.dumps(item)}".encode())
    content.write(b"\n  ]")


def stage_result(stage: StageProgress) -> result_types.Stage:
    context, placings = stage.context, stage.placings()
    rules = context.rules
    return result_types.Stage(
        name=stage.title,
        format=context.format,
        score=score_name(context),
        standings=tuple(placings),
        advanced=stage.advanced,
        verdicts=tuple(verdicts(context, stage.matches, [each.name for each in placings])),
        confidence=rules.until.confidence if rules.until else None,
        rank_by=rules.rank_by if context.format == "time_trial" else None,
        sum_points=rules.sum_points,
    )


def _stage(stage: StageProgress) -> dict[str, object]:
    result = stage_result(stage)
    keys = {key: value for key, value in keys_of(result).items() if key != "confidence"}
    return keys | {
        "standings": list(map(_placing, result.standings)),
        "verdicts": list(map(keys_of, result.verdicts)),
    }


def _placing(placing: Placing) -> dict[str, object]:
    keys = keys_of(placing)
    points = keys.pop("points")
    return keys | {"points": keys_of(points)} if points else keys


def keys_of(row: Any) -> dict[str, Any]:
    """A dataclass's fields by name. `asdict` would copy each value, at ten times the cost."""
    return {key: getattr(row, key) for key in row.__dataclass_fields__}


def _heat(fixture: Fixture, heat: HeatSummary) -> dict[str, object]:
    return {
        "id": fixture.id,
        "stage": fixture.stage + 1,
        "track": fixture.track,
        "seed": fixture.seed,
        "sim_seconds": heat.sim_seconds,
        "decisions": heat.decisions,
        "digest": heat.digest,
        "repeatable": heat.repeatable,
        "reused": heat.reused,
        "film": heat.film,
        "cars": [{key: getattr(car, key) for key in _CAR_KEYS} for car in heat.cars],
    }


def standings_text(
    tournament: Tournament,
    progress: Progress,
    results: HeatSummaries,
    entrants: Sequence[Entrant] = (),
) -> str:
    """The standings for a terminal. Unlike `results.json`, they name unfinished stages too."""
    rest = {
        "stages": [stage_result(stage) for stage in progress.counting(results).stages],
        "entrants": (),
        "heats": (),
    }
    return str(parse_results(_head(tournament, progress, results, entrants) | rest))
