"""Whether a simulated car, and a model in it, do what a DeepRacer simtrace logged."""
