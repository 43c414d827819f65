"""Entrants' policies, behind one protocol."""
