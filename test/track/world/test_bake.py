"""A small world of our own, laid out as DeepRacer's are."""

import io
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support.gazebo import grey_differences, need_gazebo, tour

from tournament_worker.base.errors import InputError
from tournament_worker.track.library import load_track, resolve_track
from tournament_worker.track.world import bake
from tournament_worker.track.world.asset import WorldTrack
from tournament_worker.track.world.bake import world_files

pytestmark = pytest.mark.filterwarnings("ignore:the matrix subclass")  # Inside pycollada.

WORLD = """<?xml version="1.0"?>
<sdf version="1.7"><world name="yard">
  <plugin filename="libdeepracer_gazebo_system_plugin.so" name="deepracer"/>
  <scene><ambient>0.5 0.5 0.5 1</ambient><background>0.2 0.3 0.9 1</background>
    <shadows>0</shadows></scene>
  <include><uri>model://sun</uri></include>
  <include><uri>model://models/floor</uri><pose>1 0 0 0 0 1.5707963</pose></include>
  <model name="fence"><pose>0 3 0 0 0 0</pose><link name="link"><visual name="fence">
    <pose>0 0.1 0.3 0 0 0</pose><geometry><box><size>8 0.2 0.6</size></box></geometry>
    <material><diffuse>0.6 0.1 0.1 1</diffuse></material></visual></link></model>
</world></sdf>"""

MODEL = """<sdf version="1.7"><model name="floor"><pose>9 9 9 0 0 0</pose><link name="link">
  <visual name="visual"><geometry><mesh>
    <uri>model://meshes/floor/floor.dae</uri><scale>2 2 1</scale>
  </mesh></geometry></visual></link></model></sdf>"""

# A square of 4 m, in centimetres, with the texture laid over it once.
MESH = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="cm" meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>textures/floor.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
  <newparam sid="f"><surface type="2D"><init_from>i</init_from></surface></newparam>
  <newparam sid="s"><sampler2D><source>f</source></sampler2D></newparam>
  <technique sid="c"><lambert><diffuse><texture texture="s" texcoord="UV"/></diffuse></lambert>
  </technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
  <source id="p">
    <float_array id="pa" count="12">-200 -200 0 200 -200 0 200 200 0 -200 200 0</float_array>
    <technique_common><accessor source="#pa" count="4" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
  </source>
  <source id="n"><float_array id="na" count="3">0 0 1</float_array>
    <technique_common><accessor source="#na" count="1" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
  </source>
  <source id="t"><float_array id="ta" count="8">0 0 1 0 1 1 0 1</float_array>
    <technique_common><accessor source="#ta" count="4" stride="2"><param name="S" type="float"/>
    <param name="T" type="float"/></accessor></technique_common>
  </source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <polylist count="1" material="r"><input offset="0" semantic="VERTEX" source="#v"/>
    <input offset="1" semantic="NORMAL" source="#n"/>
    <input offset="2" semantic="TEXCOORD" source="#t"/>
    <vcount>4</vcount><p>0 0 0 1 0 1 2 0 2 3 0 3</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="o" name="o"><instance_geometry url="#g">
  <bind_material><technique_common><instance_material symbol="r" target="#m"/></technique_common>
  </bind_material></instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


@pytest.fixture
def bundle(tmp_path):
    root = tmp_path / "my bundle"
    texts = {
        "worlds/yard.world": WORLD,
        "models/floor/model.config": "<model><sdf version='1.7'>floor.sdf</sdf></model>",
        "models/floor/floor.sdf": MODEL,
        "meshes/floor/floor.dae": MESH,
        "meshes/floor/textures/floor.png": "",
        "routes/yard.npy": "",
    }
    for key, text in texts.items():
        (root / key).parent.mkdir(parents=True, exist_ok=True)
        (root / key).write_text(text)
    quarters = np.uint8([[(200, 60, 60), (60, 200, 60)], [(60, 60, 200), (200, 200, 200)]])
    Image.fromarray(quarters.repeat(256, 0).repeat(256, 1)).save(
        root / "meshes/floor/textures/floor.png"
    )
    turns = np.linspace(0, 2 * np.pi, 41)
    ring = np.column_stack([np.cos(turns), np.sin(turns)]).round(9)
    np.save(root / "routes/yard.npy", np.hstack([1.1 * ring, 0.7 * ring, 1.5 * ring]))
    return root


def world(bundle):
    return str(bundle / "worlds" / "yard.world")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
def test_units_scales_poses_and_textures_end_up_where_they_belong(bundle):
    files = world_files(world(bundle))
    layout, ground = json.loads(files["layout.json"]), Image.open(io.BytesIO(files["ground.png"]))

    def colour(x, y):
        column, row = (np.array([x, y]) - layout["least"]) / layout["texel_m"]
        return [level > 100 for level in ground.getpixel((round(column), round(row)))]

    # The floor is turned a quarter to the left about x = 1: its picture's top left is south-west.
    assert colour(0.9, -0.1) == [True, False, False]
    assert colour(0.9, 0.1) == [False, True, False]
    assert colour(1.1, -0.1) == [False, False, True]
    assert colour(4.9, 2.9) == [True, True, True]
    assert (layout["box"][3], layout["height_m"]) == pytest.approx((3.0, 0.6))
    assert np.argmax(layout["colours"][3]) == 0
    assert layout["box"][0] < -1.5 - 12  # No wall there: out of the lidar's reach, and sky blue.
    assert layout["colours"][0] == layout["sky"]


@pytest.mark.slow
def test_gazebo_and_the_built_in_camera_agree_on_it(bundle):
    need_gazebo()
    frames = [tour(name, world(bundle), 12) for name in ("gazebo", "builtin")]
    assert np.median(np.abs(frames[0].astype(int) - frames[1])) <= 8
    assert grey_differences(*frames).mean() <= 8


def test_the_asset_stands_alone_and_holds_no_plug_in(bundle):
    ref = resolve_track(world(bundle), ".", None)
    shutil.rmtree(bundle)
    track = load_track(ref, reverse=True)
    assert isinstance(track, WorldTrack)
    assert not track.inner_is_left
    scenery = ElementTree.parse(track.folder / "scenery.sdf")
    assert not list(scenery.iter("plugin"))
    assert [(track.folder / uri.text).is_file() for uri in scenery.iter("uri")] == [True]


@pytest.mark.slow
def test_a_world_is_baked_once_and_again_when_a_texture_changes(bundle, monkeypatch):
    first = world_files(world(bundle))
    with monkeypatch.context() as patch:
        patch.delattr(bake, "Survey")
        assert world_files(world(bundle)) == first
    Image.new("RGB", (4, 4), "white").save(bundle / "meshes/floor/textures/floor.png")
    assert world_files(world(bundle))["ground.png"] != first["ground.png"]


@pytest.mark.slow
def test_files_saved_on_windows_give_the_same_ground(bundle):
    first = world_files(world(bundle))
    edit(bundle / "meshes/floor/floor.dae", "textures/floor.png", r".\textures\floor.png")
    for path in (bundle / "worlds/yard.world", bundle / "models/floor/floor.sdf"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert world_files(world(bundle))["ground.png"] == first["ground.png"]


def test_a_world_in_s3(bundle, minio):
    prefix = minio.bucket()
    for path in bundle.rglob("*.*"):
        key = path.relative_to(bundle).as_posix()
        minio.client.put_object(Bucket=prefix[5:], Key=key, Body=path.read_bytes())
    assert world_files(f"{prefix}/worlds/yard.world") == world_files(world(bundle))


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
        world_files(world(bundle))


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
        world_files(world(bundle))
