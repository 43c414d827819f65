"""Text on a video's frames."""

import numpy as np
import pytest

from tournament_worker.outputs.video.lettering import fitted, width_of, write
from tournament_worker.outputs.video.painting import NIGHT, lay, plate, sprite_of, swatch
from tournament_worker.outputs.video.short_names import short_names


def drawn(text, channels=4):
    frame = np.zeros((40, 400, channels), np.uint8)
    write(frame, text, (0, 30), 26)
    return frame[..., 0]


@pytest.mark.parametrize("channels", [3, 4])
def test_letters_have_smooth_edges(channels):
    assert len(np.unique(drawn("Ada", channels))) > 20
    assert not drawn("", channels).any()


def test_names_in_these_scripts_need_no_installed_font(monkeypatch):
    monkeypatch.setenv("PATH", "")
    letters = "ŽΩДשم车"
    assert len({drawn(letter).tobytes() for letter in letters}) == len(letters)


def test_a_long_name_is_cut_to_its_width():
    name = fitted("Pace\ncar " * 9, 26, 290)
    assert (name[:8], name[-1]) == ("Pace car", "…")
    assert not drawn(name)[:, 290:].any()


def test_dark_text_shows_on_a_light_ground_and_may_overhang_the_frame():
    frame = np.full((20, 40, 4), 255, np.uint8)
    write(frame, "Overhang", (-9, 14), 26, (0, 0, 0), bold=True)
    assert (frame[..., 0].min(), frame[..., 0].max()) == (0, 255)


@pytest.mark.parametrize(
    "pattern",
    [
        "University of Somewhere Robotics Team {}",
        "{} Team of the University of Somewhere",
        "University of Somewhere {} Robotics and Racing Society",
        "ppo_reinvent2019_discrete_seed{}_lr0.0003_batch64_checkpoint",
    ],
)
def test_long_names_keep_what_tells_them_apart(pattern):
    names = short_names([pattern.format("X"), pattern.format("Y"), "Ada"], 18, 190, bold=True)
    assert ("X" in names[0], "Y" in names[1], names[2]) == (True, True, "Ada")
    assert max(width_of(name, 18, True) for name in names) <= 190


def test_names_that_differ_in_two_hidden_places_are_still_told_apart():
    names = [f"{'long ' * 9}{a}{' long' * 9}{b}{' long' * 9}" for a in "XY" for b in "XY"]
    assert len(set(short_names(names, 18, 190))) == 4


def test_a_black_swatch_shows_on_a_dark_plate():
    frame = np.full((20, 20, 4), (*NIGHT, 0), np.uint8)
    swatch(frame, (2, 2, 16, 16), (0, 0, 0))
    assert (frame[10, 10, :3].max(), frame[10, 2, :3].min() > 150) == (0, True)


@pytest.mark.parametrize("left", [-40, -5, 12, 45, 80])
@pytest.mark.parametrize("top", [-30, -4, 33])
def test_a_plate_is_cut_off_at_the_edges_of_a_frame_or_of_a_part_of_one(left, top):
    large = np.random.default_rng(0).integers(0, 256, (160, 200, 4), np.uint8)
    around, window = large.copy(), np.s_[60:100, 70:120]
    alone, expected = large[window].copy(), large.copy()
    plate(large, (70 + left, 60 + top, 30, 20))
    expected[window] = large[window]
    plate(alone, (left, top, 30, 20))
    plate(around[window], (left, top, 30, 20))
    assert np.array_equal(alone, large[window])
    assert np.array_equal(around, expected)


def test_a_drawing_that_is_laid_in_one_go_looks_the_same():
    def draw(frame):
        plate(frame, (2, 2, 70, 26), opacity=0.7)
        write(frame, "Ada 1", (8, 22), 17)

    direct = np.random.default_rng(0).integers(0, 256, (30, 80, 4), np.uint8)
    laid = direct.copy()
    draw(direct)
    lay(laid, sprite_of(80, 30, draw), 0, 0)
    assert abs(direct.astype(int) - laid).max() <= 2
