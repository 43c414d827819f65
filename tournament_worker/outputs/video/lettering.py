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
from tournament_worker.outputs.video.painting import WHITE, Layer, Sprite, lay, sprite
from tournament_worker.spec.looks import Colour

# Matplotlib's copy of DejaVu Sans, found without its slow import. Pillow's own font lacks accents.
_MATPLOTLIB = Path(getattr(importlib.util.find_spec("matplotlib"), "origin", "")).parent
_REGULAR = str(_MATPLOTLIB / "mpl-data/fonts/ttf/DejaVuSans.ttf")
_BOLD = str(_MATPLOTLIB / "mpl-data/fonts/ttf/DejaVuSans-Bold.ttf")
_READING = re.compile(r"[0-9.:]{2,}")
_font = functools.cache(ImageFont.truetype)


def write(
    frame: Pixels,
    text: str,
    at: tuple[int, int],
    size: int,
    colour: Colour = WHITE,
    right: bool = False,
    bold: bool = False,
) -> None:
    """`at` is the baseline's start, or its end if `right`."""
    lay(frame, *written(text, at, size, colour, right, bold, frame.shape[2]))


def written(
    text: str,
    at: tuple[int, int],
    size: int,
    colour: Colour = WHITE,
    right: bool = False,
    bold: bool = False,
    channels: int = 4,
) -> Layer:
    """What `write` lays on a frame."""
    letters = _lettered(text, size, colour, channels, bold)
    return letters, at[0] - letters.ink.shape[1] * right, at[1] - size


def write_centred(
    frame: Pixels, text: str, middle: tuple[int, int], size: int, colour: Colour = WHITE
) -> None:
    """Bold capitals or digits, round a point."""
    at = middle[0] - width_of(text, size, bold=True) // 2, middle[1] + round(size * 0.365)
    write(frame, text, at, size, colour, bold=True)


def fitted(text: str, size: int, width: int, bold: bool = False) -> str:
    """One line of printable text, cut short with an ellipsis if it is too wide."""
    line = printable(text)[:width]
    if width_of(line, size, bold) <= width:
        return line
    while line and width_of(line + "…", size, bold) > width:
        line = line[:-1]
    return line + "…"


@functools.lru_cache(maxsize=4096)
def width_of(text: str, size: int, bold: bool = False) -> int:
    return round(_font_for(text, size, bold).getlength(text))


@functools.lru_cache(maxsize=1024)
def _lettered(text: str, size: int, colour: Colour, channels: int, bold: bool) -> Sprite:
    if _READING.fullmatch(text):  # The clock is new in every frame, but its digits are not.
        digits = [_lettered(digit, size, colour, channels, bold) for digit in text]
        return Sprite(*(np.concatenate(parts, axis=1) for parts in zip(*digits, strict=True)))
    mask = Image.new("L", (width_of(text, size, bold), size * 4 // 3))
    ImageDraw.Draw(mask).text((0, size), text, 255, _font_for(text, size, bold), anchor="ls")
    return sprite(np.asarray(mask), colour, channels)


def _font_for(text: str, size: int, bold: bool) -> ImageFont.FreeTypeFont:
    for path in (_BOLD, _REGULAR) if bold else (_REGULAR,):
        if text.isascii() or all(_has_glyph(path, letter) for letter in text):
            return _font(path, size)
    return _font(_system_font(frozenset(text)), size)


@functools.cache
def _has_glyph(path: str, letter: str) -> bool:
    """DejaVu covers Latin, Greek, Cyrillic, Hebrew and Arabic, and draws a box for the rest."""
    font = _font(path, 20)
    return bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))


@functools.cache
def _system_font(letters: frozenset[str]) -> str:
    if not shutil.which("fc-match"):
        return _REGULAR
    charset = " ".join(f"{ord(letter):x}" for letter in sorted(letters))
    command = ["fc-match", "--format=%{file}", f"sans:scalable=true:color=false:charset={charset}"]
    path = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60).stdout
    return path or _REGULAR
