"""Lays the numbers that `options.sensors` lists into an input's shape."""

import math
from collections.abc import Sequence

from tournament_worker.policies.network.description import VectorFeed
from tournament_worker.policies.scan_options import VECTOR_LIMIT, ScanOptions
from tournament_worker.policies.translators.inputs import STACK_LIMIT, Shape, fits


def vector_feed(values: Sequence[str | ScanOptions], declared: Shape | None) -> VectorFeed | None:
    """The feed for an input of this shape, or None if they do not fit.

    The numbers lie along one axis. If they are one scan, a second axis may hold earlier scans.
    """
    sizes = list((None,) if declared is None else declared)
    feed = VectorFeed(values=values)
    longest = max(filter(None, sizes), default=1)
    if longest > 1 and (whole_scans := sum(scan.beams is None for scan in feed.scans)):
        others = sum(scan.beams or 0 for scan in feed.scans) + len(values) - len(feed.scans)
        if (rays := (longest - others) // whole_scans) < 2:
            return None
        feed = feed.model_copy(update={"rays": rays})
    if feed.width not in sizes and None in sizes:
        sizes[sizes.index(None)] = feed.width
    axes = tuple(size or 1 for size in sizes)
    stack = math.prod(axes) // feed.width
    is_one_scan = len(values) == len(feed.scans) == 1
    if (
        sorted(size for size in axes if size > 1) != sorted(n for n in (stack, feed.width) if n > 1)
        or not 1 <= stack <= (STACK_LIMIT if is_one_scan else 1)
        or math.prod(axes) > VECTOR_LIMIT
        or not fits(declared, axes)
    ):
        return None
    return feed.model_copy(update={"axes": axes})
