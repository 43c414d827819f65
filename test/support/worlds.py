"""A small world of our own, laid out as DeepRacer's are."""

import numpy as np
from PIL import Image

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


def write_yard(root, edition="classic"):
    """A floor of four colours, a red fence to the north, and a round road."""
    version = {"classic": "1.7", "modern": "1.9"}[edition]
    texts = {
        "worlds/yard.world": WORLD.replace("1.7", version),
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


def add_box(bundle, centre, size, colour="0.1 0.6 0.1"):
    box = f"<geometry><box><size>{' '.join(map(str, size))}</size></box></geometry>"
    paint = f"<material><diffuse>{colour} 1</diffuse></material>"
    pose = f"<pose>{' '.join(map(str, centre))} 0 0 0</pose>"
    add(bundle, f"<model>{pose}<link><visual>{box}{paint}</visual></link></model>")


def add(bundle, element):
    edit(bundle / "worlds" / "yard.world", "</world>", f"{element}</world>")
