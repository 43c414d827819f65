"""A round's plan. It differs from a lone tournament's so that no upload can upset the league."""

import contextlib
import logging

from tournament_worker.base.errors import InputError
from tournament_worker.base.suggestions import fold
from tournament_worker.competition.plan import Plan, resolve_plan
from tournament_worker.outputs import layout
from tournament_worker.running.league.output import LeagueOutput
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.tournament import SimulatorName, Tournament

_log = logging.getLogger(__name__)

_DEFAULTS = {"unloadable": "skip", "checkpoint_wait_s": 0.0}


def read_round(file: str, name: str, simulator: SimulatorName | None = None) -> Tournament:
    _check_name(name, "--round")
    tournament = read_tournament(file, simulator, name)
    listed = tournament.season.rounds if tournament.season else {}
    if listed and name.casefold() not in map(str.casefold, listed):
        if meant := next((each for each in listed if fold(each) == fold(name)), None):
            raise InputError(
                f"--round is {name!r}, but season.rounds has {meant!r}. Spell it the same. If it "
                "is another round, list that too."
            )
        _log.info("season.rounds does not name %s, so it has the file's own track and rules.", name)
    return as_league(tournament, file)


def as_league(tournament: Tournament, file: str) -> Tournament:
    """With a league's defaults. A listed round that `--round` could not name is refused."""
    for name in tournament.season.rounds if tournament.season else ():
        _check_name(name, f"{file}: season.rounds:")
    unset = {k: v for k, v in _DEFAULTS.items() if k not in tournament.model_fields_set}
    return tournament.model_copy(update=unset)


def _check_name(name: str, where: str) -> None:
    if not name.isprintable() or layout.entrant_folder(name) != layout.ENTRANTS + name:
        raise InputError(
            f"{where} {name!r:.60} cannot be the name of a folder. Use a short name of letters, "
            "digits, spaces and dashes, such as week-1 or 2026-01-12."
        )


def names_a_car(tournament: Tournament) -> bool:
    by_stage = all("car" in stage.race for stage in tournament.stages)
    return by_stage or "car" in tournament.race.model_fields_set


def plan_round(
    tournament: Tournament, base: str, allow_code: bool, league: LeagueOutput, name: str
) -> Plan:
    """Without `race.car`, the first round's field chooses the car for the whole season."""
    begun = league.begun_rounds()
    plans = (league.round(each).plan() for each in begun)
    takes_no_code = bool(begun) and not allow_code and not any(map(_has_code, plans))

    def resolved(keys: Tournament) -> Plan:
        found = resolve_plan(keys, base, allow_code, league.store.location, takes_no_code)
        plan = found.with_tracks_as_found()
        public = plan.tournament.model_copy(update={"season": None})
        return plan.model_copy(update={"tournament": public})

    if names_a_car(tournament) or (car := league.car) is None:
        return resolved(tournament)
    if [each.casefold() for each in begun] in ([], [name.casefold()]):
        with contextlib.suppress(InputError):  # Such as a newcomer that was made for another car.
            return resolved(tournament)
    race = tournament.race.model_copy(update={"car": car})
    return resolved(tournament.model_copy(update={"race": race}))


def _has_code(plan: Plan) -> bool:
    return any(entrant.kind in ("python", "ros") for entrant in plan.entrants)
