"""A damaged map or world is refused, or a car can race on it."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.damage import damaged
from support.maps import FREE, RING, UNKNOWN, WALL, box, drawn, write_circle, write_map
from support.soundness import drives_soundly_or_is_refused, mistyped
from support.worlds import add, world, write_yard

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]

PLACES, SIZES = st.floats(-7, 7), st.sampled_from([0.1, 0.3, 1, 3, 9])
BLOTS = st.tuples(
    st.builds(box, PLACES, PLACES, SIZES, SIZES), st.sampled_from([WALL, FREE, UNKNOWN])
)
LAMP = "<light><pose>0 0 2 0 0 0</pose><attenuation><range>20</range></attenuation></light>"


def saved(pixels, form):
    Image.fromarray(pixels).save(content := io.BytesIO(), form)
    return content.getvalue()


@settings(max_examples=20)
@given(blots=st.lists(BLOTS, max_size=5), ground=st.sampled_from([WALL, UNKNOWN, FREE]))
def test_any_drawing(tmp_path, blots, ground):
    file = write_map(tmp_path, drawn((RING, FREE), *blots, background=ground))
    drives_soundly_or_is_refused(track=file, car="f1tenth")


@given(data=st.data())
def test_a_maps_files(tmp_path, data):
    file, line = write_map(tmp_path), tmp_path / "ring_centerline.csv"
    write_circle(line)
    images = (damaged(saved(drawn((RING, FREE)), form)) for form in ("PPM", "BMP", "JPEG"))
    spoilt = {file.with_suffix(".png"): st.one_of(*images)}
    spoilt |= {text: mistyped(text.read_bytes()) for text in (file, line)}
    one = data.draw(st.sampled_from(sorted(spoilt)))
    one.write_bytes(data.draw(spoilt[one]))
    drives_soundly_or_is_refused(track=file, car="f1tenth")


@settings(max_examples=30)
@given(data=st.data())
def test_a_worlds_files(tmp_path, data):
    add(write_yard(tmp_path), LAMP)
    texture = tmp_path / "meshes/floor/textures/floor.png"
    pixels = np.arange(192, dtype=np.uint8).reshape(8, 8, 3)
    texture.write_bytes(saved(pixels, "PNG"))
    texts = (one for one in tmp_path.glob("*/**/*.*") if one.suffix not in (".png", ".npy"))
    spoilt = {one: damaged(one.read_bytes()) | mistyped(one.read_bytes()) for one in texts}
    spoilt[texture] = st.one_of(*(damaged(saved(pixels, f)) for f in ("PNG", "TGA", "TIFF")))
    one = data.draw(st.sampled_from(sorted(spoilt)))
    one.write_bytes(data.draw(spoilt[one]))
    drives_soundly_or_is_refused(track=world(tmp_path))
