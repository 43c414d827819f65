"""How a heat order names its track."""

from tournament_worker.base.section import Section


class TrackRef(Section):
    name: str
    asset: str
    """The cache's key for `waypoints.npy`, and for the scenery if the track brings its own."""
