"""One translator for each kind of model file. They run only for models not yet in the cache."""
