"""Copies of a finished tournament's outputs, under the keys that a DeepRacer job names."""

import hashlib
import json
import logging
import posixpath
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tournament_worker.competition.fixtures import Match
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.summary import CarSummary, Results
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.spec.job import REPORT_FILE, Job, JobOutputs
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.locations import is_s3, join, open_store, parent, split_s3
from tournament_worker.storage.protocol import Store

TIME_KEY = "deepracer_time.txt"
"""Keeps the value of `{time}`, so that a run that is repeated fills the same keys again."""

log = logging.getLogger(__name__)


def export_job(
    stored: StoredOutput, tournament: Tournament, progress: Progress, results: Results
) -> None:
    """Does nothing for a tournament without a `deepracer` section."""
    job, store = tournament.deepracer, stored.store
    if job is None:
        return
    places = _places(store, job, progress, results)
    for (heat, name), place in places.items():
        car = next(car for car in results[heat].cars if car.name == name)
        _copy_outputs(store, car, place)
    if job.report:
        models = {entry.name: entry.model for entry in tournament.entrants}
        races = [
            _race(index, match, models, places) for index, match in enumerate(_pairings(progress))
        ]
        report = json.dumps({"race_results": races}, indent=2).encode()
        store.write(REPORT_FILE, report)
        _write(join(store.location, job.report), report)


@dataclass(frozen=True)
class _Places:
    """Where one car's outputs of one heat go."""

    simtrace: str | None = None
    metrics: str | None = None
    video: str | None = None


def _places(
    store: Store, job: Job, progress: Progress, results: Results
) -> dict[tuple[str, str], _Places]:
    """By heat and entrant. Where a place is named once, the entrant's first heat gets it."""
    stamp, wanted = _time(store), {outputs.entrant: outputs for outputs in job.outputs}
    places, used = {}, set()

    def place(outputs: JobOutputs, kind: str, heat: str, slot: int) -> str | None:
        template: str | None = getattr(outputs, kind)
        if not template:
            return None
        digest = hashlib.sha256(f"{stamp} {heat} {results[heat].digest}".encode()).digest()
        unique = str(uuid.UUID(bytes=digest[:16], version=4))
        location = join(store.location, template.replace("{time}", stamp).replace("{uuid}", unique))
        if (kind, location) in used:
            stem, suffix = posixpath.splitext(location)
            own = f"{heat}-racecar_{slot}"
            location = f"{stem}-{own}{suffix}" if kind == "metrics" else f"{location}/{own}"
        used.add((kind, location))
        return location

    for fixture in progress.fixtures:
        for slot, name in enumerate(fixture.names):
            if name in wanted and fixture.id in results:
                kinds = ("simtrace", "metrics", "video")
                places[fixture.id, name] = _Places(
                    *(place(wanted[name], kind, fixture.id, slot) for kind in kinds)
                )
    return places


def _time(store: Store) -> str:
    """Local time, as DeepRacer-for-Cloud stamps an evaluation."""
    stamp = store.read(TIME_KEY)
    if stamp is None or not stamp.isdigit():
        stamp = time.strftime("%Y%m%d%H%M%S").encode()
        store.write(TIME_KEY, stamp)
    return stamp.decode()


def _copy_outputs(store: Store, car: CarSummary, places: _Places) -> None:
    copies = [(car.metrics, places.metrics)]
    for folder, keys in ((places.simtrace, [car.simtrace]), (places.video, car.videos)):
        # Our own keys end as DeepRacer's do: `camera-pip/0-video.mp4`, for one.
        copies += [
            (key, "/".join([folder, *key.split("/")[-2:]])) for key in keys if key and folder
        ]
    for key, target in copies:
        if key and target:
            content = store.read(key)
            if content is None:
                log.warning("%s is missing from %s, so %s is too", key, store.location, target)
            else:
                _write(target, content)


def _write(location: str, content: bytes) -> None:
    open_store(parent(location)).write(posixpath.basename(location), content)


def _pairings(progress: Progress) -> Sequence[Match]:
    matches = (match for stage in progress.stages for match in stage.matches)
    return [match for match in matches if len(match.names) == 2 and match.winner]


def _race(
    index: int,
    match: Match,
    models: dict[str | None, str],
    places: dict[tuple[str, str], _Places],
) -> dict[str, Any]:
    """A pairing in the old tournament's report. It points to the outputs of the first heat."""
    heat = match.fixtures[0]
    race: dict[str, Any] = {}
    for number, name in enumerate(heat.names, 1):
        own = places.get((heat.id, name), _Places())
        race[f"racer{number}"] = {
            "display_name": name,
            "model": _address(models.get(name), "s3_prefix"),
            "metric": _address(own.metrics, "s3_key"),
            "video": _address(own.video, "s3_prefix"),
            "simtrace": _address(own.simtrace, "s3_prefix"),
        }
    return race | {"winner": match.winner, "race_idx": index}


def _address(location: str | None, key_name: str) -> dict[str, str | None]:
    bucket, key = split_s3(location) if location and is_s3(location) else (None, location)
    return {"s3_bucket": bucket, key_name: key}
