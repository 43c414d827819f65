"""One stage as the report shows it. Entrants and heats go by their index."""

from collections.abc import Mapping
from dataclasses import asdict

from tournament_worker.competition.duel import counts_games, heats_per_game
from tournament_worker.competition.fixtures import Match, StageContext
from tournament_worker.competition.formats import match_points
from tournament_worker.competition.formats.grand_prix import POINTS, positions
from tournament_worker.competition.progress import StageProgress
from tournament_worker.outputs.report.figures import figures
from tournament_worker.outputs.report.ties import tie
from tournament_worker.outputs.result_types import Stage
from tournament_worker.outputs.standings_table import score_title
from tournament_worker.outputs.standings_words import rounds_reached
from tournament_worker.vehicles.vehicle import Vehicle

_LARGEST_CROSS_TABLE = 120
"""A larger round robin is shown as a list of its pairings."""

_RACE_KEYS = {
    *("laps", "car", "continuous", "sensors", "max_speed_mps"),
    *("off_track_penalty_s", "collision_penalty_s"),
}


def stage_data(
    stage: StageProgress,
    result: Stage,
    vehicle: Vehicle,
    entrants: Mapping[str, int],
    heats: Mapping[str, int],
) -> dict[str, object]:
    context, behind = stage.context, figures(stage, stage.ranking)
    reached = rounds_reached(result) if context.format == "knockout" else {}
    points = context.rules.points or (POINTS if context.format == "grand_prix" else None)
    return {
        "stepS": vehicle.step_s,
        "carM": (vehicle.body.length_m, vehicle.body.width_m),
        "title": stage.title,
        "format": context.format,
        "scoreTitle": _score_title(result),
        "rules": context.rules.model_dump(exclude={"race", "track", "seeding"})
        | {"tie_breaks": context.tie_breaks, "points": points},
        "race": context.race.model_dump(include=_RACE_KEYS),
        "tracks": len(context.tracks),
        "heatsPerGame": heats_per_game(context),
        "countsGames": counts_games(context),
        "field": [entrants[name] for name in context.field],
        "advanced": [entrants[name] for name in stage.advanced],
        "placings": [
            {
                "entrant": entrants[row.name],
                "rank": row.rank,
                "score": reached.get(row.name, row.score),
                "tieBreak": row.tie_break if stage.complete else None,
                "points": row.points and asdict(row.points),
                "figures": behind[row.name],
            }
            for row in result.standings
        ],
        "matches": [
            (
                [entrants[name] for name in match.names],
                [heats[fixture.id] for fixture in match.fixtures if fixture.id in heats],
                match.label,
                _detail(context, match),
            )
            for match in stage.matches
        ],
    }


def _score_title(result: Stage) -> str:
    if result.format == "gauntlet" and result.sum_points:
        return "Total"
    return "Reached" if result.format == "knockout" else score_title(result.score)


def _detail(context: StageContext, match: Match) -> dict[str, object]:
    """Only what the format's view needs, since a league has thousands of matches."""
    if context.format == "grand_prix":
        won = match_points(context, match)
        places = {"positions": list(positions(context, match).values()), "ahead": match.place}
        return {"round": match.round, "points": list(won.values()), **places}
    if context.format == "time_trial":
        return {}
    if context.format == "round_robin" and len(context.field) <= _LARGEST_CROSS_TABLE:
        return {"better": match.names.index(match.better)} if match.better else {}
    return {
        "tie": {key: value for key, value in vars(tie(context, match)).items() if key != "names"}
    }
