"""Maps, worlds, vehicles, rosters and league files past a limit are refused at little cost."""

import io
import json
import os
import re
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image
from support.maps import write_circle, write_map
from support.needs import ROOT
from support.racing import order_of, pace_car
from support.runs import write_tournament
from support.worlds import add, edit, world, write_yard

from tournament_worker.running.engines.dealing import deal
from tournament_worker.vehicles.library import read_vehicle

ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "MALLOC_ARENA_MAX": "1"}


def sparse(file):
    with file.open("wb") as opened:
        opened.truncate(2**36)


def endless(file):
    file.symlink_to("/dev/zero")


def holding(content):
    return lambda file: file.write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )


def png_of_size(side):
    """A header that promises this many pixels each way."""
    Image.new("L", (1, 1)).save(saved := io.BytesIO(), "png")
    png = bytearray(saved.getvalue())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return bytes(png)


def noise(greys):
    pixels = np.random.default_rng(0).choice(np.uint8(greys), (3000, 3000))
    return holding(b"P5 3000 3000 255\n" + pixels.tobytes())


def file_cases():
    """The name of a file, what makes it, and its refusal."""
    sizes = {"ring_map.yaml": "1 MiB", "ring_map.png": "128 MiB", "ring_centerline.csv": "16 MiB"}
    for name, size in (sizes | {"kart.yaml": "65536 bytes", "class.csv": "8 MiB"}).items():
        yield name, sparse, f"limit of {size}"
        yield name, endless, f"limit of {size}"
        yield name, os.mkfifo, "is a pipe that nothing writes to"
    for name in ("ring_map.yaml", "kart.yaml"):
        yield name, holding(ALIASES), "limit of 200,000 values"
        yield name, holding("a: " + "[" * 30_000), "limit of 32 levels"
    for side in (5001, 60_000):
        yield "ring_map.png", holding(png_of_size(side)), "limit of 25,000,000 pixels"
    for greys in ([0, 254], [128, 254]):
        yield "ring_map.png", noise(greys), "corners, and the limit is 1,000,000"
    yield "ring_centerline.csv", holding("1,2,1,1\n" * 2_000_000), "limit of 100,000 waypoints"
    for keys, message in {
        "cameras: {camera: {width: 2049}}": "less than or equal to 2048",
        "lidars: {lidar: {rays: 4097}}": "less than or equal to 4096",
        "physics_substeps: 1000000000": "less than or equal to 100",
        "control_rate_hz: 1": "the limit is 1 m",
    }.items():
        yield "kart.yaml", holding(f"extends: v5\n{keys}"), message
    yield "class.csv", holding("name\n" + "Ada Li\n" * 10**6), "limit of 10,000 rows"
    yield "class.csv", holding("name" + ",x" * 1000 + "\nAda"), "limit of 1,000 columns"
    yield "class.csv", holding("name\n" + "Ada " * 20_000), "limit of 200 characters"
    yield "class.csv", holding('name\n"Ada\n' + "Bo\n" * 10**6), "limit of 131,072 characters"


def season_cases():
    yield {"rounds": {f"w{n}": None for n in range(201)}}, "limit of 200 rounds"
    yield {"points": [1] * 2001}, "season.points has more than the limit of 2,000 items"
    yield {"pace_cars": ["a"] * 2001}, "pace_cars has more than the limit of 2,000 items"
    yield {"pass_marks": {"lap_s": {f"t{n}": 9 for n in range(2001)}}}, "limit of 2,000 tracks"


def world_cases():
    def texture(bundle):
        (bundle / "meshes/floor/textures/floor.png").write_bytes(png_of_size(8193))

    def visuals(bundle):
        edit(bundle / "models/floor/floor.sdf", "</link>", "<visual/>" * 3000 + "</link>")
        add(bundle, "<include><uri>model://models/floor</uri></include>" * 3000)

    def instances(bundle):
        twice = '<node id="n{0}"><instance_node url="#n{1}"/><instance_node url="#n{1}"/></node>'
        nodes = '<node id="n0"/>' + "".join(twice.format(n + 1, n) for n in range(40))
        mesh, scenes = bundle / "meshes/floor/floor.dae", "<library_visual_scenes>"
        edit(mesh, scenes, f"<library_nodes>{nodes}</library_nodes>{scenes}")
        edit(mesh, "<instance_geometry ", '<instance_node url="#n40"/><instance_geometry ')

    yield texture, "floor.png is over the limit of 67,108,864 pixels"
    yield visuals, "limit of 20,000 models"
    yield instances, "floor.dae is past the limit of .* 20,000 nodes"


def tournaments(folders):
    for name, make, message in file_cases():
        write_map(folder := next(folders))
        if name == "ring_centerline.csv":
            write_circle(folder / name)
        (folder / "kart.yaml").write_text("extends: v5")
        (folder / "class.csv").write_text("Ada")
        (folder / name).unlink()
        make(folder / name)
        keys = {"race": {"car": "kart.yaml"}, "season": {"roster": "class.csv"}}
        yield write_tournament(folder, track="./ring_map.yaml", **keys), message
    for season, message in season_cases():
        yield write_tournament(next(folders), season=season), message
    for spoil, message in world_cases():
        spoil(bundle := write_yard(next(folders)))
        yield write_tournament(bundle, track=world(bundle)), message
    # The longest league is no reason for a late refusal.
    rounds = {f"w{n}": {"seed": n} for n in range(199)} | {"last": {"seed": "x"}}
    entrants = [{"name": f"e{n}", "model": "builtin:straight"} for n in range(2000)]
    yield (
        write_tournament(next(folders), entrants=entrants, season={"rounds": rounds}),
        "seed is 'x'",
    )


@pytest.mark.slow
def test_each_is_refused_under_a_cap_on_memory_and_time(tmp_path_factory):
    folders = iter(lambda: tmp_path_factory.mktemp("limit"), None)
    files, messages = zip(*tournaments(folders), strict=True)
    child = subprocess.run(
        [sys.executable, "-m", "support.capped", *files],
        cwd=ROOT / "test",
        env=os.environ | ONE_THREAD,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert child.returncode == 0, child.stderr
    refusals = zip(messages, json.loads(child.stdout), strict=True)
    assert [(want, got) for want, got in refusals if not re.search(want, got or "")] == []


@pytest.mark.parametrize(("side", "arenas"), [(160, 576), (2048, 9)])
def test_the_largest_cameras_race_in_small_batches(side, arenas):
    keys = f"extends: v5\ncameras: {{camera: {{width: {side}, height: {side}}}}}"
    seer = pace_car().model_copy(update={"sensors": ("camera",)})
    own = {"own_vehicle": read_vehicle(keys.encode(), "kart.yaml")}
    order = order_of(seer, seer).model_copy(update=own)
    assert deal([order] * 576, workers=1)[0] == arenas
