"""The occupancy grid of each kind of track."""

import numpy as np
import pytest
from support.maps import CELL_M, FREE, RING, WALL, box, drawn, load_map, write_map

from tournament_worker.nodes.make import make
from tournament_worker.outputs.ros.occupancy import map_message, occupancy_grid
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.maps.grid import Grid, values_at


def middles(grid, cells):
    return grid.points(np.argwhere(cells)[:, ::-1] + 0.5)


@pytest.mark.parametrize("yaw", [0, 0.3, np.pi / 4, -2])
def test_a_map_gets_back_its_own_cells(tmp_path, yaw):
    pixels, origin = drawn((RING, FREE), (box(5.6, 0, 0.2, 0.4), WALL)), (-10.03, -7.01, yaw)
    own = Grid(pixels[::-1] == WALL, pixels[::-1] == FREE, CELL_M, origin)
    grid = occupancy_grid(load_map(write_map(tmp_path, pixels, origin=list(origin))))
    free, walls = (own.places(middles(grid, cells)) for cells in (grid.free, grid.walls))
    assert (grid.cell_m, len(free)) == (CELL_M, own.free.sum())
    assert free % 1 == pytest.approx(0.5, abs=0.01)
    assert values_at(own.free, free).all()
    assert values_at(own.walls, walls).all()


@pytest.mark.parametrize("name", ["oval", "walled_hall"])
def test_walls_part_the_free_cells_from_the_unknown_ones(name):
    track = load_track(resolve_track(name, ".", None))
    message = map_message(make, track)
    info, corner = message.info, message.info.origin.position
    cells = np.reshape(message.data, (info.height, info.width))
    grid = Grid(cells == 100, cells == 0, info.resolution, (corner.x, corner.y, 0))
    assert (message.header.frame_id, {*message.data}) == ("map", {-1, 0, 100})
    assert all(track.contains(*point) for point in middles(grid, grid.free)[::53])
    assert not any(track.contains(*point) for point in middles(grid, cells == -1)[::53])
    assert values_at(grid.walls, grid.places(track.walls(0.15)[:, :2])).all()
