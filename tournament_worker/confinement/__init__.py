"""Runs other people's programs confined. docs/confinement.md says what that prevents."""
