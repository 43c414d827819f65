"""The simulator's side of the protocol of the `deepracer` package."""
