"""`report.html`: one page that works offline, and loads each heat's replay when asked."""
