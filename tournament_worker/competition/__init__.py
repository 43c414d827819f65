"""Formats, standings and ratings. Nothing here knows of simulators."""
