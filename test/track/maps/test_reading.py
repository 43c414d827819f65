import io
import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.damage import damaged
from support.maps import (
    FREE,
    RING,
    UNKNOWN,
    WALL,
    box,
    drawn,
    load_map,
    write_circle,
    write_map,
)

from tournament_worker.base.errors import InputError
from tournament_worker.track.maps import floor
from tournament_worker.track.maps.grid import Grid
from tournament_worker.track.maps.reading import read_map

PLAIN = drawn((RING, FREE))
TYPED = "image: ring_map.png\nresolution: 0.1\norigin: [-10, -7, 0]\n"


def floor_from(file):
    return read_map(str(file)).floor


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    return floor_from(write_map(tmp_path_factory.mktemp("ring")))


def test_the_floor_is_exactly_the_pixels_with_no_needless_corner(ring):
    assert ring.area == pytest.approx(RING.sum() * 0.01)
    assert ring.bounds == (-6, -6, 6, 6)
    assert shapely.get_num_coordinates(ring) == shapely.get_num_coordinates(ring.simplify(1e-9))


@pytest.mark.parametrize("seed", range(5))
def test_any_scatter_of_walls_gives_one_valid_floor(seed):
    walls = np.random.default_rng(seed).random((40, 50)) < 0.35
    grid = Grid(walls, ~walls, 0.05, (3.0, -2.0, 0.7))
    middles = grid.points(np.argwhere(np.ones_like(walls))[:, ::-1] + 0.5)
    cells = floor.reachable_cells(grid, middles)
    polygon = floor.floor_of(grid, cells, "noise")
    assert (polygon.geom_type, polygon.is_valid) == ("Polygon", True)
    assert np.array_equal(shapely.contains_xy(polygon, middles), cells.ravel())


def test_cones_are_holes_and_unknown_cells_are_floor(tmp_path):
    pixels = drawn((RING, FREE), (box(0, 5.4, 0.2, 0.2), WALL), (box(7, 0, 2.4, 1), UNKNOWN))
    track = read_map(str(write_map(tmp_path, pixels)))
    assert len(track.floor.interiors) == 2
    assert [track.contains(*at) for at in [(0, 5.4), (0, -5.4), (8, 0)]] == [False, True, True]


@pytest.mark.parametrize(
    ("pixels", "keys"),
    [
        *((Image.fromarray(PLAIN).convert(mode), {}) for mode in ("LA", "P", "RGB", "RGBA")),
        (RING, {}),
        (np.where(RING, 65000, 9000).astype(np.uint16), {}),
        (np.where(RING[..., None], 255, [0, 200, 0]).astype(np.uint8), {}),
        (PLAIN, {"image": "a.pgm"}),
        (b"P5 200 140 1000\n" + (RING * 800 + 200).astype(">u2").tobytes(), {"image": "a.pgm"}),
        (b"P5\r\n# note\r\n200 140\r\n255\r\n" + PLAIN.tobytes(), {"image": "a.pgm"}),
        (b"P2\n# note\n200 140\n9\n" + b" ".join(b"%d" % v for v in RING.ravel() * 9), {}),
        (255 - PLAIN, {"negate": 1}),
        (Image.fromarray(255 - PLAIN).convert("RGBA"), {"negate": True}),
        (drawn((RING, 160), background=130), {"occupied_thresh": 0.45, "free_thresh": 0.4}),
        (drawn((RING, UNKNOWN)), {"free_thresh": 0.25}),
        (PLAIN, {"mode": "scale"}),
        (drawn((RING, 0), background=100), {"mode": "raw"}),
        (np.rot90(PLAIN), {"origin": [-10, 7, -math.pi / 2]}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_every_way_to_draw_the_ring_gives_the_same_floor(tmp_path, ring, pixels, keys):
    assert floor_from(write_map(tmp_path, pixels, **keys)).equals(ring)


def test_a_pgm_that_was_copied_as_text_is_refused(tmp_path):
    whole = b"P5\n200 140\n255\n" + drawn((RING, FREE), (box(8, 5, 1, 1), 10)).tobytes()
    with pytest.raises(InputError, match=r"a\.pgm is damaged: it was saved or copied as text"):
        floor_from(write_map(tmp_path, whole.replace(b"\n", b"\r\n"), image="a.pgm"))


def test_transparent_pixels_are_unknown(tmp_path):
    alpha = drawn((box(7, 0, 2.4, 1), 0), background=255)
    assert read_map(str(write_map(tmp_path, np.dstack([PLAIN, alpha])))).contains(8, 0)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TYPED.replace("\n", "\r\n").replace("0.1", "1e-1") + "negate: false",
        TYPED.replace("resolution: 0.1", "Resolution: '0,1'") + "mode: Trinary\nauthor: {a: b}",
        TYPED.replace("ring_map.png", "old_name.pgm"),
        TYPED.replace("ring_map.png", r"C:\maps\Ring_Map.PNG"),
    ],
)
def test_descriptions_as_people_type_them(tmp_path, ring, text, caplog):
    (file := write_map(tmp_path)).write_text(text)
    assert floor_from(file).equals(ring)
    assert ("ring_map.png is used" in caplog.text) == ("ring_map.png" not in text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("entrants: [a.py]", "is not a ROS map"),
        (TYPED.replace("0.1", "0"), "line 2: resolution"),
        (TYPED.replace("0.1", "1e-300"), "line 2: resolution"),
        (TYPED.replace("-7, 0", "-7"), "line 3: origin.*three numbers"),
        (TYPED.replace("-10", ".nan"), "line 3: origin"),
        (TYPED.replace("resolution: 0.1\n", ""), "resolution"),
        (TYPED + "ocupied_thresh: 0.4", "Did you mean occupied_thresh"),
        (TYPED + "occupied_thresh: 65", "line 4: occupied_thresh"),
        (TYPED + "mode: binary", "trinary"),
    ],
)
def test_a_faulty_description_is_refused_with_its_cause(tmp_path, text, message):
    (file := write_map(tmp_path)).write_text(text)
    with pytest.raises(InputError, match=rf"ring_map\.yaml.*{message}"):
        floor_from(file)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "does not exist"),
        (b"<!DOCTYPE html>", "is a web page"),
        (b"<svg/>", "is damaged, or is not a PNG"),
        (b"P5 200 140 255\n" + bytes(99), "is damaged"),
        (b"P5 6000 6000 255\n", "is over the limit of 25,000,000 pixels"),
        (b"P5 90000 90000 255\n", "is over the limit"),
    ],
)
def test_a_faulty_image_is_refused_by_name(tmp_path, content, message):
    file = write_map(tmp_path, content)
    if content is None:
        (tmp_path / "ring_map.png").unlink()
    with pytest.raises(InputError, match=rf"ring_map\.png {message}"):
        floor_from(file)


def test_walls_on_a_transparent_ground_leave_no_road(tmp_path):
    with pytest.raises(InputError, match=r"no pixel is free.*transparent"):
        floor_from(write_map(tmp_path, np.dstack([0 * PLAIN, 255 - PLAIN])))


def test_too_many_specks_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(floor, "MAX_CORNERS", 100)
    with pytest.raises(InputError, match="corners, and the limit is 100"):
        floor_from(write_map(tmp_path))


@given(data=st.data())
def test_a_damaged_map_is_refused_or_sound(tmp_path, data):
    Image.fromarray(PLAIN).save(png := io.BytesIO(), "png")
    file = write_map(tmp_path)
    name, clean = data.draw(
        st.sampled_from([(file.name, TYPED.encode()), ("ring_map.png", png.getvalue())])
    )
    (tmp_path / name).write_bytes(data.draw(damaged(clean)))
    try:
        track = read_map(str(file))
    except InputError:
        return
    assert track.floor.covers(shapely.LineString(track.centre))


@pytest.mark.parametrize(
    ("name", "line"), [("ring_map", "ring_centerline.csv"), ("Ring", "RING_Centerline.CSV")]
)
def test_a_centre_line_keeps_its_start_and_direction(tmp_path, name, line):
    write_circle(tmp_path / line, radius_m=5.4, half_width_m=1)
    track = load_map(write_map(tmp_path, name=name))
    assert np.array_equal(track.centre[:-1], np.loadtxt(tmp_path / line, delimiter=",")[:, :2])
    assert np.hypot(*track.ribbon[:, 2:4].T) == pytest.approx(6, abs=0.08), "clipped"
    assert np.hypot(*track.ribbon[:, 4:6].T) == pytest.approx(4.4, abs=1e-4)


@pytest.mark.parametrize(
    ("radius_m", "pixels", "message"),
    [
        (8, PLAIN, "leaves the image"),
        (3, PLAIN, "runs into a wall"),
        (5, drawn(), "runs into a wall"),
        (
            5,
            drawn((RING, FREE), (box(0.15, 5, 0.1, 1), WALL)),
            r"runs into a wall near x = -?0\.00",
        ),
    ],
)
def test_a_centre_line_that_does_not_fit_is_refused(tmp_path, radius_m, pixels, message):
    write_circle(tmp_path / "ring_centerline.csv", radius_m)
    with pytest.raises(InputError, match=rf"ring_centerline\.csv does not fit .*: it {message}"):
        floor_from(write_map(tmp_path, pixels))


def test_a_corridor_is_an_open_track_by_its_centre_line(tmp_path):
    (tmp_path / "ring_centerline.csv").write_text("-5,0,2,2\n0,0,2,2\n5,0,2,2\n")
    track = load_map(write_map(tmp_path, drawn((box(0, 0, 30, 2), FREE))))
    assert (track.closed, track.floor.bounds) == (False, (-10, -1, 10, 1))


@pytest.mark.parametrize("has_line", [False, True])
def test_a_map_can_be_scaled_and_reversed(tmp_path, has_line):
    if has_line:
        write_circle(tmp_path / "ring_centerline.csv")
    file = write_map(tmp_path, PLAIN)
    ahead, back = load_map(file, 2), load_map(file, 2, reverse=True)
    assert ahead.length_m == pytest.approx(20 * np.pi, rel=0.01)
    assert (back.floor.bounds, back.cell_m) == ((-12, -12, 12, 12), 0.2)
    assert np.array_equal(back.centre, ahead.centre[::-1])


@pytest.mark.slow
def test_beams_agree_with_the_reference_scans(shared):
    track = load_map(shared / "f1tenth/maps/example.yaml")
    scans = np.load(shared / "f1tenth/reference/scans_example.npz")
    directions = np.array([np.cos(scans["angles"]), np.sin(scans["angles"])])
    errors = np.minimum(track.cast_rays(scans["poses"], directions, 0, 30.0), 30) - scans["ranges"]
    assert np.mean(abs(errors) <= math.sqrt(2) * track.cell_m) >= 0.95
    assert abs(np.median(errors)) < 0.1 * track.cell_m
