"""DeepRacer's own worlds: reading one, and baking (pre-rendering) it for the built-in camera."""
