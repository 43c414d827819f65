"""What every layer uses. Nothing here knows about racing."""
