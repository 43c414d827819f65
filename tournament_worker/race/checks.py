"""Whether a race's rules can be run on a track."""

from tournament_worker.base.errors import InputError
from tournament_worker.spec.race import BOX_CRASH_LENGTH_M, Race
from tournament_worker.track.geometry import Track

CLEAR_OF_LINE_M = 1.0
"""Traffic stays this far before the finish line, or before the last row of the grid."""


def check_race(race: Race, track: Track, cars: int) -> None:
    grid_m = 0.0 if track.closed else race.grid_gap_m * (cars - 1)
    if grid_m > track.length_m / 2:
        raise InputError(
            f"a grid of {cars} cars takes {grid_m:g} m, more than half of the open track "
            f"{track.name} ({track.length_m:.1f} m); lower race.grid_gap_m"
        )
    if race.start_offset and not track.closed:
        raise InputError(f"race.start_offset cannot move the start of the open track {track.name}")
    for key, traffic in (("obstacles", race.obstacles), ("bots", race.bots)):
        stretch_m = track.length_m - grid_m - CLEAR_OF_LINE_M - traffic.min_distance_m
        most = max(int(stretch_m // BOX_CRASH_LENGTH_M) + 1, 0)
        if not traffic.positions and traffic.count > most:
            raise InputError(
                f"race.{key} asks for {traffic.count}, but {track.name} ({track.length_m:.1f} m) "
                f"has room for {most}; ask for fewer, or lower race.{key}.min_distance_m"
            )
