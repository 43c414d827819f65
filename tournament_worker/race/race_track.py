"""A track as one vehicle races it."""

from tournament_worker.race.order import HeatOrder
from tournament_worker.track.geometry import Track
from tournament_worker.track.library import load_track
from tournament_worker.track.walled import walled_at_borders
from tournament_worker.vehicles.vehicle import Vehicle


def as_raced_by(vehicle: Vehicle, track: Track) -> Track:
    """For a vehicle that needs walls, a road that brings none gets them at its borders."""
    return walled_at_borders(track) if vehicle.races_between_walls else track


def race_track(order: HeatOrder) -> Track:
    return as_raced_by(order.vehicle, load_track(order.track, order.race.reverse))
