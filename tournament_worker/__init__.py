"""Fair, repeatable racing tournaments between trained policies."""

import logging

__version__ = "0.1.0"

# Without a handler, Python would print a library's warnings.
logging.getLogger(__name__).addHandler(logging.NullHandler())
