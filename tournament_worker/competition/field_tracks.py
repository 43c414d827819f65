"""A tournament's tracks, in the edition that its field was trained in."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tournament_worker.competition.progress import stage_tracks
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.sources.files import listing
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.tournament import Tournament
from tournament_worker.track.library import TrackRef, resolve_track
from tournament_worker.track.names import worlds_named
from tournament_worker.track.world.edition import TITLES, Edition, edition_of_car
from tournament_worker.vehicles.vehicle import Vehicle


def tracks_without_worlds(
    tournament: Tournament, base: str, vehicles: Iterable[Vehicle]
) -> dict[str, TrackRef]:
    """Those that are the same for any field."""
    maps_first = any(vehicle.races_between_walls for vehicle in vehicles)
    return {
        name: track_for(tournament, base, name, None, maps_first)
        for name in stage_tracks(tournament)
        if not worlds_named(name, base, tournament.track_dir)
    }


def all_tracks(
    tournament: Tournament, base: str, entrants: Sequence[Entrant], known: dict[str, TrackRef]
) -> dict[str, TrackRef]:
    edition = fields_edition(entrants, tournament.race.car)
    return {
        name: known.get(name) or track_for(tournament, base, name, edition)
        for name in stage_tracks(tournament)
    }


def fields_edition(entrants: Iterable[Entrant], car: str) -> Edition | None:
    """The one that most were trained in. A tie goes to the car's."""
    votes, of_car = Counter(filter(None, map(_home_of, entrants))), edition_of_car(car)
    return max(sorted(votes), key=lambda each: (votes[each], each == of_car), default=None)


def track_for(
    tournament: Tournament, base: str, name: str, edition: Edition | None, maps_first: bool = False
) -> TrackRef:
    """A tournament with a palette of its own keeps the painted track."""
    if tournament.palette != Palette():
        edition = None
    scale, meant_open = tournament.track_scale, tournament.track_open
    return resolve_track(name, base, tournament.track_dir, scale, meant_open, edition, maps_first)


def edition_notes(tracks: Iterable[TrackRef], entrants: Sequence[Entrant]) -> list[str]:
    notes = []
    for track in dict.fromkeys(tracks):
        for edition, title in TITLES.items():
            names = sorted(one.name for one in entrants if _home_of(one) == edition)
            if names and track.edition and track.edition != edition:
                notes.append(
                    f"{track.name} is a world of {TITLES[track.edition]}, but {listing(names)} "
                    f"trained in {title}. The two editions look different, which may cost time."
                )
    return notes


def _home_of(entrant: Entrant) -> Edition | None:
    """Where an entrant that looks at the world was trained, if that is known."""
    return entrant.edition if set(entrant.sensors) - {"state"} else None
