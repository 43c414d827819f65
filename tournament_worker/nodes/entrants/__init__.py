"""Entrants that are ROS nodes of their own: where they run, what they send, and what counts."""
