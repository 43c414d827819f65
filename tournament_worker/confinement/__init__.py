"""Runs other people's programs where they can harm nothing. docs/confinement.md says how far."""
