"""Names for the array types that cross module boundaries."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8]

Table: TypeAlias = NDArray[Any]
"""A structured array. Its dtype is declared beside the code that fills it."""

Row: TypeAlias = Any
"""One element of a `Table`. Compiled code reads and writes its fields as attributes."""
