"""A quicker way to a world's picture, for a low camera near the road.

Most triangles are flat on the ground or far away. The first are painted into a `floor`, the second
into `panoramas`, and only the rest are drawn anew in each picture.
"""
