"""Text on a video's frames."""

import numpy as np
import pytest

from tournament_worker.outputs.video.lettering import fitted, write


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
