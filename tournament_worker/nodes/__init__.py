"""The ROS 2 nodes. They translate messages and hold no rules."""
