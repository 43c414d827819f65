"""The `deepracer` section: where and how a DeepRacer job wants its outputs stored."""

from pydantic import Field

from tournament_worker.base.section import Section
from tournament_worker.storage import s3_settings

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
    kms_key: str | None = None
    """Encrypts all that is written to S3."""
    region: str | None = None


def use_s3_settings(job: Job | None) -> None:
    """Put a job's key and region in force for this process and those that it starts."""
    if job:
        s3_settings.default_to(job.kms_key, job.region)
