"""Packs everything that is stored of one heat into an upload."""

import errno
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum, dump_sums
from tournament_worker.outputs.metrics import metrics
from tournament_worker.outputs.outbox import Upload
from tournament_worker.outputs.report.replay import replay_files
from tournament_worker.outputs.simtrace import simtrace
from tournament_worker.race.record import HeatRecord
from tournament_worker.race.steps import TrialSteps, pack, unpack
from tournament_worker.spec.tournament import View
from tournament_worker.storage.folder import explained
from tournament_worker.track.library import load_track


@dataclass
class Footage:
    """The videos that are in an upload."""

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
    """Film every car, or only some spans of steps by slot. A failure costs that video alone."""
    footage = Footage()
    for slot in range(len(record.cars)) if spans is None else spans:
        for view in dict.fromkeys(views):
            key = layout.video_key(record.cars[slot].name, record.order.id, view)
            try:
                _film(upload.path(key), record, trials, slot, view, spans[slot] if spans else None)
            except Exception as error:  # Whatever the codecs raise, or their import.
                upload.path(key).unlink(missing_ok=True)
                if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                    with explained(upload.folder):
                        raise OSError(errno.ENOSPC, str(error)) from error
                footage.warnings.append(f"{key} could not be made: {error}")
            if upload.path(key).exists():  # With no frame to show there is no file.
                footage.keys.setdefault(slot, []).append(key)
    return footage


def _film(
    path: Path,
    record: HeatRecord,
    trials: Sequence[TrialSteps],
    slot: int,
    view: View,
    spans: Sequence[range] | None,
) -> None:
    from tournament_worker.outputs.video.encoder import encode
    from tournament_worker.outputs.video.film import WHOLE_HEAT, film

    encode(
        film(record, trials, slot, view, spans or WHOLE_HEAT),
        path,
        record.order.vehicle.control_rate_hz,
    )


def seal_heat(
    upload: Upload, record: HeatRecord, trials: list[TrialSteps], footage: Footage
) -> HeatRecord:
    """Add the steps and what follows from them, then the record, which now names it all."""
    heat, cars = record.order.id, []
    for slot, car in enumerate(record.cars):
        keys = {
            "simtrace": layout.simtrace_key(car.name, heat),
            "metrics": layout.metrics_key(car.name, heat),
            "videos": tuple(footage.keys.get(slot, ())),
        }
        cars.append(car.model_copy(update=keys))
    warnings = (*record.warnings, *footage.warnings)
    record = record.model_copy(update={"cars": tuple(cars), "warnings": warnings})
    files, videos = derived_files(record, trials), [key for car in cars for key in car.videos]
    sums = {key: checksum(content) for key, content in files.items()}
    sums |= {key: checksum(upload.path(key).read_bytes()) for key in videos}
    files[layout.sums_key(heat)] = dump_sums(sums)
    files[layout.steps_key(heat)] = pack(trials)
    files[layout.record_key(heat)] = record.model_dump_json().encode()
    upload.add(files)
    upload.seal([*videos, *files])
    return record


def derived_files(record: HeatRecord, trials: Sequence[TrialSteps]) -> dict[str, bytes]:
    """The replay, and each car's simtrace and metrics."""
    order, files = record.order, replay_files(record, trials)
    lap_m = load_track(order.track, order.race.reverse).length_m
    for slot, car in enumerate(record.cars):
        files[layout.simtrace_key(car.name, order.id)] = simtrace(
            trials, slot, lap_m, order.vehicle
        )
        files[layout.metrics_key(car.name, order.id)] = metrics(record, trials, slot)
    return files


def pack_heat(upload: Upload, record: HeatRecord, trials: list[TrialSteps]) -> HeatRecord:
    return seal_heat(upload, record, trials, add_videos(upload, record, trials, record.order.views))


def add_draft(upload: Upload, record: HeatRecord, trials: list[TrialSteps]) -> None:
    """Leave what another process needs to film the heat. `seal_heat` replaces it."""
    heat = record.order.id
    draft = record.model_dump_json().encode()
    upload.add({layout.record_key(heat): draft, layout.steps_key(heat): pack(trials)})


def read_draft(upload: Upload, heat: str) -> tuple[HeatRecord, list[TrialSteps]]:
    record = HeatRecord.model_validate_json(upload.path(layout.record_key(heat)).read_bytes())
    return record, unpack(upload.path(layout.steps_key(heat)).read_bytes())
