"""From a map's YAML file to its waypoints and its floor."""

import numpy as np
import shapely

from tournament_worker.base.arrays import Floats
from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.stand_ins import refuse_stand_in
from tournament_worker.storage.locations import read_file
from tournament_worker.track.centre_line import read_centre_line
from tournament_worker.track.maps.borders import clipped
from tournament_worker.track.maps.companions import find_centre_line, find_image
from tournament_worker.track.maps.description import read_description
from tournament_worker.track.maps.floor import floor_of, reachable_cells
from tournament_worker.track.maps.grid import Grid, refuse_noise, values_at
from tournament_worker.track.maps.map_track import MapTrack
from tournament_worker.track.maps.occupancy import read_grid
from tournament_worker.track.maps.tracing import traced_waypoints
from tournament_worker.track.waypoints import MAX_TRACK_BYTES, checked


def read_map(location: str, scale: float = 1.0, meant_open: bool = False) -> MapTrack:
    description = read_description(location)
    image, content = find_image(location, description.image)
    refuse_stand_in(content, image)
    grid = read_grid(description, content, image, scale)
    refuse_noise(grid.walls, location)
    line = find_centre_line(location)
    if line is None:
        waypoints = traced_waypoints(grid, location)
    else:
        given = read_centre_line(read_file(line, MAX_TRACK_BYTES), line, meant_open)
        waypoints = checked(given * scale, line)
    cells = reachable_cells(grid, waypoints[:, :2])
    floor = floor_of(grid, cells, location)
    if line and (misfit := _misfit(waypoints[:, :2], grid, floor, scale)):
        raise InputError(
            f"{line} does not fit {location}: {misfit}. Check the map's resolution, origin and "
            "negate, or remove the centre line to have one traced from the image."
        )
    fitted = checked(clipped(waypoints, grid, cells), location)
    return MapTrack(fitted, location, floor, grid.cell_m)


def _misfit(centre: Floats, grid: Grid, floor: shapely.Polygon, scale: float) -> str | None:
    shapely.prepare(floor)
    steps = shapely.linestrings(np.stack([centre[:-1], centre[1:]], axis=1))
    outside = values_at(np.broadcast_to(True, grid.walls.shape), grid.places(centre)) == 0
    for problem, wrong in (
        ("leaves the image", outside),
        ("runs into a wall", ~shapely.covers(floor, steps)),
    ):
        if wrong.any():
            x, y = centre[wrong.argmax()] / scale
            return f"it {problem} near x = {x:.2f}, y = {y:.2f}"
    return None
