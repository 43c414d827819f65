"""Text on frames."""

import functools
import shutil
import subprocess

import cv2
import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.text_table import printable
from tournament_worker.spec.looks import Colour

_BUILT_IN = cv2.FontFace("sans")
_WEIGHT = 500


def write(
    frame: Pixels,
    text: str,
    at: tuple[int, int],
    size: int,
    colour: Colour = (255, 255, 255),
    right: bool = False,
) -> None:
    """Light text on a dark ground. `at` is the baseline's start, or its end if `right`."""
    letters = _lettered(text, size, colour, frame.shape[2])
    left, top = at[0] - letters.shape[1] * right, max(at[1] - size, 0)
    region = frame[top : top + letters.shape[0], left : left + letters.shape[1]]
    np.maximum(region, letters[: region.shape[0], : region.shape[1]], out=region)


@functools.lru_cache(maxsize=4096)
def _lettered(text: str, size: int, colour: Colour, channels: int) -> Pixels:
    letters = np.zeros((size * 4 // 3, _width(text, size) + 1, channels), np.uint8)
    cv2.putText(letters, text, (0, size), colour, _font_for(text), size, _WEIGHT)
    return letters


def fitted(text: str, size: int, width: int) -> str:
    """One line of printable text, cut short with an ellipsis if it is too wide."""
    line = printable(text)
    if _width(line, size) <= width:
        return line
    while line and _width(line + "…", size) > width:
        line = line[:-1]
    return line + "…"


def _width(text: str, size: int) -> int:
    return int(cv2.getTextSize((0, 0), text, (0, 0), _font_for(text), size, _WEIGHT)[2])


def _font_for(text: str) -> cv2.FontFace:
    if text.isascii() or all(_has_glyph(letter) for letter in text):
        return _BUILT_IN
    return _system_font(frozenset(text))


@functools.cache
def _has_glyph(letter: str) -> bool:
    """OpenCV's own font covers Latin, Cyrillic, Hebrew and Arabic, and draws "?" for the rest."""
    drawn = np.zeros((2, 32, 32, 3), np.uint8)
    for canvas, text in zip(drawn, (letter, "?"), strict=True):
        cv2.putText(canvas, text, (4, 24), (255, 255, 255), _BUILT_IN, 20, _WEIGHT)
    return letter == "?" or not np.array_equal(*drawn)


@functools.cache
def _system_font(letters: frozenset[str]) -> cv2.FontFace:
    if not shutil.which("fc-match"):
        return _BUILT_IN
    charset = " ".join(f"{ord(letter):x}" for letter in sorted(letters))
    command = ["fc-match", "--format=%{file}", f"sans:fontformat=TrueType:charset={charset}"]
    path = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60).stdout
    font = cv2.FontFace()
    return font if path and font.set(path) else _BUILT_IN
