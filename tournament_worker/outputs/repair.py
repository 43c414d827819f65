"""Finds the files of a stored heat that are missing or damaged, and makes them again."""

import io
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from tournament_worker.competition.summary import CarSummary
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum, dump_sums, parse_sums
from tournament_worker.outputs.clips import WHOLE_HEAT, rows_in
from tournament_worker.outputs.heat_files import (
    Shot,
    add_moments,
    derived_files,
    film_shots,
    shots_of,
)
from tournament_worker.outputs.outbox import Upload
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.outputs.untouched import mark_stored
from tournament_worker.race.record import CarResult, HeatRecord
from tournament_worker.spec.tournament import VIEWS, SimulatorName, View


def due_files(
    heat: str, cars: Sequence[CarResult | CarSummary], views: Sequence[View]
) -> list[str]:
    """What a heat must have beside its record and its steps. A video that failed is still due."""
    keys = list(derived_files(heat, [car.name for car in cars], any(car.simtrace for car in cars)))
    for car in cars:
        keys += [*car.videos, *(layout.video_key(car.name, heat, view) for view in views)]
    return list(dict.fromkeys(keys))


def damaged_files(stored: StoredOutput, record: HeatRecord, listed: Collection[str]) -> list[str]:
    """The heat's files that are missing or damaged. Rendered ones in `listed` are checked too."""
    heat, store = record.order.id, stored.store
    keys = due_files(heat, record.cars, record.order.views)
    makers = derived_files(heat, [car.name for car in record.cars])
    keys += [key for key in (*makers, *_videos(record)) if key in listed and key not in keys]
    sums = parse_sums(store.read(layout.sums_key(heat)))
    # Moments are never due: early outputs have none, and they may have failed.
    moments = layout.moments_key(heat)
    if record.incidents and (moments in sums or store.read(moments) is not None):
        keys.append(moments)

    def is_whole(key: str, content: bytes) -> bool:
        if key in sums:
            return checksum(content) == sums[key]
        if key.endswith(".mp4"):
            return _has_all_its_frames(content)
        if key.endswith(".js"):
            return is_whole_script(content)
        stored.track(record.order)
        # Their last digits may differ on another processor, but not the number of their values.
        fresh = makers[key](record, stored.steps(heat))
        return content.count(b",") == fresh.count(b",") and content.endswith(fresh[-1:])

    damaged = [key for key in keys if not is_whole(key, store.read(key) or b"")]
    steps = layout.steps_key(heat)
    lists_all = sums.keys() >= {layout.record_key(heat), *keys} - set(damaged)
    # Records of the first rules come from a release that kept no checksums.
    if record.fingerprint.rules > 1 and not (
        lists_all and sums.get(steps) == checksum(store.read(steps) or b"")
    ):
        damaged.append(layout.sums_key(heat))
    return damaged


def remake(
    stored: StoredOutput,
    record: HeatRecord,
    keys: Collection[str],
    simulator: SimulatorName = "builtin",
) -> list[str]:
    """Store these files of a heat anew. Returns why each video that failed did so."""
    heat, store = record.order.id, stored.store
    stored.track(record.order)
    trials, moments = stored.checked_steps(record), layout.moments_key(heat)
    sums = parse_sums(store.read(layout.sums_key(heat)))
    makers = derived_files(heat, [car.name for car in record.cars])
    shots = {key: shot for key, shot in _videos(record).items() if key in keys}
    with tempfile.TemporaryDirectory() as folder:
        upload = Upload(Path(folder))
        upload.add({key: make(record, trials) for key, make in makers.items() if key in keys})
        if moments in keys:
            add_moments(upload, record, trials)
        billed = stored.with_billing(record) if shots else record
        failures = film_shots(upload, billed, trials, shots, simulator)
        for key in keys:
            if (path := upload.path(key)).exists():
                sums[key] = checksum(path.read_bytes())
                store.take(key, path)
                mark_stored(store, key, sums[key])
            elif key == moments and key in sums:
                del sums[key]
                store.delete(key)
    if layout.sums_key(heat) in keys:
        others = (layout.record_key(heat), moments, *makers, *_videos(record))
        # The steps are listed anew, since they have just been checked against the record.
        sums = {key: sums[key] for key in others if key in sums}
        for key in {layout.steps_key(heat), *others} - sums.keys():
            if found := store.read(key):
                sums[key] = checksum(found)
    store.write(layout.sums_key(heat), dump_sums(sums))
    return failures


def add_simtraces(stored: StoredOutput, record: HeatRecord) -> list[str]:
    """Make those of a heat's simtraces and moments that are not stored. Returns the simtraces."""
    heat = record.order.id
    simtraces = [layout.simtrace_key(car.name, heat) for car in record.cars]
    keys = [*simtraces, *[layout.moments_key(heat)] * bool(record.incidents)]
    sums = parse_sums(stored.store.read(layout.sums_key(heat)))

    def is_stored(key: str) -> bool:
        if not (content := stored.store.read(key)):
            return False
        # A release that kept no checksums wrote its simtraces at once.
        return checksum(content) == sums[key] if key in sums else record.order.simtrace

    if lacking := [key for key in keys if not is_stored(key)]:
        remake(stored, record, lacking)
    return simtraces


def is_whole_script(content: bytes | None) -> bool:
    """Whether a replay or a heat's moments were written to the end."""
    return (content or b"").endswith(b");\n")


def _videos(record: HeatRecord) -> dict[str, Shot]:
    """Every video that the heat could have."""
    spans = {
        slot: [*dict.fromkeys([WHOLE_HEAT, *map(rows_in, car.videos)])]
        for slot, car in enumerate(record.cars)
    }
    return shots_of(record, VIEWS, spans)


def _has_all_its_frames(content: bytes) -> bool:
    import av

    try:
        with av.open(io.BytesIO(content), "r", format="mp4") as container:
            whole = sum(bool(each.size) and not each.is_corrupt for each in container.demux())
            return [stream.frames for stream in container.streams] == [whole] and whole > 0
    except (av.FFmpegError, OSError):
        return False
