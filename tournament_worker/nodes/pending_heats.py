"""Heats that have been raced but not yet stored. They go to the recorder, then to the writer."""

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.payloads import Film, FilmJob, FilmReport, Uploads
from tournament_worker.outputs.heat_files import Footage, add_record, with_files
from tournament_worker.outputs.outbox import Outbox, Upload
from tournament_worker.race.heat import FinishedHeat
from tournament_worker.race.record import HeatRecord


class PendingHeats:
    def __init__(self, own: GraphNode, out: str) -> None:
        self._outbox = Outbox(out)
        self.filming: dict[str, FilmJob] = {}
        """Like `uploading`, by the folder of the heat's upload."""
        self.uploading: dict[str, HeatRecord] = {}
        self._heats: dict[str, tuple[Upload, FinishedHeat]] = {}
        self._confirmed: list[HeatRecord] = []
        self._order_films = own.sender(names.FILM_ORDER)
        self._order_uploads = own.sender(names.UPLOAD_ORDER)
        own.receive(names.FILM_REPORT, FilmReport, self._on_filmed)
        own.receive(names.UPLOAD_REPORT, Uploads, self._on_uploaded)

    @property
    def accepted(self) -> bool:
        """Whether the recorder has said, for every heat, which cars were subscribed to and when."""
        return all(job.spans is not None for job in self.filming.values())

    def add(self, heat: FinishedHeat, first_tick: int, recorder: str) -> None:
        upload = self._outbox.new_upload()
        add_record(upload, heat.record, heat.trials)
        rows = sum(len(trial.cars) for trial in heat.trials)
        self._heats[str(upload.folder)] = (upload, heat)
        self.filming[str(upload.folder)] = FilmJob(
            heat=heat.record.order.id,
            first_tick=first_tick,
            rows=rows,
            rate_hz=heat.record.order.vehicle.control_rate_hz,
            recorder=recorder,
        )
        self._order_films(Film(jobs=self.filming))

    def withdraw(self) -> None:
        """Drop the heat that the recorder has not accepted, if there is one."""
        for folder in [folder for folder, job in self.filming.items() if job.spans is None]:
            del self.filming[folder]
            self._heats.pop(folder)[0].discard()
            self._order_films(Film(jobs=self.filming))

    def confirmed(self) -> list[HeatRecord]:
        records, self._confirmed = self._confirmed, []
        return records

    def _on_filmed(self, report: FilmReport) -> None:
        before = dict(self.filming)
        for folder in [folder for folder in before if folder in report.results]:
            result = report.results[folder]
            self.filming[folder] = before[folder].model_copy(update={"spans": result.spans})
            if result.done:
                del self.filming[folder]
                upload, heat = self._heats.pop(folder)
                record = with_files(heat.record, Footage(result.keys, result.warnings))
                add_record(upload, record, heat.trials)
                self.uploading[folder] = record
                heats = {folder: record.order.id for folder, record in self.uploading.items()}
                self._order_uploads(Uploads(heats=heats))
        if self.filming != before:
            self._order_films(Film(jobs=self.filming))

    def _on_uploaded(self, report: Uploads) -> None:
        self._confirmed += [self.uploading.pop(f) for f in report.heats if f in self.uploading]
