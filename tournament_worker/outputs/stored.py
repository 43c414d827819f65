"""Reads an output that a run has made, whole or in part."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import yaml
from pydantic import ValidationError

from tournament_worker.base.cache import has_asset, put_asset, read_asset
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.newer import (
    NewerVersionError,
    from_newer_version,
    only_newer_versions,
    refuse_newer_format,
    refuse_unless_garbled,
)
from tournament_worker.base.suggestions import did_you_mean
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.summary import CarSummary, HeatSummaries, HeatSummary, summarize
from tournament_worker.outputs import layout
from tournament_worker.outputs.checksums import checksum, parse_sums
from tournament_worker.outputs.record_file import parse_record, refuse_newer_rules
from tournament_worker.outputs.results_reader import refuse_newer_results
from tournament_worker.outputs.steps_file import parse_steps
from tournament_worker.race.order import Billing, HeatOrder
from tournament_worker.race.record import FORMAT_VERSION, HeatRecord
from tournament_worker.race.steps import Status, TrialSteps, digest
from tournament_worker.spec.tournament import CAR_VIEWS
from tournament_worker.storage.locations import is_s3, join
from tournament_worker.storage.protocol import Store
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import load_track

_RECORD = re.compile(layout.record_key("([^/]+)"))
_OF_A_STORED_PLAN = re.compile(rb"^(format_version|resolved):|\"resolved\":", re.MULTILINE)


class DamagedHeatError(InputError):
    """A heat's record or steps are missing or damaged. A run races such a heat again."""


def read_plan(file: str) -> Plan:
    """One that another process on this machine has resolved, and passes on as JSON."""
    return Plan.model_validate_json(Path(file).read_bytes())


def _parse_plan(content: bytes, where: str) -> Plan:
    data = yaml.load(content, yaml.CSafeLoader)
    refuse_newer_format(data, FORMAT_VERSION, where)
    del data["format_version"]
    resolved = {"rules_version": 1, **data.pop("resolved")}
    refuse_newer_rules(resolved["rules_version"], where)
    data = {"tournament": data, **resolved}
    try:
        return Plan.model_validate(data)
    except ValidationError as error:
        refuse_unless_garbled(error, data, Plan, where)
        raise


def finished_heats(sizes: Mapping[str, int]) -> list[str]:
    """Among these files. A power cut can leave a record empty: such a heat is raced again."""
    matches = (_RECORD.fullmatch(key) for key, size in sizes.items() if size)
    return [match[1] for match in matches if match]


def summary_as_stored(record: HeatRecord) -> HeatSummary:
    """With the film that the heat was ordered to have, unless the record says that it failed."""
    summary, key = summarize(record), layout.film_key(record.order.id)
    if "broadcast" in record.order.views and not any(w.startswith(key) for w in record.warnings):
        return replace(summary, film=key)
    return summary


def with_rendered_files(results: HeatSummaries, files: Collection[str]) -> dict[str, HeatSummary]:
    """Add the videos and simtraces among `files` that `render` has made: no record has them."""
    filmed = {layout.heat_of(key) for key in files if key.endswith(".mp4")}
    untraced = (heat for heat, summary in results.items() if not summary.cars[0].simtrace)
    traced = {layout.heat_of(key) for key in files if key.endswith(".csv")}.intersection(untraced)

    def car_with_files(heat: str, car: CarSummary) -> CarSummary:
        keys = (layout.video_key(car.name, heat, view) for view in CAR_VIEWS)
        found = (key for key in keys if key in files)
        simtrace = car.simtrace or layout.simtrace_key(car.name, heat)
        return replace(
            car,
            videos=tuple(dict.fromkeys([*car.videos, *found])),
            simtrace=simtrace if simtrace in files else car.simtrace,
        )

    def with_files(heat: str, summary: HeatSummary) -> HeatSummary:
        cars, film = (
            tuple(car_with_files(heat, car) for car in summary.cars),
            layout.film_key(heat),
        )
        return replace(summary, cars=cars, film=film if film in files else None)

    return {
        heat: with_files(heat, summary)
        if heat in filmed or heat in traced or summary.film
        else summary
        for heat, summary in results.items()
    }


def stored_plans(outputs: Iterable["StoredOutput"]) -> Iterator[Plan]:
    """Those that can be read, each only when it is asked for."""
    for output in outputs:
        with contextlib.suppress(InputError):
            yield output.plan()


class StoredOutput:
    def __init__(self, store: Store) -> None:
        self.store = store

    def plan_text(self) -> bytes:
        """A tournament file of the user's may have the plan's name, and is refused."""
        content = self._read(layout.PLAN)
        is_marked = _OF_A_STORED_PLAN.search(content)
        if not is_marked and (b"entrants" in content.lower() or not self.heat_ids()):
            raise InputError(
                f"{self._where(layout.PLAN)} was not written by a run, and an output keeps its "
                "plan under that name. Name another folder as the output, or rename the file."
            )
        return content

    def plan(self) -> Plan:
        content, where = self.plan_text(), self._where(layout.PLAN)
        try:
            plan = _parse_plan(content, where)
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{where} is damaged. Choose another output.") from error
        if is_s3(self.store.location) or is_s3(plan.base):
            return plan
        base = os.path.normpath(join(os.path.realpath(self.store.location), plan.base))
        return plan.model_copy(update={"base": base})

    def refuse_newer(self) -> None:
        """Refuse if a newer version wrote the plan or the results. Damage passes."""
        with only_newer_versions():
            self.plan()
        refuse_newer_results(self.store)

    def refuse_newer_heat(self, heat: str) -> None:
        for read in (self.record, self.steps):
            with only_newer_versions():
                read(heat)

    def save_plan(self, plan: Plan) -> None:
        """Store the tracks, then the plan. From then on the output belongs to this tournament."""
        self.save_tracks(plan)
        resolved = plan.model_dump(mode="json", exclude={"tournament"})
        if not is_s3(self.store.location) and not is_s3(plan.base):
            # Relative, so that a project folder can move with its outputs inside it.
            places = map(os.path.realpath, (plan.base, self.store.location))
            resolved["base"] = os.path.relpath(*places)
        data = {
            "format_version": FORMAT_VERSION,
            **plan.tournament.model_dump(mode="json"),
            "resolved": resolved,
        }
        text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None)
        self.store.write(layout.PLAN, text.encode())

    def save_tracks(self, plan: Plan) -> None:
        for track in plan.tracks.values():
            for name, content in read_asset(track.asset).items():
                if self.store.read(key := layout.track_folder(track.asset) + name) != content:
                    self.store.write(key, content)

    def heat_files(self) -> dict[str, int]:
        """The size of every file that belongs to a heat, by key."""
        return self.store.sizes(layout.HEATS) | self.store.sizes(layout.ENTRANTS)

    def heat_ids(self) -> list[str]:
        return finished_heats(self.store.sizes(layout.HEATS))

    def require_heat(self, heat: str) -> None:
        is_there = re.fullmatch(r"[\w-]+", heat) and self.store.read(layout.record_key(heat))
        if not is_there:
            raise InputError(
                f"{self.store.location} has no heat {heat!r}. Use an id from its results.json."
                + did_you_mean(heat, self.heat_ids())
            )

    def summaries(self) -> dict[str, HeatSummary]:
        return {heat: summary_as_stored(self.checked_record(heat)) for heat in self.heat_ids()}

    def listed_files(self) -> set[str]:
        """The videos and simtraces that `results.json` names, if it can be read."""
        try:
            heats = json.loads(self.store.read(layout.RESULTS) or b"")["heats"]
            films = {heat["film"] for heat in heats if heat.get("film")}
            cars = [car for heat in heats for car in heat["cars"]]
            return films | {key for car in cars for key in (*car["videos"], car["simtrace"]) if key}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return set()

    def with_billing(self, record: HeatRecord) -> HeatRecord:
        """An early record has none. It gets the plan's, so that its films agree with the report."""
        if record.order.billing.colours:
            return record
        billing = self._billings.get(record.order.id, record.order.billing)
        return record.model_copy(
            update={"order": record.order.model_copy(update={"billing": billing})}
        )

    @functools.cached_property
    def _billings(self) -> dict[str, Billing]:
        plan, results = self.plan(), {}
        for heat in self.heat_ids():
            with contextlib.suppress(InputError):  # Another heat's damage is no reason not to film.
                results[heat] = summarize(self.record(heat))
        return {fixture.id: plan.billing(fixture) for fixture in plan.progress(results).fixtures}

    def record(self, heat: str) -> HeatRecord:
        key = layout.record_key(heat)
        with contextlib.suppress(NewerVersionError):
            if record := parse_record(self._read(key), self._where(key)):
                return record
        return self.checked_record(heat)  # Its checksum helps to tell what is wrong.

    def checked_record(self, heat: str) -> HeatRecord:
        """A damaged one may still be read, as one with another lap time for instance."""
        key = layout.record_key(heat)
        content, sha256 = (
            self._read(key),
            parse_sums(self.store.read(layout.sums_key(heat))).get(key),
        )
        record = parse_record(content, self._where(key), sha256)
        # Records of the first rules come from a release that kept no checksums.
        if record and (sha256 in (None, checksum(content)) or record.fingerprint.rules == 1):
            return record
        raise self._damaged(key)

    def checked_steps(self, record: HeatRecord) -> list[TrialSteps]:
        """A damaged file may still open, as one with fewer trials for instance."""
        if digest(trials := self.steps(record.order.id)) != record.digest:
            raise self._damaged(layout.steps_key(record.order.id))
        return trials

    def steps(self, heat: str) -> list[TrialSteps]:
        key = layout.steps_key(heat)
        content = self.store.read(key)
        try:
            trials = parse_steps(content or b"", self._where(key))
        except NewerVersionError:
            raise
        except Exception as error:  # NumPy and zipfile have many ways to refuse damaged bytes.
            raise self._damaged(key) from error
        if any((trial.cars["status"] > max(Status)).any() for trial in trials):
            raise from_newer_version(self._where(key), "has an unknown status")
        return trials

    def track(self, order: HeatOrder) -> Track:
        """Load a heat's track from the output's own copy, since the original may be gone."""
        if not has_asset(order.track.asset):
            self.restore_track(order.track.asset)
        return load_track(order.track, order.race.reverse)

    def restore_track(self, asset: str) -> None:
        folder = layout.track_folder(asset)
        files = {key.removeprefix(folder): self._read(key) for key in self.store.sizes(folder)}
        if not files or put_asset(files) != asset:
            raise InputError(
                f"{self._where(folder)} is missing, or is not the track that was raced. "
                "Run the tournament again to restore it."
            )

    def _read(self, key: str) -> bytes:
        content = self.store.read(key)
        if content is None:
            raise InputError(f"{self._where(key)} does not exist. Name the --out of a run.")
        return content

    def _where(self, key: str) -> str:
        return f"{self.store.location.rstrip('/')}/{key}"

    def _damaged(self, key: str) -> DamagedHeatError:
        return DamagedHeatError(
            f"{self._where(key)} is missing or damaged. Run the tournament again to race that heat "
            "anew."
        )
