"""Commands for one car to follow open loop, with a clock of their own."""

import numpy as np

SCRIPT = np.dtype(
    [
        ("duration_s", "f8"),
        ("driving", "?"),  # Otherwise the car is stopped where it is, and forgets its commands.
        ("steering_rad", "f8"),
        ("speed_mps", "f8"),
    ],
    align=True,
)
"""Each row's command is issued at its start. A replay gives x, y and yaw at each row's end."""
