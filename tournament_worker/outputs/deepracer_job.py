"""Copies of a finished tournament's outputs, under the keys that a DeepRacer job names."""

import hashlib
import json
import logging
import posixpath
import time
import uuid
from collections.abc import Iterator
from typing import Any

from tournament_worker.competition.fixtures import Fixture, Match
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.standings import standings
from tournament_worker.competition.summary import CarSummary, HeatSummaries
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum
from tournament_worker.outputs.numerals import plural
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.spec.job import REPORT_FILE, Job, JobOutputs
from tournament_worker.spec.tournament import Tournament
from tournament_worker.storage.locations import find_file, is_s3, join, open_store, parent, split_s3
from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)

_KINDS = ("simtrace", "metrics", "video")


def export_job(
    stored: StoredOutput, tournament: Tournament, progress: Progress, results: HeatSummaries
) -> None:
    """Copy the outputs to the job's keys, if the tournament has a `deepracer` section."""
    job, store = tournament.deepracer, stored.store
    if job is None:
        return
    places = _places(store, job, progress, results)
    left_out = 0
    for (heat, name), place in places.items():
        car = next(car for car in results[heat].cars if car.name == name)
        _copy_outputs(store, car, place)
        left_out += bool(place.simtrace and not car.simtrace)
    if left_out:
        _log.warning(
            "the job lacks %s, because of `simtrace: %s`. To copy them all, run "
            "`tournament render %s --simtrace`, and then this command again.",
            *(plural(left_out, "simtrace"), tournament.simtrace, store.location),
        )
    if job.report:
        models = {entry.name: entry.model for entry in tournament.entrants}
        pairings = [match for match in progress.matches if len(match.names) == 2 and match.winner]
        races = [
            _race(index, match, _winners_first(match, match.winner, results)[0], models, places)
            for index, match in enumerate(pairings)
        ]
        report = json.dumps({"race_results": races}, indent=2).encode()
        _write(join(store.location, job.report), report)
        store.write(REPORT_FILE, report)


def _places(
    store: Store, job: Job, progress: Progress, results: HeatSummaries
) -> dict[tuple[str, str], JobOutputs]:
    """Where each heat's outputs go, by heat and entrant. A fixed place goes to the first heat."""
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

    for fixture in _in_order_of_claim(progress, results):
        for slot, name in enumerate(fixture.names):
            if name in wanted:
                own = {kind: place(wanted[name], kind, fixture.id, slot) for kind in _KINDS}
                places[fixture.id, name] = JobOutputs(entrant=name, **own)
    return places


def _in_order_of_claim(progress: Progress, results: HeatSummaries) -> Iterator[Fixture]:
    ranks = {row.name: row.rank for row in standings(progress, results)}
    for match in progress.matches:
        winner = match.winner or min(match.names, key=ranks.__getitem__)
        yield from _winners_first(match, winner, results)


def _winners_first(match: Match, winner: str | None, results: HeatSummaries) -> list[Fixture]:
    """A match's heats, with those that its winner won first, since a reader may see only one."""

    def positions(fixture: Fixture) -> list[int]:
        cars = results[fixture.id].cars
        own = next(car.position for car in cars if car.name == winner)
        return [own, sum(car.position == own for car in cars)]

    return sorted(match.fixtures, key=positions)


def _time(store: Store) -> str:
    """The value of `{time}`: local time at the first export, in DeepRacer-for-Cloud's form."""
    stamp = store.read(layout.JOB_TIME)
    if stamp is None or not stamp.isdigit():
        stamp = time.strftime("%Y%m%d%H%M%S").encode()
        store.write(layout.JOB_TIME, stamp)
    return stamp.decode()


def _copy_outputs(store: Store, car: CarSummary, places: JobOutputs) -> None:
    copies = [(car.metrics, places.metrics)]
    for folder, keys in ((places.simtrace, [car.simtrace]), (places.video, car.videos)):
        # Our own keys end as DeepRacer's do: `camera-pip/0-video.mp4`, for one.
        copies += [
            (key, "/".join([folder, *key.split("/")[-2:]])) for key in keys if key and folder
        ]
    for key, target in copies:
        # Only a video that could not be made is missing, and the run fails for that.
        if key and target and (content := store.read(key)) is not None:
            _write(target, content)


def _write(location: str, content: bytes) -> None:
    """Write a file. Any other file of that name is kept beside it, under a new name."""
    store, name = open_store(parent(location)), posixpath.basename(location)
    earlier = find_file(location, None)
    if earlier == content:
        return
    if earlier is not None:
        stem, suffix = posixpath.splitext(name)
        kept = f"{stem}.earlier-{checksum(earlier)[:12]}{suffix}"
        store.write(kept, earlier)
        _log.info("%s was there already, and is kept as %s", location, kept)
    store.write(name, content)


def _race(
    index: int,
    match: Match,
    heat: Fixture,
    models: dict[str | None, str],
    places: dict[tuple[str, str], JobOutputs],
) -> dict[str, Any]:
    """A pairing in the old tournament's report. It points to the outputs of one heat."""
    race: dict[str, Any] = {}
    for number, name in enumerate(match.names, 1):
        own = places.get((heat.id, name), JobOutputs(entrant=name))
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
