"""`report.html`: one page that works offline, and loads each heat's replay when asked."""

from tournament_worker.outputs.report.document import REPORT_KEY, write_report

__all__ = ["REPORT_KEY", "write_report"]
