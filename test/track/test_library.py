import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LinearRing
from support.command import tournament
from support.damage import damaged

from tournament_worker.base.errors import InputError
from tournament_worker.storage.locations import open_store
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.waypoints import MAX_WAYPOINTS

HEADER = "# x_m, y_m, w_tr_right_m, w_tr_left_m\n"
OVAL = builtin_waypoints("oval")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / ".cache"))


def npy(array):
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


def circle(radius=5.0, points=100, turn=1.0):
    angles = np.arange(points) * 2 * np.pi / points * turn
    rows = (f"{radius * np.cos(a):.6f}, {radius * np.sin(a):.6f}, 0.4, 0.7\n" for a in angles)
    return HEADER + "".join(rows)


def load(folder, name, content, scale=1.0):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_track(resolve_track(name, str(folder), None, scale))


@pytest.mark.parametrize("name", LAYOUTS)
def test_built_in_tracks_suit_the_car(name):
    track = load_track(resolve_track(name, ".", None))
    steps = np.diff(track.centre @ [1, 1j])
    turns = np.angle(np.roll(steps, -1) / steps)
    assert track.closed
    radius_m, narrowest_m, widest_m = (2, 2.2, 2.2) if name == "walled_hall" else (0.8, 0.9, 1.1)
    assert np.abs(turns / steps).max() < 1 / radius_m
    assert track.widths_m.min() > narrowest_m - 0.001
    assert track.widths_m.max() < widest_m + 0.001
    assert np.abs(np.r_[turns[-10:], turns[:6]]).max() < 1e-4, "the grid is on a straight"
    inner, outer = LinearRing(track.waypoints[:, 2:4]), LinearRing(track.waypoints[:, 4:6])
    assert inner.is_simple
    assert outer.is_simple
    assert inner.length < outer.length
    assert track.inner_is_left == inner.is_ccw == (name != "chicane")


@pytest.mark.parametrize("reverse", [False, True])
def test_the_hall_has_walls_at_its_borders(reverse):
    track = load_track(resolve_track("walled_hall", ".", None), reverse)
    assert track.floor.area == pytest.approx(2.2 * track.length_m, rel=0.01)
    assert [track.contains(0, y) for y in (-1.15, -1.05, 1.05, 1.15)] == [False, True, True, False]
    assert track.inner_is_left != reverse


def test_built_in_tracks_never_change():
    """Stored tournaments name them by these hashes."""
    assert {name: resolve_track(name, ".", None).asset[:12] for name in LAYOUTS} == {
        "oval": "3179a10d75cd",
        "kidney": "1927cbfc80a1",
        "hairpin": "dc47a9886e60",
        "circuit": "df925cfbdcc3",
        "chicane": "8ad1deab00a9",
        "walled_hall": "6201e2dc0e07",
    }


def test_every_deepracer_track_is_found_by_name(shared):
    files = sorted((shared / "bundle/routes").glob("*.npy"))
    assert len(files) > 60
    for file in files:
        raw = np.load(file)
        track = load_track(resolve_track(file.stem, str(shared), "bundle"))
        assert track.name == file.stem
        assert track.closed == (file.stem != "Straight_track")
        assert track.length_m == pytest.approx(np.hypot(*np.diff(raw[:, :2], axis=0).T).sum())


@pytest.mark.parametrize("turn", [1, -1])
def test_a_centre_line_keeps_its_left_and_right(tmp_path, turn):
    track = load(tmp_path, "ring.csv", circle(turn=turn))
    assert track.closed
    assert track.length_m == pytest.approx(10 * np.pi, rel=1e-3)
    assert track.inner_is_left == (turn == 1)
    assert np.hypot(*track.ribbon[:, 2:4].T) == pytest.approx(5 - 0.7 * turn, abs=1e-4)
    assert np.hypot(*track.ribbon[:, 4:6].T) == pytest.approx(5 + 0.4 * turn, abs=1e-4)


def test_a_centre_line_whose_ends_lie_far_apart_is_open(tmp_path):
    assert not load(tmp_path, "arc.csv", circle(turn=0.5)).closed
    assert not load(tmp_path, "line.csv", "0,0,1,1\n3,0,1,1\n6,0,1,1\n").closed


def test_scale_multiplies_every_length(tmp_path):
    track = load(tmp_path, "ring.csv", circle(), scale=0.5)
    assert track.length_m == pytest.approx(5 * np.pi, rel=1e-3)
    assert track.widths_m == pytest.approx(0.55)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        lambda text: ("Club track, 2025\n\n" + text.upper().replace(", ", "\t")).encode("utf-16"),
        lambda text: text.removeprefix(HEADER),
        lambda text: text.replace(HEADER, "0,1,2,3\n"),
        lambda text: text.replace("w_tr_", "w_"),
        lambda text: text.replace(HEADER, "# x_ref_m, y_ref_m, width_right_m, width_left_m\n"),
        lambda text: text.replace(",", ""),
        lambda text: text + text.splitlines()[1],
        lambda text: "\n".join(",".join(row.split(",")[::-1]) for row in text[2:].splitlines()),
    ],
    ids=[
        *("semicolons", "utf-16", "no header", "pandas", "short names", "long names"),
        *("spaces", "first repeated", "reordered"),
    ],
)
def test_centre_lines_as_people_save_them(tmp_path, save):
    clean = load(tmp_path, "clean.csv", circle())
    assert np.array_equal(load(tmp_path, "saved.CSV", save(circle())).waypoints, clean.waypoints)


@pytest.mark.parametrize("array", [OVAL[:-1], OVAL.astype(">f4"), np.asfortranarray(OVAL)])
def test_arrays_as_people_save_them(tmp_path, array):
    track = load(tmp_path, "saved.npy", npy(array))
    assert track.waypoints == pytest.approx(OVAL, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "# id\n# s_m; x_m; y_m; psi_rad; vx_mps\n0.0; 1; 2; 0; 5\n", "racing line"),
        ("a.csv", "# x_m,y_m\n0,0\n1,1\n", "racing line"),
        ("a.csv", "0,0,3.5\n1,1,3.5\n", "racing line"),
        ("a.npy", npy(OVAL[:, :2]), "racing line"),
        ("a.npy", npy(OVAL[:, [2, 3, 0, 1, 4, 5]]), "not between the borders"),
        ("a.npy", npy(np.column_stack([OVAL[:, :4], OVAL[::-1, 4:]])), "not between the borders"),
        ("a.npy", npy(OVAL.T), "N x 6"),
        ("a.npy", npy(np.array([{}])), "no plain array"),
        ("a.npy", b"<!DOCTYPE html>", "is a web page"),
        ("a.npy", npy(OVAL)[:300], "damaged"),
        ("a.npy", npy(OVAL * 100), "track_scale"),
        ("a.npy", npy(np.where(OVAL > 4, np.nan, OVAL)), "missing"),
        ("a.npy", npy(np.zeros((MAX_WAYPOINTS + 1, 6), np.int8)), "100,000"),
        ("a.csv", circle() + "1,oops,1,1\n", "line 102: y_m is 'oops'"),
        ("a.csv", circle() + "1,1,0,1\n", "line 102: a width"),
        ("a.csv", circle().replace(".", ","), "semicolons"),
        ("a.csv", HEADER, "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as raised:
        load(tmp_path, name, content)
    assert name in str(raised.value)


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_finding_by_name(kind, tmp_path, request):
    base = request.getfixturevalue("minio").bucket() if kind == "s3" else str(tmp_path)
    for key in ["routes/Club.npy", "routes/oval.npy", "a/twin.npy", "b/twin.npy"]:
        open_store(base).write(f"all/{key}", npy(OVAL * 2))
    for key in ["Club.csv", "Spa/Spa_centerline.csv"]:
        open_store(base).write(f"all/{key}", circle().encode())

    def length(name):
        return round(load_track(resolve_track(name, base, "all")).length_m)

    assert [length(name) for name in ("Club", "club", "Club.npy", "Club.csv")] == [32, 32, 32, 31]
    assert [length(name) for name in ("spa", "Oval", "all/routes/oval.npy")] == [31, 16, 32]
    with pytest.raises(InputError, match="Did you mean Club"):
        length("Clob")
    with pytest.raises(InputError, match=r"a/twin\.npy or b/twin\.npy"):
        length("twin")
    with pytest.raises(InputError, match="is missing"):
        resolve_track("Club", base, "none")


def test_finding_without_track_dir(tmp_path, monkeypatch):
    open_store(str(tmp_path)).write("routes/Club.npy", npy(OVAL))
    assert resolve_track("Club", str(tmp_path), None).name == "Club"
    with pytest.raises(InputError, match="set track_dir"):
        resolve_track("Club", str(tmp_path / "elsewhere"), None)
    monkeypatch.setenv("TOURNAMENT_TRACK_DIR", str(tmp_path))
    assert resolve_track("Club", str(tmp_path / "elsewhere"), None).name == "Club"


def test_the_command_lists_tracks(tmp_path):
    (tmp_path / "ring.csv").write_text(circle(turn=-1))
    (tmp_path / "notes.csv").write_text("nothing")
    done = tournament("tracks", tmp_path)
    rows = [line.split() for line in done.stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == [*LAYOUTS, "ring"]
    assert rows[-1] == ["ring", "31.4", "1.10", "clockwise", "ring.csv"]
    assert "notes.csv" in done.stderr


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "clean"),
    [("a.npy", npy(OVAL[::10])), ("a.csv", circle(points=8).encode())],
    ids=["npy", "csv"],
)
@settings(max_examples=300)
@given(data=st.data())
def test_a_damaged_track_is_refused_or_sound(tmp_path, name, clean, data):
    try:
        track = load(tmp_path, name, data.draw(damaged(clean)))
    except InputError:
        return
    assert np.isfinite(track.ribbon).all()
    assert (np.diff(track.ribbon[:, -1]) > 0).all()
