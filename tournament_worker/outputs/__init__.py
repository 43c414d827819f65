"""What is derived from heat records: simtrace, metrics, video and report."""
