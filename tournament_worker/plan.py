"""A tournament file with everything it names found, checked and hashed."""

import functools
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from tournament_worker.competition.fixtures import Fixture
from tournament_worker.competition.progress import compete, stage_tracks
from tournament_worker.errors import InputError
from tournament_worker.policies.entrant import Entrant
from tournament_worker.race.order import HeatOrder
from tournament_worker.spec.base import Section
from tournament_worker.spec.race import Race
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.locations import join, parent
from tournament_worker.track.ref import TrackRef

_log = logging.getLogger(__name__)

_DECIDE_NOTHING = {"entrants", "checkpoint_wait_s", "gui", "sweep", "track_dir", "unloadable"}
"""Keys that a resumed run may change. Entrants are compared as resolved, in any order."""


class Plan(Section):
    tournament: Tournament
    base: str
    """The folder where the tournament's relative paths start."""
    entrants: tuple[Entrant, ...]
    tracks: dict[str, TrackRef]
    """By name or path, as written."""
    rewards: dict[str, str]
    """The asset of each reward function, by path."""

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @functools.cached_property
    def _by_name(self) -> dict[str, Entrant]:
        return {entrant.name: entrant for entrant in self.entrants}

    def order(self, fixture: Fixture) -> HeatOrder:
        tournament = self.tournament
        filmed = tournament.video == "all" or (tournament.video == "final" and fixture.final)
        return HeatOrder(
            id=fixture.id,
            seed=fixture.seed,
            track=self.tracks[fixture.track],
            entrants=tuple(self._by_name[name] for name in fixture.names),
            race=fixture.race,
            conditions=tournament.conditions,
            palette=tournament.palette,
            simulator=tournament.simulator,
            gui=tournament.gui,
            reward_asset=self.rewards.get(fixture.race.reward_function or ""),
            views=tournament.views if filmed else (),
        )

    def changes_since(self, earlier: "Plan") -> list[str]:
        """In words, each difference that could change a result or an output."""
        return list(_differences("", earlier._identity(), self._identity()))

    def _identity(self) -> dict[str, Any]:
        entrants = {
            # A translated model's asset changes with our translator; its `inputs_sha256` does not.
            entrant.name: entrant.model_dump(
                exclude={"model", "asset" if entrant.inputs_sha256 else ""}
            )
            | {"unloadable": bool(entrant.unloadable)}
            for entrant in self.entrants
        }
        return self.tournament.model_dump(mode="json", exclude=_DECIDE_NOTHING) | {
            "entrants": entrants,
            "the content of track": {name: track.asset for name, track in self.tracks.items()},
            "the content of reward function": self.rewards,
        }


def make_plan(location: str, allow_code: bool = False, *, wait: bool = True) -> Plan:
    """Raises `InputError` for anything that would stop the tournament later."""
    tournament = read_tournament(location)
    if not wait:
        tournament = tournament.model_copy(update={"checkpoint_wait_s": 0.0})
    try:
        return resolve_plan(tournament, parent(location), allow_code)
    except InputError as error:
        raise InputError(f"{location}: {error}") from error


def resolve_plan(tournament: Tournament, base: str, allow_code: bool) -> Plan:
    from tournament_worker.policies.resolve import resolve_entrants
    from tournament_worker.policies.reward import resolve_reward
    from tournament_worker.race.checks import check_race
    from tournament_worker.track.library import load_track, resolve_track

    if tournament.simulator == "gazebo":
        _check_gazebo(tournament.gui)
    tracks = {
        name: resolve_track(name, base, tournament.track_dir, tournament.track_scale)
        for name in stage_tracks(tournament)
    }
    races = list(stage_races(tournament))
    for race, names in races:
        for name in names:
            check_race(race, load_track(tracks[name], race.reverse))
    paths = sorted({race.reward_function for race, _ in races if race.reward_function})
    rewards = {path: resolve_reward(join(base, path), allow_code) for path in paths}
    entrants = resolve_entrants(
        tournament.entrants,
        base,
        allow_code=allow_code,
        wait_s=tournament.checkpoint_wait_s,
        unloadable=tournament.unloadable,
    )
    if tournament.device != "cpu":
        from tournament_worker.policies.network.session import require_device

        require_device(tournament.device)
        entrants = [one.model_copy(update={"device": tournament.device}) for one in entrants]
    tournament = _with_the_models_car(tournament, entrants)
    plan = Plan(
        tournament=tournament, base=base, entrants=tuple(entrants), tracks=tracks, rewards=rewards
    )
    compete(tournament, plan.names, {})
    _warn_of_other_cars(plan, {race.car for race, _ in stage_races(tournament)})
    return plan


def refuse_ros_entrants(plan: Plan) -> None:
    """For work outside the ROS graph."""
    for entrant in plan.entrants:
        if entrant.kind == "ros":
            raise InputError(f"{entrant.name} is a ROS node, and races only on --engine ros")


def stage_races(tournament: Tournament) -> Iterator[tuple[Race, tuple[str, ...]]]:
    """Each stage's rules and tracks."""
    for stage in tournament.stages:
        yield (
            Race.model_validate(dict(tournament.race) | stage.race),
            stage.track or tournament.track,
        )


def _check_gazebo(gui: bool) -> None:
    from tournament_worker.sim.gazebo.gui import require_display
    from tournament_worker.sim.gazebo.installation import require_gazebo

    require_gazebo()
    if gui:
        require_display()


def _with_the_models_car(tournament: Tournament, entrants: Sequence[Entrant]) -> Tournament:
    """DeepRacer's settings name no car: its simulator picks the one that suits the model."""
    cars = {entrant.trained_on for entrant in entrants if entrant.trained_on}
    if tournament.deepracer is None or "car" in tournament.race.model_fields_set or len(cars) != 1:
        return tournament
    race = tournament.race.model_copy(update={"car": cars.pop()})
    return tournament.model_copy(update={"race": race})


def _warn_of_other_cars(plan: Plan, cars: set[str]) -> None:
    for entrant in plan.entrants:
        for car in sorted(cars - {entrant.trained_on}) if entrant.trained_on else ():
            _log.warning(
                "%s was trained on the %s car, but race.car is %s; it may drive badly",
                entrant.name,
                entrant.trained_on,
                car,
            )


def _differences(key: str, then: object, now: object) -> Iterator[str]:
    if isinstance(then, list) and isinstance(now, list) and key == "stages":
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        for name in {**then, **now}:
            inner = f"{key}.{name}".lstrip(".")
            if name in then and name in now:
                yield from _differences(inner, then[name], now[name])
            else:
                yield f"{inner} is {'gone' if name in then else 'new'}"
    elif then != now:
        yield f"{key} was {then!r} and is {now!r}"
