"""Fair, repeatable racing tournaments between trained policies."""

__version__ = "0.1.0"
