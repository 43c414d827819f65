"""Runs a tournament from its plan to its results, on any engine."""
