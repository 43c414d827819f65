"""Draws lit and textured triangles, with four samples in each pixel."""
