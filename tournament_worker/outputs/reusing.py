"""Takes heats from other outputs, instead of racing them again."""

import functools
import itertools
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import NewerVersionError
from tournament_worker.base.process_map import process_map
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum, dump_sums, parse_sums
from tournament_worker.outputs.heat_files import Footage, derived_files, with_files
from tournament_worker.outputs.record_file import parse_record
from tournament_worker.outputs.report.replay import replay_key
from tournament_worker.outputs.steps_file import dump_steps
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.outputs.untouched import is_untouched, mark_stored
from tournament_worker.race.fingerprint import differences, fingerprint
from tournament_worker.race.heat_key import heat_key
from tournament_worker.race.order import HeatOrder
from tournament_worker.race.record import HeatRecord
from tournament_worker.spec.tournament import CAR_VIEWS, SimulatorName, View
from tournament_worker.storage.copying import (
    Item,
    Result,
    copy,
    flush,
    flushing,
    overlapped,
    write_unflushed,
)
from tournament_worker.storage.locations import is_s3
from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)

_WORTH_PROCESSES = 2000
"""Fewer heats are taken sooner than processes could start."""
_OWN_FAULT = re.compile(
    r"not a finite number|\bException\b"
    r"|\b(Assertion|Index|Key|Name|NotImplemented|Runtime|UnboundLocal|Value|ZeroDivision)Error\b"
)
"""Reasons for a forfeit that another machine would not change."""


class Taken(NamedTuple):
    record: HeatRecord
    missing: list[str]
    """Files that the other output lacks, or that show other names or colours. They must be made."""


class EarlierOutput:
    """It is only read, and not before a heat is asked of it."""

    def __init__(self, store: Store, simulator: SimulatorName) -> None:
        self.store, self._simulator = store, simulator

    def take(self, orders: Sequence[HeatOrder], target: Store) -> Iterator[Taken]:
        """Store in `target` those heats that this output holds, under their new ids and names."""
        rest, plain = [], EarlierOutput(self.store, self._simulator)  # Small enough to send.
        with flushing(target):
            namesakes = self._map(functools.partial(plain._take_namesake, target), orders, target)
            for order, taken in zip(orders, namesakes, strict=True):
                if taken:
                    yield taken
                else:
                    rest.append(order)
            held = [(order, heats) for order in rest if (heats := self._heats.get(heat_key(order)))]
            for taken, damaged in self._map(
                functools.partial(plain._take_one_of, target), held, target
            ):
                for heat in damaged:
                    why = self._why_unreadable(heat, "it is damaged")
                    _log.warning("heat %s in %s is not reused: %s", heat, self.store.location, why)
                if taken:
                    yield taken
        if held or len(rest) < len(orders):
            flush(target)

    def _map(
        self, work: Callable[[Item], Result], items: Sequence[Item], target: Store
    ) -> Iterator[Result]:
        in_folders = not (is_s3(self.store.location) or is_s3(target.location))
        if in_folders and len(items) >= _WORTH_PROCESSES:
            return process_map(work, items)
        return overlapped(work, items, self.store, target)

    def _take_namesake(self, target: Store, order: HeatOrder) -> Taken | None:
        """While the field stays the same, so do the ids, and nothing need be searched."""
        if order.pairing:  # Whether it may be reused also depends on the heats before it.
            return None
        record, sums = self._whole_record(order.id)
        if record and _as_json(record.order) == _as_json(order) and not self._objection(record):
            return self._copy(record, sums, order, target)
        return None

    @functools.cached_property
    def _heats(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """By key, the id of each heat that may be reused, and the names of its entrants."""
        heats: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        refused: Counter[str] = Counter()
        ids = StoredOutput(self.store).heat_ids()
        contents = overlapped(self.store.read, map(layout.record_key, ids), self.store)
        paired: dict[tuple[str, int], tuple[str, HeatOrder]] = {}
        for heat, content in zip(ids, contents, strict=True):
            if (record := _parse(content)) is None:
                refused[self._why_unreadable(heat, "the record is damaged")] += 1
            elif why := self._objection(record):
                refused[self._why_refused(heat, why)] += 1
            elif pairing := record.order.pairing:
                paired[pairing.id, pairing.heat] = heat, record.order
            else:
                heats[heat_key(record.order)][heat] = _names(record.order)
        unbroken: Counter[str] = Counter()
        for (pairing_id, number), (heat, order) in sorted(paired.items()):
            if number == unbroken[pairing_id] + 1:
                unbroken[pairing_id] = number
                heats[heat_key(order)][heat] = _names(order)
            else:
                refused["a learner's earlier heat is missing, or cannot be reused"] += 1
        for why, count in refused.items():
            where = f"{count} of the {len(ids)} heats in {self.store.location}"
            _log.warning("%s cannot be reused: %s", where, why)
        return heats

    def _why_unreadable(self, heat: str, otherwise: str) -> str:
        try:
            StoredOutput(self.store).refuse_newer_heat(heat)
        except NewerVersionError:
            return "a newer version stored it. Upgrade tournament_worker to reuse it"
        return otherwise

    def _why_refused(self, heat: str, objection: str) -> str:
        """Damage can look like another processor or version."""
        try:
            StoredOutput(self.store).checked_record(heat)
        except InputError:
            return "the record is damaged"
        return objection

    def _objection(self, record: HeatRecord) -> str:
        if record.order.simulator != self._simulator:
            return f"the simulator was {record.order.simulator}"
        if record.fingerprint != fingerprint(self._simulator):
            return "; ".join(differences(record)) or "the record does not name all the software"
        if any(entrant.kind == "ros" for entrant in record.order.entrants):
            return "a ROS node drove"
        if any(entrant.device != "cpu" for entrant in record.order.entrants):
            return "a GPU may give another result each time"
        pairs = zip(record.cars, record.order.entrants, strict=True)
        ran = (car for car, one in pairs if one.kind == "python" and not one.unloadable)
        if any(car.status == "forfeit" and not _OWN_FAULT.search(car.reason or "") for car in ran):
            return "code forfeited, perhaps for want of a package, memory or a permission"
        if record.order.pairing and not all(map(layout.heat_of, record.warnings)):
            # A video's warning starts with its file, and bears on no later heat.
            return "a learner or its reward function failed"
        return "" if record.repeatable else "; ".join(record.not_repeatable_because)

    def _take_one_of(
        self, target: Store, wanted: tuple[HeatOrder, dict[str, tuple[str, ...]]]
    ) -> tuple[Taken | None, list[str]]:
        """With the ids of damaged ones. One with the right names goes first, to spare filming."""
        (order, heats), damaged = wanted, list[str]()
        for heat in sorted(heats, key=lambda heat: heats[heat] != _names(order)):
            record, sums = self._whole_record(heat)
            if record and not _is_the_same_heat(record, order):
                continue
            if record and (taken := self._copy(record, sums, order, target)):
                return taken, damaged
            damaged.append(heat)
        return None, damaged

    def _whole_record(self, heat: str) -> tuple[HeatRecord | None, dict[str, str]]:
        key, sums = layout.record_key(heat), parse_sums(self.store.read(layout.sums_key(heat)))
        return _parse(self._read_if_whole(key, sums)), sums

    def _read_if_whole(self, key: str, sums: dict[str, str]) -> bytes | None:
        content = self.store.read(key) if key in sums else None
        return content if content is not None and checksum(content) == sums[key] else None

    def _is_whole(self, key: str, sums: dict[str, str]) -> bool:
        return is_untouched(self.store, key, sums.get(key)) or bool(self._read_if_whole(key, sums))

    def _copy(
        self, then: HeatRecord, old_sums: dict[str, str], order: HeatOrder, target: Store
    ) -> Taken | None:
        """None if the steps are damaged. The record goes last, as it marks the heat as finished."""
        old, new = then.order.id, order.id
        if not self._is_whole(layout.steps_key(old), old_sums):
            return None
        record, files, missing = _relabelled(then, order), {}, []
        sums = {layout.steps_key(new): old_sums[layout.steps_key(old)]}
        if then.order.simtrace == order.simtrace:
            copy(self.store, layout.steps_key(old), target, layout.steps_key(new))
        else:
            files[layout.steps_key(new)] = dump_steps(order, StoredOutput(self.store).steps(old))
        for key, old_key in _origins(then, order).items():
            if not old_key or not self._is_whole(old_key, old_sums):
                missing.append(key)
            elif new != old and key in (replay_key(new), layout.moments_key(new)):
                # Each starts with the heat's id.
                ids = (json.dumps(heat).encode() for heat in (old, new))
                files[key] = (self.store.read(old_key) or b"").replace(next(ids), next(ids), 1)
            else:
                copy(self.store, old_key, target, key)
                sums[key] = old_sums[old_key]
        files[layout.record_key(new)] = record.model_dump_json().encode()
        sums |= {key: checksum(content) for key, content in files.items()}
        write_unflushed(target, layout.sums_key(new), dump_sums(sums))
        for key, content in files.items():
            write_unflushed(target, key, content)
            mark_stored(target, key, sums[key])
        return Taken(record, missing)


def _parse(content: bytes | None) -> HeatRecord | None:
    try:
        return parse_record(content or b"", "")
    except NewerVersionError:
        return None


def _as_json(order: HeatOrder) -> str:
    """To compare by: an option of 1 equals one of 1.0 or true, though code can tell them apart."""
    return order.model_dump_json()


def _names(order: HeatOrder) -> tuple[str, ...]:
    return tuple(entrant.name for entrant in order.entrants)


def _is_the_same_heat(record: HeatRecord, order: HeatOrder) -> bool:
    """The output may have changed since it was searched. A forfeit's reason may quote a name."""
    return heat_key(record.order) == heat_key(order) and all(
        then == now
        for car, then, now in zip(record.cars, record.order.entrants, order.entrants, strict=True)
        if car.status == "forfeit"
    )


def _relabelled(record: HeatRecord, order: HeatOrder) -> HeatRecord:
    names = _names(order)
    cars = [car.model_copy(update={"name": n}) for car, n in zip(record.cars, names, strict=True)]
    views = [view for view in dict.fromkeys(order.views) if view in CAR_VIEWS]
    videos = {
        slot: [layout.video_key(name, order.id, view) for view in views]
        for slot, name in enumerate(names)
    }
    # A warning that starts with a file's key says that the other output lacks that video.
    warnings = tuple(text for text in record.warnings if not layout.heat_of(text))
    changes = {"order": order, "cars": cars, "warnings": warnings, "reused": True}
    return with_files(record.model_copy(update=changes), Footage(videos))


def _origins(record: HeatRecord, now: HeatOrder) -> dict[str, str | None]:
    """For each file that is made from the steps, the key of the same file in the other output."""
    then = record.order
    old_keys, keys = (derived_files(one.id, _names(one), now.simtrace) for one in (then, now))
    origins: dict[str, str | None] = dict(zip(keys, old_keys, strict=True))
    if record.incidents and now.simtrace:
        origins[layout.moments_key(now.id)] = layout.moments_key(then.id)
    for name, view in itertools.product(_names(now), now.views):
        looks_the_same = _on_screen(then, view) == _on_screen(now, view)
        old_key = layout.video_key(name, then.id, view) if looks_the_same else None
        origins[layout.video_key(name, now.id, view)] = old_key
    return origins


def _on_screen(order: HeatOrder, view: View) -> tuple[object, ...]:
    """What a video may show that is no part of the heat's key."""
    billing = order.billing
    titles = (billing.occasion, order.track.name) if view == "broadcast" else ()
    return _names(order), billing.colours, billing.event, *titles
