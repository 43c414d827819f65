"""Races or updates one round of a league, and publishes the season."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeAlias

from tournament_worker.base.errors import InputError, about
from tournament_worker.competition.plan import Plan
from tournament_worker.outputs.result_types import Results
from tournament_worker.outputs.stored import StoredOutput, stored_plans
from tournament_worker.running.league.output import (
    LeagueOutput,
    holds,
    holds_a_plan,
    outputs_to_reuse,
)
from tournament_worker.running.league.round_plan import names_a_car, plan_round, read_round
from tournament_worker.season.publishing import check_season, publish_season
from tournament_worker.season.types import Season
from tournament_worker.spec.job import use_s3_settings
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.season import SeasonSpec
from tournament_worker.spec.simulator_choice import refuse_idle_gui
from tournament_worker.spec.tournament import SimulatorName, Tournament
from tournament_worker.storage.locations import open_store, parent
from tournament_worker.storage.lock import exclusive

_log = logging.getLogger(__name__)

_MOST_CHANGES_SHOWN = 5

Racer: TypeAlias = Callable[[Plan, str, Sequence[str]], None]
"""Races a plan into an output, reusing others."""


def run_round(
    file: str,
    out: str,
    name: str,
    allow_code: bool,
    simulator: SimulatorName | None,
    reuse: Sequence[str],
    race: Racer,
) -> tuple[Results, Season]:
    tournament, base = read_round(file, name, simulator), parent(file)
    use_s3_settings(tournament.deepracer)
    league, reuse = LeagueOutput(open_store(out)), outputs_to_reuse(reuse)
    league.refuse_newer()
    with about(file):
        check_season(tournament.season or SeasonSpec(), base)
        plan = plan_round(tournament, base, allow_code, league, name)
        if name.casefold() not in map(str.casefold, league.begun_rounds()):
            refuse_idle_gui(tournament)
    league.require_room(plan)
    with exclusive(league.store):
        league.finish_replacing()
        name = league.begin(name)
        if later := closed_by(league, name):
            _finish_as_begun(league, name, plan, later, race)
        else:
            _race_round(league, name, plan, reuse, race)
            if not names_a_car(tournament):
                league.keep_car(plan.tournament.race.car)
        rounds = league.finished_rounds()
        return rounds[name], _publish(league, tournament, base, rounds)


def republish(file: str, out: str) -> Season:
    """Work out the season again from its rounds as they stand. Nothing is raced."""
    tournament = read_tournament(file)
    use_s3_settings(tournament.deepracer)
    league = LeagueOutput(open_store(out))
    league.refuse_newer()
    if not league.begun_rounds():
        raise InputError(f"{out} holds no round of a league. Race one, with --round NAME.")
    with exclusive(league.store):
        league.finish_replacing()
        if not (rounds := league.finished_rounds()):
            raise InputError(f"no round in {out} is finished. Run it again, with --round NAME.")
        return _publish(league, tournament, parent(file), rounds)


def closed_by(league: LeagueOutput, name: str) -> str | None:
    """The last round after this one that is finished, if there is one."""
    begun = [each.casefold() for each in league.begun_rounds()]
    if name.casefold() not in begun[:-1]:
        return None
    after = begun[begun.index(name.casefold()) + 1 :]
    return next(
        (each for each in reversed(league.finished_rounds()) if each.casefold() in after), None
    )


def _finish_as_begun(league: LeagueOutput, name: str, plan: Plan, later: str, race: Racer) -> None:
    stored = league.round(name)
    if changes := plan.changes_since(stored.plan()):
        raise InputError(
            f"round {name} is closed, since {later} came after it, and it would change: "
            f"{_in_short(changes)}. Name {later} or a new round. To race {name} anew all the same, "
            f"first move {stored.store.location} away."
        )
    if name in league.finished_rounds():
        _log.info("Round %s is closed, and stays as it is.", name)
    else:
        _race_into(league, stored, plan, (), race)


def _race_round(
    league: LeagueOutput, name: str, plan: Plan, reuse: Sequence[str], race: Racer
) -> None:
    if (other := league.updating) not in (None, name):
        _log.warning(
            "an update of round %s was cut short, so it keeps its earlier results. To finish that "
            "update, stop now and run %s again.",
            *(other, other),
        )
    stored = league.round(name)
    if holds_a_plan(stored) and not holds(stored, plan):
        if changes := plan.changes_since(stored.plan()):
            _log.info("Updating round %s: %s.", name, _in_short(changes))
        update = league.begin_update(name, plan)
        _race_into(league, league.update(update), plan, reuse, race)
        league.replace_round(name, update)
    else:
        _race_into(league, stored, plan, reuse, race)
    league.remove_updates()


def _race_into(
    league: LeagueOutput, target: StoredOutput, plan: Plan, reuse: Sequence[str], race: Racer
) -> None:
    out = target.store.location
    others = [other for other in (*league.outputs(), *reuse) if other != out]
    if not holds_a_plan(target):
        earlier = stored_plans(StoredOutput(open_store(other)) for other in others)
        plan = plan.keeping_colours(earlier, absent_too=True)
    race(plan, out, others)


def _publish(
    league: LeagueOutput, tournament: Tournament, base: str, rounds: dict[str, Results]
) -> Season:
    for unfinished in (each for each in league.begun_rounds() if each not in rounds):
        _log.warning("round %s is unfinished, and does not count. Run it again.", unfinished)
    spec = tournament.season or SeasonSpec()
    return publish_season(league.store, tournament.name, spec, base, rounds)


def _in_short(changes: Sequence[str]) -> str:
    more = len(changes) - _MOST_CHANGES_SHOWN
    return "; ".join([*changes[:_MOST_CHANGES_SHOWN], *[f"and {more} more"] * (more > 0)])
