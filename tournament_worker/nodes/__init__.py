"""The ROS 2 nodes. They translate messages and hold no rules."""

import gc
import sys

# Python would search the modules for garbage again and again while a node loads them, so collection
# is off until `run_node`. A launcher imports this package too, and is left alone.
if any(word.startswith(f"{__name__}.") for word in sys.orig_argv[1:4]):
    gc.disable()
