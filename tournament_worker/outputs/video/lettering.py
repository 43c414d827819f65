"""Text on frames."""

import functools
import importlib.util
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tournament_worker.base.arrays import Pixels
from tournament_worker.outputs.text_table import printable
from tournament_worker.spec.looks import Colour

# Matplotlib's copy of DejaVu Sans, found without its slow import. Pillow's own font lacks accents.
_MATPLOTLIB = Path(getattr(importlib.util.find_spec("matplotlib"), "origin", "")).parent
_BUILT_IN = str(_MATPLOTLIB / "mpl-data/fonts/ttf/DejaVuSans.ttf")
_READING = re.compile(r"[0-9.:]{2,}")
_font = functools.cache(ImageFont.truetype)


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
    if _READING.fullmatch(text):  # The clock is new in every frame, but its digits are not.
        return np.hstack([_lettered(digit, size, colour, channels) for digit in text])
    image = Image.new("RGBX" if channels == 4 else "RGB", (_width(text, size), size * 4 // 3))
    ImageDraw.Draw(image).text((0, size), text, colour, _font_for(text, size), anchor="ls")
    return np.asarray(image)


def fitted(text: str, size: int, width: int) -> str:
    """One line of printable text, cut short with an ellipsis if it is too wide."""
    line = printable(text)
    if _width(line, size) <= width:
        return line
    while line and _width(line + "…", size) > width:
        line = line[:-1]
    return line + "…"


def _width(text: str, size: int) -> int:
    return round(_font_for(text, size).getlength(text))


def _font_for(text: str, size: int) -> ImageFont.FreeTypeFont:
    covered = text.isascii() or all(map(_has_glyph, text))
    return _font(_BUILT_IN if covered else _system_font(frozenset(text)), size)


@functools.cache
def _has_glyph(letter: str) -> bool:
    """DejaVu covers Latin, Greek, Cyrillic, Hebrew and Arabic, and draws a box for the rest."""
    font = _font(_BUILT_IN, 20)
    return bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))


@functools.cache
def _system_font(letters: frozenset[str]) -> str:
    if not shutil.which("fc-match"):
        return _BUILT_IN
    charset = " ".join(f"{ord(letter):x}" for letter in sorted(letters))
    command = ["fc-match", "--format=%{file}", f"sans:scalable=true:color=false:charset={charset}"]
    path = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60).stdout
    return path or _BUILT_IN
