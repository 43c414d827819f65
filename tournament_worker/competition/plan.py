"""A tournament file with everything it names found, checked and hashed."""

import functools
import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple, TypeVar

from pydantic import Field

from tournament_worker.base.errors import InputError, about
from tournament_worker.base.section import Section
from tournament_worker.competition.colours import automatic_colours, chosen_colours
from tournament_worker.competition.field_tracks import (
    all_tracks,
    edition_notes,
    tracks_without_worlds,
)
from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.plan_changes import changes
from tournament_worker.competition.progress import Progress, compete, stage_contexts
from tournament_worker.competition.remarks import learner_notes
from tournament_worker.competition.skipping import mentioning, skip_notes, without_unloadable
from tournament_worker.competition.summary import HeatSummaries, repeatability
from tournament_worker.policies.admission import admit
from tournament_worker.policies.car_choice import allowed_sensors, is_same_car, with_the_fields_car
from tournament_worker.policies.code.continuity import as_it_began
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.resolve import find_entrants
from tournament_worker.policies.reward import resolve_reward
from tournament_worker.policies.sources.league import League, canonical
from tournament_worker.policies.submissions import close_off, submissions
from tournament_worker.race.checks import check_race
from tournament_worker.race.order import Billing, HeatOrder
from tournament_worker.race.record import RULES_VERSION
from tournament_worker.sim.gazebo.gui import require_display
from tournament_worker.sim.gazebo.installation import require_gazebo
from tournament_worker.spec.job import use_s3_settings
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.simulator_choice import refuse_idle_gui
from tournament_worker.spec.stages import CARS_PER_HEAT, Stage
from tournament_worker.spec.tournament import SimulatorName, Tournament
from tournament_worker.spec.vehicle_file import conditions_for, race_defaults, read_own_vehicle
from tournament_worker.storage.locations import join, parent
from tournament_worker.track.library import TrackRef, load_track
from tournament_worker.vehicles.library import builtin_vehicle
from tournament_worker.vehicles.vehicle import Vehicle

_log = logging.getLogger(__name__)

Part = TypeVar("Part", Tournament, Stage)


class Plan(Section):
    tournament: Tournament
    base: str
    """The folder where the tournament's relative paths start."""
    entrants: tuple[Entrant, ...]
    tracks: dict[str, TrackRef]
    """By name or path, as written."""
    rewards: dict[str, str]
    """The asset of each reward function, by path."""
    own_vehicles: dict[str, Vehicle] = Field(default_factory=dict)
    """The content of each vehicle file, by path."""
    rules_version: int = RULES_VERSION
    skipped: tuple[Entrant, ...] = ()
    """Those that `unloadable: skip` left out. They decide nothing, so a resumed run may differ."""
    chosen_colours: dict[str, str] = Field(default_factory=dict)
    """By name, those that the file gives."""
    given_colours: dict[str, str] = Field(default_factory=dict)
    """By name, those that an output has handed out, here or in the outputs that it reuses."""

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @functools.cached_property
    def _by_name(self) -> dict[str, Entrant]:
        return {entrant.name: entrant for entrant in self.entrants}

    @functools.cached_property
    def learners(self) -> frozenset[str]:
        return frozenset(one.name for one in self.entrants if one.learns and not one.unloadable)

    @functools.cached_property
    def colours(self) -> Mapping[str, str]:
        """Every entrant's `#rrggbb`, for the whole event."""
        known = self.given_colours | self.chosen_colours
        if not known.keys() >= set(self.names):
            known |= automatic_colours(self.names, self.chosen_colours, self.given_colours)
        return {name: known[name] for name in self.names}

    def vehicle(self, car: str) -> Vehicle:
        return self.own_vehicles.get(car) or builtin_vehicle(car)

    def progress(self, results: HeatSummaries) -> Progress:
        unloadable = frozenset(entrant.name for entrant in self.entrants if entrant.unloadable)
        progress = compete(
            self.tournament, self.names, results, unloadable, self.rules_version, self.learners
        )
        notes = (*skip_notes(self.skipped), *self.notes, *progress.notes, *repeatability(results))
        return replace(progress, notes=notes, skipped=self.skipped)

    @property
    def notes(self) -> list[str]:
        """What a reader of the results should know about the set-up."""
        editions = edition_notes(self.tracks.values(), self.entrants)
        return editions + learner_notes(self.learners, self.tournament)

    def order(self, fixture: Fixture) -> HeatOrder:
        """The heat by itself. In this order nobody learns: for that, see `orders.py`."""
        tournament = self.tournament
        among = ("all", "final") if fixture.final else ("all",)
        return HeatOrder(
            id=fixture.id,
            seed=fixture.seed,
            track=self.tracks[fixture.track],
            entrants=tuple(self._by_name[name] for name in fixture.names),
            race=fixture.race,
            own_vehicle=self.own_vehicles.get(fixture.race.car),
            conditions=tournament.conditions,
            palette=tournament.palette,
            simulator=tournament.simulator,
            gui=tournament.gui,
            reward_asset=self.rewards.get(fixture.race.reward_function or ""),
            views=tournament.views if tournament.video in among else (),
            simtrace=tournament.simtrace in among,
            billing=self.billing(fixture),
        )

    def billing(self, fixture: Fixture) -> Billing:
        colours = tuple(self.colours[name] for name in fixture.names)
        event, is_group = self.tournament.name, bool(fixture.group)
        occasion = ", ".join(filter(None, (fixture.occasion, fixture.group)))
        return Billing(event=event, occasion=occasion, is_group=is_group, colours=colours)

    def with_tracks_as_found(self) -> "Plan":
        """Spell tracks as they were found. Seeds depend on it, and `Oval` must equal `oval`."""
        found = {name: _in_the_case_of(ref.name, name) for name, ref in self.tracks.items()}

        def respelt(part: Part) -> Part:
            names = tuple(found.get(name, name) for name in part.track)
            return part.model_copy(update={"track": names})

        stages = tuple(map(respelt, self.tournament.stages))
        tournament = respelt(self.tournament).model_copy(update={"stages": stages})
        tracks = {found[name]: ref for name, ref in self.tracks.items()}
        return self.model_copy(update={"tournament": tournament, "tracks": tracks})

    def continuing(self, earlier: "Plan") -> "Plan":
        """This plan in the colours of `earlier`, and without files that are new beside code."""
        entrants = (as_it_began(one, earlier._by_name.get(one.name, one)) for one in self.entrants)
        colours = {"chosen_colours": earlier.chosen_colours, "given_colours": earlier.given_colours}
        return self._with(entrants=(*entrants,), **colours)

    def keeping_colours(self, earlier: Iterable["Plan"], absent_too: bool = False) -> "Plan":
        """This plan, with each entrant in the colour that the first of `earlier` gave it.

        With `absent_too`, a colour stays reserved for an entrant that is not in this field.
        """
        given: dict[str, str] = {}
        field = set(self.names) - self.chosen_colours.keys()
        for plan in earlier:
            taken = set(given.values())
            for name, colour in (plan.given_colours or plan.colours).items():
                is_wanted = (absent_too or name in field) and name not in plan.chosen_colours
                if is_wanted and colour not in taken:
                    given.setdefault(name, colour)
            if given.keys() >= field:
                break
        return self._with(given_colours=automatic_colours(self.names, self.chosen_colours, given))

    def with_entrants(self, entrants: Iterable[Entrant]) -> "Plan":
        return self._with(entrants=(*entrants,))

    def _with(self, **keys: object) -> "Plan":
        """Unlike a copy, it keeps nothing that was worked out from the old keys."""
        return Plan.model_validate({key: getattr(self, key) for key in Plan.model_fields} | keys)

    def changes_since(self, earlier: "Plan", *, upgrading: bool = False) -> list[str]:
        """In words, each difference that could change a result or an output.

        When `upgrading`, every heat is raced anew, and the file may say what new rules ask of it.
        """
        return changes(earlier.with_tracks_as_found(), self.with_tracks_as_found(), upgrading)


class Parts(NamedTuple):
    """What a tournament file names, each part found by itself."""

    tournament: Tournament
    base: str
    entrants: list[Entrant]
    """Those that are unloadable too."""
    plain_tracks: dict[str, TrackRef]
    rewards: dict[str, str]
    own_vehicles: dict[str, Vehicle]
    colours: dict[str, str]
    """By name, those that the file gives."""


def make_plan(
    location: str,
    allow_code: bool = False,
    *,
    wait: bool = True,
    out: str | None = None,
    simulator: SimulatorName | None = None,
    resuming: bool = False,
) -> Plan:
    """Read and resolve a tournament file. Raises `InputError` for anything that cannot race."""
    tournament = read_tournament(location, simulator)
    if not wait:
        tournament = tournament.model_copy(update={"checkpoint_wait_s": 0.0})
    with about(location):
        if not resuming:
            refuse_idle_gui(tournament)
        return resolve_plan(tournament, parent(location), allow_code, out).with_tracks_as_found()


def resolve_plan(
    tournament: Tournament,
    base: str,
    allow_code: bool,
    out: str | None = None,
    takes_no_code: bool = False,
) -> Plan:
    """No entrant gets anything from `out`, even before it has become an output."""
    parts = find_parts(tournament, base, allow_code, out, takes_no_code)
    admit(parts.entrants, tournament.unloadable)
    plan = assemble(parts)
    warn_of_other_cars(plan)
    return plan


def find_parts(
    tournament: Tournament,
    base: str,
    allow_code: bool,
    out: str | None = None,
    takes_no_code: bool = False,
) -> Parts:
    use_s3_settings(tournament.deepracer)
    if tournament.simulator == "gazebo":
        require_gazebo()
        if tournament.gui:
            require_display()
    own_vehicles = {car: own for car in tournament.cars if (own := read_own_vehicle(car, base))}
    vehicles = {car: own_vehicles.get(car) or builtin_vehicle(car) for car in tournament.cars}
    # Before any wait for a checkpoint.
    plain_tracks = tracks_without_worlds(tournament, base, vehicles.values())
    if allow_code:
        close_off(tournament.entrants, base, out)
    races = tournament.stage_races
    paths = sorted({race.reward_function for race in races if race.reward_function})
    rewards = {path: resolve_reward(join(base, path), allow_code) for path in paths}
    league = League(
        canonical(base),
        out and canonical(out),
        roster=_roster(tournament, base),
        forgives_case=tournament.unloadable == "skip",
        takes_no_code=takes_no_code,
    )
    entrants = find_entrants(
        tournament.entrants,
        base,
        allow_code=allow_code,
        wait_s=tournament.checkpoint_wait_s,
        unloadable=tournament.unloadable,
        vehicles=vehicles,
        sensors=allowed_sensors(races, vehicles),
        league=league,
    )
    entries, colours = tournament.entrants, {}
    if any(entry.colour for entry in entries):
        colours = chosen_colours(submissions(entries, base, league, allow_code), entrants)
    return Parts(tournament, base, entrants, plain_tracks, rewards, own_vehicles, colours)


def assemble(parts: Parts) -> Plan:
    """Choose the field's car and worlds, and check that its stages can be raced."""
    tournament, base, entrants, plain_tracks, rewards, own_vehicles, colours = parts
    tournament, entrants, skipped = without_unloadable(tournament, entrants)
    if tournament.device != "cpu":
        from tournament_worker.policies.network.runtimes import require_device

        require_device(tournament.device)
        entrants = [one.model_copy(update={"device": tournament.device}) for one in entrants]
    if any("car" not in stage.race for stage in tournament.stages):
        cars, race = tournament.cars, with_the_fields_car(tournament.race, entrants)
        tournament = tournament.model_copy(update={"race": race})
        if race.car not in cars and (chosen := builtin_vehicle(race.car)).races_between_walls:
            plain_tracks = tracks_without_worlds(tournament, base, [chosen])
    plan = Plan(
        tournament=_with_the_cars_defaults(tournament, own_vehicles),
        base=base,
        entrants=tuple(entrants),
        tracks=all_tracks(tournament, base, entrants, plain_tracks),
        rewards=rewards,
        own_vehicles=own_vehicles,
        skipped=tuple(skipped),
        chosen_colours={one.name: colours[one.name] for one in entrants if one.name in colours},
    )
    with mentioning(skipped):
        plan.progress({})
    _check_stages(plan)
    return plan


def _roster(tournament: Tournament, base: str) -> str | None:
    roster = tournament.season and tournament.season.roster
    return canonical(join(base, roster)) if roster else None


def refuse_ros_entrants(plan: Plan) -> None:
    """Refuse a ROS entrant, for work that runs outside the ROS graph."""
    for entrant in plan.entrants:
        if entrant.kind == "ros":
            raise InputError(f"{entrant.name} is a ROS node, and races only on --engine ros")


def _with_the_cars_defaults(tournament: Tournament, own_vehicles: dict[str, Vehicle]) -> Tournament:
    vehicles = {car: own_vehicles.get(car) or builtin_vehicle(car) for car in tournament.cars}
    stages = []
    for stage, race in zip(tournament.stages, tournament.stage_races, strict=True):
        keys = race_defaults(vehicles[race.car], tournament.race.model_fields_set.union(stage.race))
        stages.append(stage.model_copy(update={"race": stage.race | keys}))
    conditions = conditions_for(vehicles.values(), tournament.conditions)
    return tournament.model_copy(update={"stages": tuple(stages), "conditions": conditions})


def _in_the_case_of(found: str, written: str) -> str:
    size = min(len(found), len(written))
    same = "/" not in written and found[:size].lower() == written[:size].lower()
    return found[:size] + written[size:] if same else written


def _check_stages(plan: Plan) -> None:
    for context in stage_contexts(plan.tournament, plan.names, {}):
        cars = min(len(context.field), CARS_PER_HEAT[context.format])
        if context.race.timed and context.rules.duration_s is None:
            raise InputError(
                "race.timed is not yours to set; give a time trial a duration_s instead"
            )
        for name in context.tracks:
            race, track = context.race, load_track(plan.tracks[name], context.race.reverse)
            check_race(race, track, plan.vehicle(race.car), cars, plan.tournament.simulator)


def warn_of_other_cars(plan: Plan) -> None:
    cars = {PurePosixPath(car).name for car in plan.tournament.cars}
    for entrant in plan.entrants:
        for car in sorted(cars):
            if entrant.trained_on and not is_same_car(car, entrant.trained_on):
                _log.warning(
                    "%s was trained on the %s car, but race.car is %s; it may drive badly",
                    entrant.name,
                    entrant.trained_on,
                    car,
                )
