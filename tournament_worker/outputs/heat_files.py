"""Packs everything that is stored of one heat into an upload."""

import contextlib
import errno
import functools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from tournament_worker.base.disk import is_disk_full
from tournament_worker.base.errors import DamagedCacheError
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum, dump_sums
from tournament_worker.outputs.clips import WHOLE_HEAT, footage_key
from tournament_worker.outputs.metrics import metrics
from tournament_worker.outputs.outbox import Upload
from tournament_worker.outputs.report.replay import replay_key, replay_script
from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.outputs.steps_file import dump_steps, parse_steps
from tournament_worker.outputs.untouched import mark
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps
from tournament_worker.spec.tournament import SimulatorName, View
from tournament_worker.storage.folder import explained

_log = logging.getLogger(__name__)

Maker: TypeAlias = Callable[[HeatRecord, Sequence[TrialSteps]], bytes]


class Shot(NamedTuple):
    """What one video shows."""

    view: View
    slot: int
    span: range


@dataclass
class Footage:
    """The cars' own videos that are in an upload."""

    keys: dict[int, list[str]] = field(default_factory=dict)
    """By slot."""
    warnings: list[str] = field(default_factory=list)


def add_videos(
    upload: Upload,
    record: HeatRecord,
    trials: Sequence[TrialSteps],
    views: Sequence[View],
    spans: Mapping[int, Sequence[range]] | None = None,
) -> Footage:
    """Film every car, or by slot a clip of each span. A broadcast is always of the whole heat."""
    shots = shots_of(record, views, spans)
    footage = Footage(warnings=film_shots(upload, record, trials, shots))
    for key, shot in shots.items():
        # With no frame to show there is no file.
        if shot.view != "broadcast" and upload.path(key).exists():
            footage.keys.setdefault(shot.slot, []).append(key)
    return footage


def shots_of(
    record: HeatRecord, views: Sequence[View], spans: Mapping[int, Sequence[range]] | None = None
) -> dict[str, Shot]:
    """By key, these views of every car, or by slot of each span."""
    spans = dict.fromkeys(range(len(record.cars)), (WHOLE_HEAT,)) if spans is None else spans
    heat = record.order.id
    return {
        footage_key(record.cars[slot].name, heat, view, span): (
            Shot(view, 0, WHOLE_HEAT) if view == "broadcast" else Shot(view, slot, span)
        )
        for slot in spans
        for view in views
        for span in spans[slot]
    }


def film_shots(
    upload: Upload,
    record: HeatRecord,
    trials: Sequence[TrialSteps],
    shots: Mapping[str, Shot],
    simulator: SimulatorName = "builtin",
) -> list[str]:
    """Film each under its key. A failure costs that video alone, and gives a warning."""
    warnings: list[str] = []
    with contextlib.ExitStack() as stack:
        studio = None
        for key, shot in shots.items():
            with _costing_only(upload, key, warnings.append):
                from tournament_worker.outputs.video.making import Studio  # It loads the codecs.

                studio = studio or stack.enter_context(Studio(record, trials, simulator))
                studio.film(*shot, upload.path(key))
    return warnings


def add_moments(upload: Upload, record: HeatRecord, trials: Sequence[TrialSteps]) -> None:
    """For a heat with incidents. The report can do without them, so a failure is only logged."""
    if record.incidents:
        key = layout.moments_key(record.order.id)
        with _costing_only(upload, key, _log.warning):
            from tournament_worker.outputs.report.moments import moments_script  # It loads cameras.

            upload.path(key).write_bytes(moments_script(record, trials))


@contextlib.contextmanager
def _costing_only(upload: Upload, key: str, warn: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except DamagedCacheError:  # Racing again mends it, and leaves no warning in the record.
        raise
    except Exception as error:  # Whatever the codecs raise, or their import.
        upload.path(key).unlink(missing_ok=True)
        if is_disk_full(error):
            with explained(upload.folder):
                raise OSError(errno.ENOSPC, str(error)) from error
        warn(f"{key} could not be made: {error}")


def with_files(record: HeatRecord, footage: Footage) -> HeatRecord:
    """The record as it is stored, which names the heat's files."""
    heat, cars = record.order.id, []
    for slot, car in enumerate(record.cars):
        keys = {
            "simtrace": layout.simtrace_key(car.name, heat) if record.order.simtrace else None,
            "metrics": layout.metrics_key(car.name, heat),
            "videos": tuple(footage.keys.get(slot, ())),
        }
        cars.append(car.model_copy(update=keys))
    warnings = (*record.warnings, *footage.warnings)
    return record.model_copy(update={"cars": tuple(cars), "warnings": warnings})


def seal_heat(upload: Upload, record: HeatRecord, trials: list[TrialSteps]) -> None:
    """Complete an upload that holds the videos, steps and record, with what follows from them."""
    heat = record.order.id
    makers = derived_files(heat, [car.name for car in record.cars], record.order.simtrace)
    files = {key: make(record, trials) for key, make in makers.items()}
    if record.order.simtrace:
        add_moments(upload, record, trials)
    pictures = [key for car in record.cars for key in car.videos]
    pictures += (
        k for k in (layout.film_key(heat), layout.moments_key(heat)) if upload.path(k).exists()
    )
    sums = {key: checksum(content) for key, content in files.items()}
    sources = [layout.steps_key(heat), layout.record_key(heat)]
    sums |= {key: checksum(upload.path(key).read_bytes()) for key in (*pictures, *sources)}
    files[layout.sums_key(heat)] = dump_sums(sums)
    upload.add(files)
    for key, sha256 in sums.items():
        mark(upload.path(key), sha256)
    upload.seal([*pictures, *files, *sources])


def derived_files(heat: str, names: Sequence[str], simtraces: bool = True) -> dict[str, Maker]:
    """By key, what makes each file that follows from a heat's record and steps, but for pictures.

    Whatever is listed here is stored, checksummed, verified and, if it is lost, made again.
    """
    makers: dict[str, Maker] = {replay_key(heat): replay_script}
    for slot, name in enumerate(names):
        if simtraces:
            makers[layout.simtrace_key(name, heat)] = functools.partial(simtrace, slot=slot)
        makers[layout.metrics_key(name, heat)] = functools.partial(metrics, slot=slot)
    return makers


def pack_heat(upload: Upload, record: HeatRecord, trials: list[TrialSteps]) -> HeatRecord:
    record = with_files(record, add_videos(upload, record, trials, record.order.views))
    add_record(upload, record, trials)
    seal_heat(upload, record, trials)
    return record


def add_record(upload: Upload, record: HeatRecord, trials: list[TrialSteps]) -> None:
    """From these two files, another process can film the heat or seal it."""
    heat, content = record.order.id, record.model_dump_json().encode()
    steps = dump_steps(record.order, trials)
    upload.add({layout.record_key(heat): content, layout.steps_key(heat): steps})


def read_record(upload: Upload, heat: str) -> tuple[HeatRecord, list[TrialSteps]]:
    record = HeatRecord.model_validate_json(upload.path(layout.record_key(heat)).read_bytes())
    return record, parse_steps(upload.path(layout.steps_key(heat)).read_bytes())
