"""The `deepracer` section: where a DeepRacer job wants copies of its outputs."""

from pydantic import Field

from tournament_worker.spec.base import Section


class JobOutputs(Section):
    entrant: str = Field(min_length=1)
    simtrace: str | None = None
    """The folder that gets `evaluation-simtrace/`."""
    metrics: str | None = None
    """A `.json` file, or the folder that gets `evaluation_metrics.json`."""
    video: str | None = None
    """The folder that gets `camera-pip/` and the other views."""


class Job(Section):
    outputs: tuple[JobOutputs, ...] = ()
    report: str | None = None
    """Where `tournament_report.json` goes."""
