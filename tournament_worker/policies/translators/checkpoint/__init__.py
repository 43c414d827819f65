"""A DeepRacer model that has only TensorFlow's checkpoint files, read without TensorFlow."""
