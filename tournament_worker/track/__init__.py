"""Track geometry and file formats."""
