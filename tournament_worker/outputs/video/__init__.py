"""Videos of a heat, drawn from its record."""
