import numpy as np
import pytest
import shapely
from support.maps import FREE, RADIUS, RING, UNKNOWN, WALL, X, Y, box, drawn, write_map

from tournament_worker.base.errors import InputError
from tournament_worker.track.maps.reading import read_map

OUTLINES = (abs(RADIUS - 5) < 1.2) & ~RING
FRAME = ~box(0, 0, 19.6, 13.6)
ACROSS = box(0, 5, 0.2, 2.4)
NOISE = np.random.default_rng(0).random(X.shape)
SLAM = drawn(
    (RING, FREE),
    (OUTLINES & (NOISE < 0.5), WALL),
    (box(7.5, 0, 3.4, 0.6), FREE),
    (RING & (NOISE > 0.99), UNKNOWN),
    background=UNKNOWN,
)


def on_white(*walls):
    return drawn(*((mask, WALL) for mask in walls), background=FREE)


def trace(folder, pixels, **keys):
    return read_map(str(write_map(folder, pixels, **keys)))


CIRCUITS = {
    "solid": drawn((RING, FREE)),
    "outlines": on_white(OUTLINES),
    "framed outlines": on_white(OUTLINES, FRAME),
    "a building in the infield": on_white(OUTLINES, box(1.5, 0, 2.4, 2.4)),
    "a door in the outer wall": on_white(OUTLINES & ~box(6, 0, 1, 1)),
    "a door in the inner wall": on_white(OUTLINES & ~box(4, 0, 1, 1)),
    "a dead end to the image's edge": drawn((RING | box(8, 0, 5, 1.2), FREE)),
    "ragged, as SLAM leaves it": SLAM,
}


@pytest.mark.parametrize("name", CIRCUITS)
def test_the_line_runs_midway_between_the_walls(tmp_path, name):
    track = trace(tmp_path, CIRCUITS[name], free_thresh=0.25)
    steps = np.diff(track.centre @ [1, 1j])
    assert track.closed
    assert np.hypot(*track.centre.T) == pytest.approx(5, abs=0.2)
    assert np.median(track.widths_m) == pytest.approx(2, abs=0.1)
    assert abs(steps) == pytest.approx(abs(steps).mean(), rel=0.02)
    assert abs(np.angle(np.roll(steps, 1) / steps) / steps).max() < 0.7
    points = shapely.points(track.waypoints.reshape(-1, 2))
    assert shapely.dwithin(track.floor, points, track.cell_m / 2).all()


@pytest.mark.parametrize("grey", [WALL, UNKNOWN])
def test_the_line_passes_obstacles_on_their_wider_side(tmp_path, grey):
    obstacles = box(0, 5.2, 0.4, 0.4) | box(0, -4.8, 0.4, 0.4)
    line = shapely.LineString(trace(tmp_path, drawn((RING, FREE), (obstacles, grey))).centre)
    crossings = shapely.get_coordinates(line & shapely.LineString([(0, -7), (0, 7)]))
    assert sorted(crossings[:, 1]) == pytest.approx([-5.5, 4.5], abs=0.15)


def test_the_images_edge_may_be_the_outer_wall(tmp_path):
    track = trace(tmp_path, on_white(box(0, 0, 16, 10)))
    assert track.floor.bounds == (-10, -7, 10, 7)
    assert np.median(track.widths_m) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(("bottom_m", "inner_is_left"), [(-2.5, True), (-11.5, False)])
def test_the_start_is_nearest_the_origin_and_faces_along_x(tmp_path, bottom_m, inner_is_left):
    track = trace(tmp_path, CIRCUITS["solid"], origin=[-10, bottom_m, 0])
    assert track.centre[0] == pytest.approx([0, -0.5 if inner_is_left else 0.5], abs=0.25)
    assert track.centre[1, 0] > track.centre[0, 0]
    assert track.inner_is_left == inner_is_left


def test_the_start_moves_to_where_two_cars_have_room(tmp_path):
    narrows = box(-1, -5, 1, 3) & (abs(RADIUS - 5) > 0.35)
    track = trace(tmp_path, drawn((RING, FREE), (narrows, WALL)), origin=[-10, -2, 0])
    assert 1 < track.centre[0, 0] < 2.5
    assert track.widths_m[track.ribbon[:, -1] > track.length_m - 2].min() >= 1


ROOM = box(0, 0, 12, 9)
NO_CIRCUITS = {
    "all wall": drawn(),
    "all free": on_white(),
    "a room": drawn((ROOM, FREE)),
    "a room with a pillar": drawn((ROOM & (RADIUS > 0.8), FREE)),
    "a room with specks": drawn((ROOM & (NOISE > 0.003), FREE)),
    "a room on a free background": on_white(ROOM & ~box(0, 0, 11.6, 8.6)),
    "a corridor": drawn((RING & (Y > 0), FREE)),
    "a corridor with a crate": drawn((box(0, 0, 19, 3) & ~box(0, 0, 2, 1), FREE)),
    "a blocked loop": drawn((RING & ~ACROSS, FREE)),
    "blocked outlines": on_white(OUTLINES, ACROSS),
    "a diagonal wall": drawn((RING & ~((abs(X - Y) < 0.01) & (X > 0)), FREE)),
    "an unknown stretch": drawn((RING, FREE), (RING & ACROSS, UNKNOWN)),
}


@pytest.mark.parametrize("name", NO_CIRCUITS)
def test_a_map_without_a_circuit_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"ring_map\.yaml has no closed circuit: no free way"):
        trace(tmp_path, NO_CIRCUITS[name])


def test_a_narrow_place_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no wider than 0.4 m near x = -?0\.\d+, y = [45]\."):
        trace(tmp_path, drawn((RING & ~(ACROSS & (abs(Y - 5) > 0.1)), FREE)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["MoscowRaceway", "aut"])
def test_real_maps_are_traced_as_their_authors_did(shared, tmp_path, name):
    file = shared / f"f1tenth/maps/{name}.yaml"
    (tmp_path / "a.yaml").write_text(file.read_text().replace(name, str(file.with_suffix(""))))
    traced, given = read_map(str(tmp_path / "a.yaml")), read_map(str(file))
    assert traced.floor.equals(given.floor)
    assert shapely.hausdorff_distance(*map(shapely.LineString, (traced.centre, given.centre))) < 0.5


def test_a_real_corridor_is_refused(shared):
    with pytest.raises(InputError, match="no closed circuit"):
        read_map(str(shared / "f1tenth/maps/CornerHall.yaml"))
