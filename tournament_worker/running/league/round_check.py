"""Finds the files of a league's listed rounds, long before the day on which each is raced."""

from tournament_worker.base.errors import about
from tournament_worker.competition.field_tracks import all_tracks, tracks_without_worlds
from tournament_worker.competition.plan import Plan
from tournament_worker.policies.reward import resolve_reward
from tournament_worker.running.league.round_plan import names_a_car
from tournament_worker.spec.reader import read_round_outlines
from tournament_worker.spec.tournament import Tournament
from tournament_worker.spec.vehicle_file import read_own_vehicle
from tournament_worker.storage.locations import join
from tournament_worker.vehicles.library import builtin_vehicle


def check_rounds(file: str, plan: Plan, allow_code: bool) -> None:
    """`plan` is that of the file's own keys. A round's entrants may not have handed in yet."""
    for name, tournament in read_round_outlines(file).items():
        with about(f"{file}: season.rounds.{name}"):
            _find_files(tournament, plan, allow_code)


def _find_files(tournament: Tournament, plan: Plan, allow_code: bool) -> None:
    if not names_a_car(tournament):
        race = tournament.race.model_copy(update={"car": plan.tournament.race.car})
        tournament = tournament.model_copy(update={"race": race})
    vehicles = [read_own_vehicle(car, plan.base) or builtin_vehicle(car) for car in tournament.cars]
    plain = tracks_without_worlds(tournament, plan.base, vehicles)
    all_tracks(tournament, plan.base, plan.entrants, plain)
    for path in {race.reward_function for race in tournament.stage_races}:
        if path:
            resolve_reward(join(plan.base, path), allow_code)
