"""Tells the graphs that need no isolation: those that do the same work for every observation.

In such a graph, what is seen reaches only arithmetic that cannot trap. It never becomes a shape, a
branch or a whole-number division. So the rehearsal on one observation speaks for them all.
"""

from tournament_worker.base.cache import asset_file, cache_folder, keep, kept
from tournament_worker.policies.network.description import Description

_RULES = 3
"""Raise it whenever the rules change, so that caches forget their verdicts."""


def is_steady(asset: str, description: Description) -> bool:
    """Of a graph in the cache. That keeps the verdict too, since the readers are slow to load."""
    memo = cache_folder("steady") / f"{asset}-{_RULES}"
    if (verdict := kept(memo)) is None:
        if description.runtime == "litert":
            from tournament_worker.policies.network.isolation.steady_tflite import is_steady_graph
        else:
            from tournament_worker.policies.network.isolation.steady_onnx import is_steady_graph

        keep(memo, verdict := bytes([is_steady_graph(asset_file(asset, description.graph_file))]))
    return verdict == bytes([True])
