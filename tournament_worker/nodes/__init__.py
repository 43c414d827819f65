"""The ROS 2 nodes. They translate messages and hold no rules."""

import gc

# By default, Python searches the modules for garbage again and again while a node loads them.
gc.set_threshold(50_000)
