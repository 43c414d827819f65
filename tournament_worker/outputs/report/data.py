"""What the page shows, as compact JSON. Entrants go by their index in the standings."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from tournament_worker.competition.fixtures import Fixture, pairings_of
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.standings import standings
from tournament_worker.competition.summary import CarSummary, HeatSummaries, HeatSummary
from tournament_worker.outputs.numerals import plural
from tournament_worker.outputs.report.replay import encode
from tournament_worker.outputs.report.stages import stage_data
from tournament_worker.outputs.report.tracks import track_outline
from tournament_worker.outputs.results import keys_of, stage_result
from tournament_worker.outputs.standings_words import DECIDERS, lead, outcome, stage_names
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.outputs.video.broadcast.durations import BETWEEN_TRIALS_S, FIRST_START_S
from tournament_worker.outputs.video.size import LINGER_S
from tournament_worker.spec.race import Race

MAX_INCIDENT_BYTES = 2_000_000
"""About 90,000 incidents. The rest are listed only in their own heats' replays."""

Course = tuple[str, bool, float, str]
"""A track, its direction, its start line and the car's rules, which may put walls round it."""

_SAME_LAPS = {
    *("laps", "continuous", "time_limit_s", "timed", "max_resets", "done_condition", "sensors"),
    *("decision_timeout_s", "park_positions", "reward_function", "grid_gap_m", "contact"),
    *("reverse", "start_offset"),
}
"""Laps can be compared across stages that differ only in these, or that the course covers."""


def report_data(
    stored: StoredOutput, plan: Plan, progress: Progress, results: HeatSummaries
) -> dict[str, object]:
    tournament, table = plan.tournament, standings(progress, results, plan.entrants)
    entrants = {row.name: index for index, row in enumerate(table)}
    finished = [fixture for fixture in progress.fixtures if fixture.id in results]
    heats = {fixture.id: index for index, fixture in enumerate(finished)}
    firsts = {(fixture.stage, fixture.track): fixture for fixture in reversed(finished)}
    examples: dict[Course, Fixture] = {}
    for fixture in sorted(firsts.values(), key=lambda fixture: heats[fixture.id]):
        examples.setdefault(_course(plan, fixture), fixture)
    courses = {course: index for index, course in enumerate(examples)}
    tracks = {key: courses[_course(plan, fixture)] for key, fixture in firsts.items()}
    stages, colours = [stage_result(stage) for stage in progress.stages], plan.colours
    return {
        "name": tournament.name,
        "seed": tournament.seed,
        "cars": tournament.cars,
        "complete": progress.complete,
        "expectedHeats": progress.expected_heats,
        "plannedStages": len(tournament.stages),
        "notes": progress.notes,
        "outcome": outcome(table, stages, whole=True) if progress.complete else [],
        "lead": lead(table),
        "stageNames": stage_names(stages),
        "deciders": DECIDERS,
        "films": {"lingerS": LINGER_S, "startS": FIRST_START_S, "betweenS": BETWEEN_TRIALS_S},
        "ratedSeeds": progress.ratings.seeds if progress.ratings else 0,
        "standings": [keys_of(row) | {"colour": colours[row.name]} for row in table],
        "stages": [
            stage_data(stage, result, plan.vehicle(stage.context.race.car), entrants, heats)
            | _conditions(stage.context.race)
            for stage, result in zip(progress.stages, stages, strict=True)
        ],
        "tracks": [track_outline(stored, stored.record(f.id).order) for f in examples.values()],
        "heats": [_heat(f, results[f.id], tracks[f.stage, f.track], entrants) for f in finished],
        "learners": sorted(entrants[name] for name in plan.learners),
        "pairings": _pairings(progress, heats),
        "incidents": encode(_incidents([results[fixture.id] for fixture in finished])),
    }


def _pairings(progress: Progress, heats: Mapping[str, int]) -> list[list[tuple[int, int]]]:
    """For each that has a learner and has begun: the number and the index of each finished heat."""
    raced = (
        [(number, heats[one.id]) for number, one in enumerate(pairing, 1) if one.id in heats]
        for pairing in pairings_of(progress.fixtures)
    )
    return list(filter(None, raced))


def _course(plan: Plan, fixture: Fixture) -> Course:
    race = fixture.race
    return fixture.track, race.reverse, race.start_offset, plan.vehicle(race.car).rules


def _conditions(race: Race) -> dict[str, str]:
    """What a lap time depends on beside the track: as a key, and its main parts in words."""
    traffic = {"obstacle": race.obstacles.number, "bot": race.bots.number}
    words = [
        f"car {PurePosixPath(race.car).stem}",
        *(plural(n, k) for k, n in traffic.items() if n),
    ]
    words += [f"up to {race.max_speed_mps:g} m/s"] if race.max_speed_mps else []
    return {"lapKey": race.model_dump_json(exclude=_SAME_LAPS), "lapWords": ", ".join(words)}


def _heat(
    fixture: Fixture, heat: HeatSummary, track: int, entrants: Mapping[str, int]
) -> tuple[object, ...]:
    cars = [_car(car, entrants[car.name]) for car in heat.cars]
    return fixture.id, fixture.stage, track, fixture.seed, fixture.final, cars, heat.film


def _car(car: CarSummary, entrant: int) -> tuple[object, ...]:
    """Times keep the record's decimals, so that the page rounds them once."""
    rare = {
        "reason": car.reason,
        "videos": car.videos,
        "lapGaps": car.lap_gaps,
        "spent": car.spent,
        "distance": car.status == "dnf" and car.distance_m,
    }
    usual = entrant, car.position, car.status, car.total_time_s, car.lap_times_s, car.incidents
    return *usual, {key: value for key, value in rare.items() if value}


def _incidents(heats: Sequence[HeatSummary]) -> bytes:
    packed = bytearray()
    for heat in heats:
        if len(packed) + len(heat.packed_incidents) > MAX_INCIDENT_BYTES:
            break
        packed += heat.packed_incidents
    return bytes(packed)
