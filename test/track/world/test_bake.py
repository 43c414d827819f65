"""Reading a world's files, and baking them."""

import shutil

import numpy as np
import pytest
from PIL import Image
from support.worlds import add, add_box, edit, world, write_yard

from tournament_worker.base.errors import InputError
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.world import bake
from tournament_worker.track.world.asset import WorldTrack


@pytest.fixture
def bundle(tmp_path):
    return write_yard(tmp_path / "my bundle")


def resolved(bundle):
    return resolve_track(world(bundle), ".", None)


def baked(bundle):
    mesh = load_track(resolved(bundle)).mesh
    return mesh.faces.tobytes(), mesh.texels.tobytes()


def test_the_asset_stands_alone(bundle):
    ref = resolved(bundle)
    shutil.rmtree(bundle)
    track = load_track(ref, reverse=True)
    assert isinstance(track, WorldTrack)
    assert not track.inner_is_left
    assert track.mesh is load_track(ref).mesh


def test_a_world_is_baked_once_and_again_when_a_texture_changes(bundle, monkeypatch):
    first = baked(bundle)
    with monkeypatch.context() as patch:
        patch.delattr(bake, "bake")
        assert baked(bundle) == first
    Image.new("RGB", (4, 4), "white").save(bundle / "meshes/floor/textures/floor.png")
    assert baked(bundle) != first


def test_files_saved_on_windows_give_the_same_mesh(bundle):
    first = baked(bundle)
    edit(bundle / "meshes/floor/floor.dae", "textures/floor.png", r".\textures\floor.png")
    for path in (bundle / "worlds/yard.world", bundle / "models/floor/floor.sdf"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert baked(bundle) == first


def test_a_world_in_s3(bundle, minio):
    prefix = minio.bucket()
    for path in bundle.rglob("*.*"):
        key = path.relative_to(bundle).as_posix()
        minio.client.put_object(Bucket=prefix[5:], Key=key, Body=path.read_bytes())
    assert resolve_track(f"{prefix}/worlds/yard.world", ".", None) == resolved(bundle)


@pytest.mark.parametrize(
    ("old", "new", "edition"),
    [
        ('"1.7"', '"1.4"', "classic"),
        ('"1.7"', '"1.10"', "modern"),
        ('name="deepracer"', 'name="gz::sim::systems::Physics"', "modern"),
        ("</diffuse>", "</diffuse><pbr/>", "modern"),
    ],
)
def test_a_world_shows_its_edition(bundle, old, new, edition):
    edit(bundle / "worlds/yard.world", old, new)
    assert resolved(bundle).edition == edition


def test_a_level_above_one_is_out_of_255(tmp_path):
    lamp = "<light name='lamp' type='directional'><diffuse>{0} {0} {0} 1</diffuse></light>"
    bundles = [write_yard(tmp_path / name) for name in ("whole", "fraction", "unlit")]
    add(bundles[0], lamp.format(51))
    add(bundles[1], lamp.format(0.2))
    assert baked(bundles[0]) == baked(bundles[1]) != baked(bundles[2])


@pytest.mark.slow
def test_a_car_may_stand_where_there_is_ground_and_no_wall_hides_the_road(bundle):
    add_box(bundle, (0, 0, 0.25), (0.4, 0.4, 0.5))
    track = load_track(resolved(bundle))
    assert track.contains(4.9, -3.9)  # Far outside the walls that a track without a world has.
    assert track.contains(0.3, 0)
    assert not track.contains(5.1, 0)
    assert not track.contains(0, 3.5)  # Behind the fence.
    assert not track.contains(0, 0)  # In the box.
    assert not track.contains(np.nan, 0)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("routes/yard.npy", r"has no waypoints. Put them in .*routes/yard\.npy"),
        ("models/floor/model.config", r"yard\.world names model://models/floor/model\.config"),
        ("meshes/floor/floor.dae", r"floor\.sdf names model://meshes/floor/floor\.dae"),
        ("meshes/floor/textures/floor.png", r"floor\.dae names textures/floor\.png"),
    ],
)
def test_a_missing_file_is_named(bundle, key, message):
    (bundle / key).unlink()
    with pytest.raises(InputError, match=message):
        resolved(bundle)


@pytest.mark.parametrize(
    ("key", "old", "new", "message"),
    [
        ("worlds/yard.world", "</world>", "", "not valid XML"),
        ("worlds/yard.world", "world", "model", "has no <world>"),
        ("worlds/yard.world", "0 3 0 0 0 0", "0 3,5 0", "<pose> is '0 3,5 0'"),
        ("worlds/yard.world", "<pose>0 3", "<pose relative_to='a'>0 3", "names a frame"),
        ("worlds/yard.world", "model://sun", "https://models.invalid/sun", "which is not in"),
        ("models/floor/floor.sdf", "//meshes/", "//../my bundle/meshes/", "which is not in"),
        ("models/floor/floor.sdf", "floor.dae", "textures/floor.png", "only COLLADA"),
        (
            "models/floor/floor.sdf",
            "<link",
            "<include><uri>model://floor</uri></include><link",
            "itself",
        ),
        ("meshes/floor/floor.dae", "3 0 3</p>", "9 0 3</p>", "not a COLLADA mesh"),
        ("meshes/floor/floor.dae", "textures/floor.png", "floor.dae", "not a picture"),
    ],
)
def test_a_damaged_file_gets_a_message(bundle, key, old, new, message):
    edit(bundle / key, old, new)
    with pytest.raises(InputError, match=message):
        resolved(bundle)
