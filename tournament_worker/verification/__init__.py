"""Checks an output: that nothing in it has changed, and that its heats repeat."""
