"""One translator for each kind of model file. None is needed once a model is in the cache."""
