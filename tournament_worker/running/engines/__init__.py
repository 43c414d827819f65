"""Engines decide where heats run, and nothing else."""
