"""Opens the output of a run: a new one, or one whose finished heats still count."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool

from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.summary import HeatSummary
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import parse_sums
from tournament_worker.outputs.outbox import Outbox
from tournament_worker.outputs.repair import damaged_files, due_files
from tournament_worker.outputs.results_reader import refuse_newer_results
from tournament_worker.outputs.stored import (
    DamagedHeatError,
    StoredOutput,
    finished_heats,
    stored_plans,
    summary_as_stored,
    with_rendered_files,
)
from tournament_worker.outputs.untouched import is_untouched
from tournament_worker.race.fingerprint import differences
from tournament_worker.race.record import RULES_VERSION, HeatRecord
from tournament_worker.storage.locations import is_s3, join, open_store
from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)

_MOST_CHANGES_SHOWN = 5
_READERS = 8
"""Files are read by several threads, since each one on S3 takes a round trip."""


@dataclass
class Opened:
    plan: Plan
    """The stored one, if the tournament was finished under other rules."""
    results: dict[str, HeatSummary] = field(default_factory=dict)
    damaged: dict[str, list[str]] = field(default_factory=dict)
    """By heat, the files that must be made again."""
    rules: dict[str, int] = field(default_factory=dict)
    """The version under which each heat was raced."""
    broken: list[str] = field(default_factory=list)
    """The heats whose record or steps are not whole."""
    differences: dict[str, None] = field(default_factory=dict)


def open_output(
    stored: StoredOutput,
    plan: Plan,
    outbox: Outbox,
    quick: bool = False,
    reused: Sequence[Store] = (),
) -> Opened:
    """With `quick`, the files of a heat are not read if nobody has touched any of them.

    In a new output, entrants keep the colours that they have in those to be `reused`.
    """
    if stored.store.read(layout.PLAN) is None:
        if not plan.given_colours:
            plan = plan.keeping_colours(stored_plans(map(StoredOutput, reused)))
        outbox.remove()
        stored.save_plan(plan)
        outbox.take_over(stored.store)
        return Opened(plan)
    earlier = stored.plan()
    refuse_newer_results(stored.store)
    chosen, plan = plan.chosen_colours, plan.continuing(earlier)
    _refuse_changes(stored, plan, earlier)
    if chosen != earlier.chosen_colours:
        _log.info(
            "Entrants keep the colours that this output began with. For the file's, choose "
            "another --out, and --reuse this one."
        )
    stored.save_tracks(plan)
    outbox.take_over(stored.store)
    if plan.skipped != earlier.skipped and earlier.rules_version == RULES_VERSION:
        stored.save_plan(earlier.model_copy(update={"skipped": plan.skipped}))
        outbox.take_over(stored.store)
    found = _survey(stored, plan, quick)
    versions = {earlier.rules_version, *found.rules.values()}
    if len(versions) == 1 and not found.broken and earlier.progress(found.results).complete:
        _log.info("Resuming with %d heats already finished.", len(found.results))
        if versions == {RULES_VERSION}:
            return found
        _refuse_to_reread(stored, plan, earlier)
        _log.info(
            "This tournament was finished under version %d of the rules, and stands as raced. "
            "To race it under version %d, choose another --out.",
            *(earlier.rules_version, RULES_VERSION),
        )
        return replace(found, plan=earlier)
    _set_aside_what_cannot_count(stored, earlier, found)
    if earlier.rules_version != RULES_VERSION:
        stored.save_plan(plan)
        outbox.take_over(stored.store)
    _log.info("Resuming with %d heats already finished.", len(found.results))
    if found.differences:
        _log.warning("this tournament will mix two fingerprints: %s", "; ".join(found.differences))
    return found


def _refuse_changes(stored: StoredOutput, plan: Plan, earlier: Plan) -> None:
    if changes := plan.changes_since(earlier, upgrading=earlier.rules_version < RULES_VERSION):
        more = len(changes) - _MOST_CHANGES_SHOWN
        listed = "; ".join(changes[:_MOST_CHANGES_SHOWN] + [f"and {more} more"] * (more > 0))
        out = stored.store.location
        raise InputError(
            f"{out} holds another tournament: {listed}. Undo the change to resume it, or choose "
            f"another --out. With --reuse {out}, the heats that stay the same are not raced again."
        )


def _refuse_to_reread(stored: StoredOutput, plan: Plan, earlier: Plan) -> None:
    """Refuse a file that differs from a finished older output, but for what new rules change.

    That is an unnamed car, and the figures that a vehicle file inherits.
    """
    plan = plan.model_copy(update={"own_vehicles": earlier.own_vehicles})
    if "car" not in plan.tournament.race.model_fields_set:
        race = plan.tournament.race.model_copy(update={"car": earlier.tournament.race.car})
        tournament = plan.tournament.model_copy(update={"race": race})
        plan = plan.model_copy(update={"tournament": tournament})
    if changes := plan.changes_since(earlier):
        raise InputError(
            f"{stored.store.location} was finished under version {earlier.rules_version} of the "
            f"rules, and since then {changes[0]}. `tournament report` opens it as it is. To race "
            "this file, choose another --out."
        )


def _survey(stored: StoredOutput, plan: Plan, quick: bool) -> Opened:
    files = stored.heat_files()
    listed = stored.listed_files() | files.keys()

    def examine(heat: str) -> tuple[str, HeatRecord | None, list[str]]:
        try:
            record = stored.checked_record(heat)
            if quick and _is_untouched(stored.store, record):
                return heat, record, []
            stored.checked_steps(record)
            return heat, record, damaged_files(stored, record, listed)
        except DamagedHeatError:
            return heat, None, []

    found = Opened(plan)
    with ThreadPool(_READERS) as readers:
        each = map if quick and not is_s3(stored.store.location) else readers.imap
        for heat, record, damaged in each(examine, finished_heats(files)):
            if record is None:
                found.broken.append(heat)
                continue
            found.results[heat], found.rules[heat] = (
                summary_as_stored(record),
                record.fingerprint.rules,
            )
            if damaged:
                found.damaged[heat] = damaged
            if record.fingerprint.rules == RULES_VERSION:
                found.differences |= dict.fromkeys(differences(record))
    found.results = with_rendered_files(found.results, files)
    return found


def _is_untouched(store: Store, record: HeatRecord) -> bool:
    heat = record.order.id
    sums = parse_sums(store.read(layout.sums_key(heat)))
    due = (
        layout.record_key(heat),
        layout.steps_key(heat),
        *due_files(heat, record.cars, record.order.views),
    )
    return all(is_untouched(store, key, sums.get(key)) for key in {*due, *sums})


def _set_aside_what_cannot_count(stored: StoredOutput, earlier: Plan, found: Opened) -> None:
    """Move damaged and outdated heats to `superseded/`. Records go last, so it can be repeated."""
    store = stored.store
    if found.broken:
        _log.warning(
            "the record or the steps of heat %s are damaged; racing it again, and the heats that "
            "its result led to",
            ", ".join(found.broken[:_MOST_CHANGES_SHOWN]),
        )
        current = {heat for heat, rules in found.rules.items() if rules == RULES_VERSION}
        later = current - {fixture.id for fixture in earlier.progress(found.results).fixtures}
        folders = (f"{layout.SUPERSEDED}damaged-{number}/" for number in itertools.count(1))
        unused = next(folder for folder in folders if not store.sizes(folder))
        _move_heats(store, found, [*later, *found.broken], unused)
    for version in sorted(set(found.rules.values()) - {RULES_VERSION}):
        heats = [heat for heat, rules in found.rules.items() if rules == version]
        folder = f"{layout.SUPERSEDED}rules-{version}/"
        _log.warning(
            "%d heats were raced under version %d of the rules, and are raced again under version "
            "%d. Their records and files are kept in %s",
            *(len(heats), version, RULES_VERSION, f"{store.location.rstrip('/')}/{folder}"),
        )
        if store.read(folder + layout.PLAN) is None:
            for key in (layout.RESULTS, layout.STANDINGS, layout.REPORT):
                _copy(store, key, folder)
            StoredOutput(open_store(join(store.location, folder))).save_plan(earlier)
        store.delete(layout.REPORT)
        _move_heats(store, found, heats, folder)


def _move_heats(store: Store, found: Opened, heats: list[str], folder: str) -> None:
    files = defaultdict(list)
    for key in StoredOutput(store).heat_files():
        files[layout.heat_of(key)].append(key)
    for heat in heats:
        keys = sorted(files[heat], key=layout.record_key(heat).__eq__)
        for key in keys:
            _copy(store, key, folder)
        for key in keys:
            store.delete(key)
        for known in (found.results, found.damaged):
            known.pop(heat, None)


def _copy(store: Store, key: str, folder: str) -> None:
    if (content := store.read(key)) is not None:
        store.write(folder + key, content)
