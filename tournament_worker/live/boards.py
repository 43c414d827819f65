"""A stage's standings or bracket, for the side of the page."""

import itertools
import math
from bisect import bisect_left
from collections import Counter
from dataclasses import asdict

from tournament_worker.competition.fixtures import Match
from tournament_worker.competition.formats import score_name
from tournament_worker.competition.formats.grand_prix import QUALIFYING
from tournament_worker.competition.progress import StageProgress
from tournament_worker.competition.rows import Placing
from tournament_worker.outputs.numerals import plural
from tournament_worker.outputs.report.ties import tie
from tournament_worker.outputs.standings_table import score_title
from tournament_worker.outputs.standings_words import DECIDERS


def board(stage: StageProgress, match: Match) -> dict[str, object]:
    """What matters while `match` is shown."""
    context = stage.context
    if context.format == "knockout":
        ties = [asdict(tie(context, each)) for each in stage.matches]
        return {"title": stage.title, "entrants": len(context.field), "ties": ties}
    if match.label == QUALIFYING:
        return _qualifying(stage, match)
    return _standings(stage)


def score_text(score: float | None, measure: str) -> str:
    if score is None:
        return ""
    return f"{score:.3f} s" if measure == "time_s" else f"{score:.6g}"


def _standings(stage: StageProgress) -> dict[str, object]:
    context, placings = stage.context, stage.placings()
    measure, heats = score_name(context), Counter(c.name for h in stage.heats for c in h.cars)
    due = Counter(name for match in stage.matches for _ in match.fixtures for name in match.names)

    def row(placing: Placing) -> dict[str, object]:
        name, score = placing.name, score_text(placing.score, measure)
        placed = bool(placing.score or heats[name]) and bool(score or heats[name] == due[name])
        return {
            "rank": placing.rank if placed else None,
            "name": name,
            "heats": heats[name],
            "score": score or "No time" * placed,
        }

    rules = dict.fromkeys(a.tie_break for a, b in itertools.pairwise(placings) if heats[b.name])
    deciders = [DECIDERS[rule] for rule in rules if rule and rule != "lot"]
    advance = context.rules.advance if context.index + 1 < context.stages else None
    notes = [
        f"The best {plural(advance, 'entrant')} will go on." if advance else "",
        f"Level scores are placed on {' or '.join(deciders)}." * bool(deciders),
        "A bye scores as a win." * any(match.decided_by == "bye" for match in stage.matches),
    ]
    return {
        "title": stage.title,
        "scoreTitle": score_title(measure),
        "rows": [row(placing) for placing in placings],
        "note": " ".join(filter(None, notes)),
    }


def _qualifying(stage: StageProgress, match: Match) -> dict[str, object]:
    """The laps that will set the grid."""
    runs = [run for run in stage.matches if (run.label, run.round) == (QUALIFYING, match.round)]
    cars = [heat.cars[0] for heat in stage.heats_of(runs)]
    laps_s = {car.name: min(car.counted_laps_s, default=math.inf) for car in cars}
    order_s = sorted(laps_s.values())
    rows: list[dict[str, object]] = [
        {
            "rank": 1 + bisect_left(order_s, lap_s),
            "name": name,
            "score": score_text(lap_s, "time_s"),
        }
        if lap_s < math.inf
        else {"rank": None, "name": name, "score": "No time"}
        for name, lap_s in sorted(laps_s.items(), key=lambda item: item[1])
    ]
    rows += [{"rank": None, "name": run.names[0], "score": ""} for run in runs if not run.done]
    return {"title": QUALIFYING, "scoreTitle": "Best lap", "rows": rows, "note": ""}
