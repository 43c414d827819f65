import shutil

import numpy as np
import pytest
from support.command import tournament
from support.maps import write_circle, write_map
from support.runs import write_tournament

from tournament_worker.base.cache import put_asset, read_asset
from tournament_worker.base.errors import InputError
from tournament_worker.competition.plan import make_plan
from tournament_worker.storage.locations import open_store
from tournament_worker.track.builtin import LAYOUTS, builtin_waypoints
from tournament_worker.track.library import load_track, resolve_track


@pytest.fixture
def folder(tmp_path):
    write_map(tmp_path / "maps", name="Spa_map")
    write_circle(tmp_path / "maps/Spa_centerline.csv")
    write_map(tmp_path / "maps", name="club")
    (tmp_path / "Spa.yaml").write_text("track: Spa\nentrants: [a.py]\n")
    (tmp_path / "car.yml").write_text("camera:\n  resolution: [160, 120]\n")
    return tmp_path


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_name_means_a_map_before_its_centre_line(folder, kind, request):
    np.save(folder / "Club.npy", builtin_waypoints("oval"))
    base = request.getfixturevalue("minio").bucket() if kind == "s3" else str(folder)
    for key in open_store(str(folder)).sizes():
        open_store(base).write(key, (folder / key).read_bytes())
    names = ("Spa", "spa", "Spa_map.yaml", "maps/Spa_map.yaml", "Spa_centerline", "club")
    refs = [resolve_track(name, base, ".", maps_first=True) for name in names]
    assert [ref.name for ref in refs] == [*4 * ["Spa_map"], "Spa_centerline", "Club"]
    assert load_track(refs[0]).centre[0] == pytest.approx([-5, 0])
    with pytest.raises(InputError, match="track car is not built in"):
        resolve_track("car", base, ".")


@pytest.mark.parametrize(("car", "found"), [("v5", "Spa_centerline"), ("f1tenth", "Spa_map")])
def test_only_a_car_that_races_between_walls_prefers_the_map(folder, car, found):
    file = write_tournament(folder, track="Spa", track_dir="maps", race={"car": car})
    assert [ref.name for ref in make_plan(str(file)).tracks.values()] == [found]


def test_a_map_is_found_without_track_dir(folder):
    assert resolve_track("Spa", str(folder), None).name == "Spa_map"


def test_the_command_lists_maps_and_no_other_yaml_file(folder):
    done = tournament("tracks", folder)
    rows = [line.split() for line in done.stdout.splitlines()[1 + len(LAYOUTS) :]]
    assert [row[0] for row in rows] == ["club", "Spa_centerline", "Spa_map"]
    assert rows[-1][1:] == ["31.4", "1.00", "clockwise", "maps/Spa_map.yaml"]
    assert not done.stderr


def test_the_asset_alone_gives_the_track_on_another_machine(folder, monkeypatch):
    ref = resolve_track("club", str(folder), None)
    files = read_asset(ref.asset)
    shutil.rmtree(folder / "maps")
    monkeypatch.setenv("TOURNAMENT_CACHE", str(folder / "other cache"))
    assert put_asset(files) == ref.asset
    assert load_track(ref).floor.bounds == (-6, -6, 6, 6)
