"""Validates a tournament file or one model, and tries each entrant, without racing."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tournament_worker.base.errors import InputError, about
from tournament_worker.base.processes import available_cores
from tournament_worker.competition.plan import Parts, assemble, find_parts, warn_of_other_cars
from tournament_worker.confinement.settings import keep_private
from tournament_worker.policies.admission import (
    namesakes,
    refuse_duplicates,
    refuse_unloadable,
    warn_of_twins,
)
from tournament_worker.policies.assumptions import assumptions
from tournament_worker.policies.car_choice import with_the_fields_car
from tournament_worker.policies.code.learner import HOOKS, hooks_of
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.owners_message import (
    forfeit_reason,
    namesake_reason,
    owners_message,
)
from tournament_worker.policies.resolve import find_entrants
from tournament_worker.race.heat_runner import HeatRunner
from tournament_worker.race.learners import LOSES
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.short_drive import short_drive
from tournament_worker.running.check_report import (
    CheckedEntrant,
    CheckedTrack,
    CheckReport,
    messages_text,
)
from tournament_worker.running.estimate import estimate_s
from tournament_worker.running.file_or_model import is_tournament
from tournament_worker.running.league.round_check import check_rounds
from tournament_worker.running.league.round_plan import as_league
from tournament_worker.season.publishing import check_season
from tournament_worker.spec.entrant import EntrantSpec
from tournament_worker.spec.race import Race
from tournament_worker.spec.reader import read_tournament
from tournament_worker.spec.simulator_choice import refuse_idle_gui
from tournament_worker.spec.stages import Stage
from tournament_worker.spec.tournament import SimulatorName
from tournament_worker.storage.locations import parent
from tournament_worker.track.library import load_track, resolve_track

_log = logging.getLogger(__name__)

_FACTS = {"name", "kind", "sensors", "checkpoint", "sha256", "trained_on", "unloadable"}


def check(
    file: str,
    checkpoint: str,
    workers: int | None,
    allow_code: bool,
    simulator: SimulatorName | None = None,
) -> CheckReport:
    if is_tournament(file):
        return _check_tournament(file, workers or available_cores(), allow_code, simulator)
    keep_private(parent(file))
    entry = EntrantSpec(model=file, checkpoint=checkpoint)
    entrants = find_entrants([entry], ".", allow_code=allow_code)
    warn_of_twins(entrants)
    track = resolve_track("oval", ".", None)
    races = ((one, with_the_fields_car(Race(), [one])) for one in entrants)
    orders = [HeatOrder(id="check", seed=0, track=track, entrants=(e,), race=r) for e, r in races]
    checked = _try_entrants(entrants, orders, ".")
    if any(one.unloadable for one in entrants):
        _show_the_rest(checked)
        refuse_unloadable(entrants, with_remedy=False)
    return CheckReport(checked)


def fault_in(test_drive: str) -> str:
    """Why the entrant forfeited its test drive, or nothing."""
    return test_drive.partition(": it forfeits: ")[2]


def _check_tournament(
    file: str, workers: int, allow_code: bool, simulator: SimulatorName | None
) -> CheckReport:
    tournament = read_tournament(file, simulator)
    if tournament.season:
        tournament = as_league(tournament, file)
    policy = tournament.unloadable
    with about(file):
        refuse_idle_gui(tournament)
        at_once = tournament.model_copy(update={"checkpoint_wait_s": 0.0})
        parts = find_parts(at_once, parent(file), allow_code)
        if tournament.season:
            check_season(tournament.season, parts.base)
        warn_of_twins(parts.entrants)
        try:
            if policy == "refuse":
                refuse_unloadable(parts.entrants)
            refuse_duplicates(parts.entrants, policy)
            plan = assemble(parts).with_tracks_as_found()
        except InputError as error:
            raise _refusal(parts, error) from error
    if tournament.season:
        check_rounds(file, plan, allow_code)
    warn_of_other_cars(plan)
    progress = plan.progress({})
    first = progress.pending[0]
    orders = [
        None if one.unloadable else plan.order(first._replace(names=(one.name,)))
        for one in parts.entrants
    ]
    has_node = any(entrant.kind == "ros" for entrant in plan.entrants)
    return CheckReport(
        entrants=_try_entrants(parts.entrants, orders, parts.base, policy),
        tracks=tuple(
            CheckedTrack(t.name, load_track(t).length_m, t.edition) for t in plan.tracks.values()
        ),
        cars=tuple(plan.tournament.cars),
        expected_heats=progress.expected_heats,
        may_end_early=any(stage.until or stage.best_of > 1 for stage in plan.tournament.stages),
        estimated_s=None if has_node else estimate_s(plan, progress, workers),
        workers=workers,
        notes=tuple(plan.notes),
    )


def _refusal(parts: Parts, error: InputError) -> InputError:
    """The error with all else that owners must mend, so that one round of messages is enough."""
    policy = parts.tournament.unloadable
    is_typed_alone = [one.model for one in parts.entrants] == [parts.tournament.entrants[0].model]
    has_faults = any(one.unloadable for one in parts.entrants) or namesakes(parts.entrants, policy)
    if is_typed_alone or not has_faults:
        return error
    orders = [None if one.unloadable else _without_a_field(parts, one) for one in parts.entrants]
    checked = _try_entrants(parts.entrants, orders, parts.base, policy)
    _show_the_rest(checked)
    return InputError(f"{error}\n\n{messages_text(checked)}")


def _show_the_rest(checked: Sequence[CheckedEntrant]) -> None:
    """A check that raises has no report."""
    for one in checked:
        if not one.unloadable:
            _log.info("%s", one)


def _without_a_field(parts: Parts, entrant: Entrant) -> HeatOrder | None:
    """A heat under the first stage's rules, unless it is those that are refused."""
    first = parts.tournament.stages[0]
    race = {key: value for key, value in first.race.items() if key != "timed"}
    solo = Stage(format="time_trial", track=first.track, race=race)
    tournament = parts.tournament.model_copy(update={"stages": (solo,)})
    with contextlib.suppress(InputError):
        plan = assemble(parts._replace(tournament=tournament, entrants=[entrant]))
        return plan.order(plan.progress({}).pending[0])
    return None


def _try_entrants(
    entrants: Sequence[Entrant],
    orders: Sequence[HeatOrder | None],
    base: str,
    policy: str = "refuse",
) -> tuple[CheckedEntrant, ...]:
    """Each order holds that entrant alone."""
    groups = {id(one): group for group in namesakes(entrants, policy) for one in group}
    checked = []
    with contextlib.closing(HeatRunner()) as runner:
        for entrant, order in zip(entrants, orders, strict=True):
            one = _tried(runner, entrant, order)
            fault = fault_in(one.test_drive or "")
            reasons = [entrant.unloadable, fault and forfeit_reason(entrant, fault)]
            if LOSES in (drive := one.test_drive or ""):
                reasons.append(f"it {LOSES}{drive.partition(LOSES)[2]}. Mend it.")
            if group := groups.get(id(entrant)):
                reasons.append(namesake_reason(entrant, group))
            messages = [owners_message(entrant.model, base, why) for why in reasons if why]
            skipped = bool(entrant.unloadable) and policy == "skip"
            checked.append(replace(one, message=" ".join(messages) or None, skipped=skipped))
    return tuple(checked)


def _tried(runner: HeatRunner, entrant: Entrant, order: HeatOrder | None) -> CheckedEntrant:
    facts = entrant.model_dump(include=_FACTS)
    if order and not entrant.unloadable and entrant.kind != "ros":
        facts["assumptions"] = (*assumptions(entrant), *_learning(entrant))
        facts["test_drive"] = short_drive(runner, order)
    return CheckedEntrant(**facts, version=entrant.version)


def _learning(entrant: Entrant) -> Iterator[str]:
    """Both hooks are optional, so this is where a misspelt one shows."""
    if entrant.learns:
        hooks = hooks_of(entrant)
        has = (f"{'has' if hook in hooks else 'has no'} {hook}" for hook in HOOKS)
        yield f"learns: it keeps its state through a pairing, and {' and '.join(has)}"
