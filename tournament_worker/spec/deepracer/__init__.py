"""DeepRacer's job settings, translated into a tournament file."""
