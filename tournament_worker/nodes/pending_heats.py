"""Heats that have been raced but not yet stored. They go to the recorder, then to the writer."""

from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode
from tournament_worker.nodes.payloads import Film, FilmJob, FilmReport, Spans, Uploads
from tournament_worker.nodes.recording import in_rows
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
        self._is_awaited = False
        self._order_films = own.sender(names.FILM_ORDER)
        self._order_uploads = own.sender(names.UPLOAD_ORDER)
        own.receive(names.FILM_REPORT, FilmReport, self._on_filmed)
        own.receive(names.UPLOAD_REPORT, Uploads, self._on_uploaded)

    def add(self, heat: FinishedHeat, recorded: Spans, first_tick: int) -> None:
        """`recorded` is in ticks of `/clock`."""
        upload, rows = self._outbox.new_upload(), sum(len(trial.cars) for trial in heat.trials)
        if not (spans := in_rows(recorded, first_tick, rows, len(heat.record.cars))):
            self._store(upload, heat, Footage())
            return
        add_record(upload, heat.record, heat.trials)
        self._heats[str(upload.folder)] = (upload, heat)
        order = heat.record.order
        job = FilmJob(heat=order.id, views=order.views or ("pip",), spans=spans)
        self.filming[str(upload.folder)] = job
        self._send_films()

    def set_awaited(self, is_awaited: bool) -> None:
        """Tell the recorder whether it has the machine to itself."""
        if is_awaited != self._is_awaited:
            self._is_awaited = is_awaited
            self._send_films()

    def confirmed(self) -> list[HeatRecord]:
        records, self._confirmed = self._confirmed, []
        return records

    def _send_films(self) -> None:
        self._order_films(Film(jobs=self.filming, is_awaited=self._is_awaited))

    def _on_filmed(self, report: FilmReport) -> None:
        for folder in [folder for folder in self.filming if folder in report.results]:
            del self.filming[folder]
            result = report.results[folder]
            self._store(*self._heats.pop(folder), Footage(result.keys, result.warnings))
            self._send_films()

    def _store(self, upload: Upload, heat: FinishedHeat, footage: Footage) -> None:
        record = with_files(heat.record, footage)
        add_record(upload, record, heat.trials)
        self.uploading[str(upload.folder)] = record
        heats = {folder: record.order.id for folder, record in self.uploading.items()}
        self._order_uploads(Uploads(heats=heats))

    def _on_uploaded(self, report: Uploads) -> None:
        self._confirmed += [self.uploading.pop(f) for f in report.heats if f in self.uploading]
