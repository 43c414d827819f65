"""DeepRacer's own worlds: reading one, and baking it for the built-in simulator."""
