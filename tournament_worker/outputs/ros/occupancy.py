"""Any track's walls as an occupancy grid. What no car can reach or see is unknown."""

import array
import math

import numpy as np
import shapely

from tournament_worker.base.arrays import Bools, Floats
from tournament_worker.outputs.ros.making import Make, Message, header, pose_message
from tournament_worker.outputs.ros.names import MAP_FRAME
from tournament_worker.track.geometry import Track
from tournament_worker.track.maps.grid import Grid, values_at
from tournament_worker.track.maps.map_track import MapTrack
from tournament_worker.vehicles.frames import all_devices
from tournament_worker.vehicles.library import builtin_vehicle

_OCCUPIED, _FREE, _UNKNOWN = 100, 0, -1
_CELL_M = 0.05
_MOST_CELLS = 16_000_000
"""A larger track that has no map of its own gets larger cells."""
_REACH_M = 30.0
"""A world's scenery is left out beyond this distance from the road."""
_MARGIN_CELLS = 2


def map_message(make: Make, track: Track) -> Message:
    grid = occupancy_grid(track)
    cells = np.full(grid.walls.shape, _UNKNOWN, np.int8)
    cells[grid.free], cells[grid.walls] = _FREE, _OCCUPIED
    height, width, origin = len(cells), len(cells.T), pose_message(make, grid.origin)
    info = make(
        "nav_msgs/MapMetaData", resolution=grid.cell_m, width=width, height=height, origin=origin
    )
    data = array.array("b", cells.tobytes())
    return make("nav_msgs/OccupancyGrid", header=header(make, MAP_FRAME), info=info, data=data)


def occupancy_grid(track: Track) -> Grid:
    return _own_cells(track) if isinstance(track, MapTrack) else _drawn_cells(track)


def _own_cells(track: MapTrack) -> Grid:
    """The cells of a map's floor, and the walls beside them, found again from its outline.

    The outline passes through the middle of every edge between the floor and a wall, and an output
    keeps no more of the map.
    """
    from scipy import ndimage  # It is slow to load.

    walls, cell_m = track.walls(0), track.cell_m
    axes = _blank((0, 0), cell_m, (0.0, 0.0, _yaw_of_cells(walls, cell_m)))
    ends = axes.places(walls.reshape(-1, 2))
    x, y = axes.points(ends.min(axis=0, keepdims=True) - _MARGIN_CELLS)[0].tolist()
    columns, rows = np.rint(np.ptp(ends, axis=0)).astype(int) + 2 * _MARGIN_CELLS
    grid = _blank((rows, columns), cell_m, (x, y, axes.origin[2]))
    halves = np.rint(2 * grid.places(_along(_lines(walls), cell_m / 4))).astype(int)
    column, row = (halves[(halves % 2 == (0, 1)).all(axis=1)] // 2).T
    crossings = np.zeros_like(grid.free)
    crossings[row, column] = True
    grid.free[:] = np.logical_xor.accumulate(crossings, axis=1)
    grid.walls[:] = ndimage.binary_dilation(grid.free, np.ones((3, 3), bool)) & ~grid.free
    return grid


def _yaw_of_cells(walls: Floats, cell_m: float) -> float:
    """A wall runs along whole cells, or across whole half diagonals."""
    steps = (walls[:, 2:] - walls[:, :2]) / cell_m
    east, north = steps[np.hypot(*steps.T).argmax()].tolist()
    cells = math.hypot(east, north)
    slants = abs(math.remainder(cells, math.sqrt(0.5))) < abs(math.remainder(cells, 1))
    return round(math.remainder(math.atan2(north, east) + slants * math.pi / 4, math.pi / 2), 5)


def _drawn_cells(track: Track) -> Grid:
    """The walls that DeepRacer's lidar meets, and as free what they enclose with the road."""
    from scipy import ndimage

    walls = _lines(track.walls(all_devices(builtin_vehicle())["lidar"].up_m))
    walls = shapely.clip_by_rect(walls, *(track.bounds + _REACH_M * np.array([-1, -1, 1, 1])))
    corners = np.vstack([shapely.get_coordinates(walls), track.waypoints.reshape(-1, 2)])
    size_m = np.ptp(corners, axis=0)
    cell_m = _CELL_M * math.ceil(math.sqrt((size_m + 1).prod() / _MOST_CELLS) / _CELL_M)
    # The outermost walls run through the middle of their cells.
    x, y = (corners.min(axis=0) - (_MARGIN_CELLS + 0.5) * cell_m).tolist()
    columns, rows = np.ceil(size_m / cell_m).astype(int) + 2 * _MARGIN_CELLS + 1
    grid = _blank((rows, columns), cell_m, (x, y, 0.0))
    column, row = grid.places(_along(walls, cell_m / 2)).astype(int).T
    grid.walls[row, column] = True
    regions = ndimage.label(~grid.walls)[0]
    on_the_road = values_at(regions, grid.places(track.centre))
    grid.free[:] = np.isin(regions, on_the_road[on_the_road > 0].astype(int))
    return grid


def _blank(shape: tuple[int, int], cell_m: float, origin: tuple[float, float, float]) -> Grid:
    walls: Bools = np.zeros(shape, bool)
    return Grid(walls, walls.copy(), cell_m, origin)


def _lines(walls: Floats) -> shapely.MultiLineString:
    long_enough = np.hypot(*(walls[:, 2:] - walls[:, :2]).T) > 1e-9
    return shapely.MultiLineString(list(shapely.linestrings(walls[long_enough].reshape(-1, 2, 2))))


def _along(lines: shapely.Geometry, gap_m: float) -> Floats:
    return np.asarray(shapely.get_coordinates(shapely.segmentize(lines, gap_m)))
