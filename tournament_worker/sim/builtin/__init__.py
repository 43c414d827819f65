"""The built-in simulator: CPU only, no display."""
