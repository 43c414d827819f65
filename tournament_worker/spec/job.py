"""The `deepracer` section: where a DeepRacer job wants copies of its outputs."""

from pydantic import Field

from tournament_worker.base.section import Section

REPORT_FILE = "tournament_report.json"


class JobOutputs(Section):
    """In each place, `{time}` becomes the time of the export and `{uuid}` an id of the heat."""

    entrant: str = Field(min_length=1)
    simtrace: str | None = None
    """The folder that gets `evaluation-simtrace/`."""
    metrics: str | None = None
    """The file itself."""
    video: str | None = None
    """The folder that gets `camera-pip/` and the other views."""


class Job(Section):
    outputs: tuple[JobOutputs, ...] = ()
    report: str | None = None
    """Where `tournament_report.json` goes. Like the other places, a relative one starts at OUT."""
