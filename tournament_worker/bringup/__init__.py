"""Describes the ROS graph, starts its nodes and restarts those that die."""
