"""Unpacks a map's image or a world's texture, unless its header shows it to be too large."""

import io
import warnings
from typing import NamedTuple

from PIL import Image, ImageFile

from tournament_worker.base.errors import InputError


class PictureKind(NamedTuple):
    formats: tuple[str, ...]
    """As Pillow names them."""
    most_pixels: int
    longest_side: int
    if_unreadable: str
    """What to say after the file's name."""
    if_too_large: str


def read_picture(content: bytes, source: str, kind: PictureKind) -> Image.Image:
    too_large = InputError(
        f"{source} is over the limit of {kind.most_pixels:,} pixels, or {kind.longest_side:,} on "
        f"a side. {kind.if_too_large}"
    )
    try:
        with warnings.catch_warnings(action="ignore"):  # Of its size, or of tags that go unused.
            image = Image.open(io.BytesIO(content), formats=kind.formats)
            if image.width * image.height > kind.most_pixels or max(image.size) > kind.longest_side:
                raise too_large
            if content.startswith((b"P5", b"P6")):
                image = _past_a_windows_header(image, content, source)
            image.load()
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{source} {kind.if_unreadable}") from error
    return image


def _past_a_windows_header(
    image: ImageFile.ImageFile, content: bytes, source: str
) -> ImageFile.ImageFile:
    """One byte ends a binary PGM's header, so Pillow takes the LF of a CRLF for the first pixel."""
    start = image.tile[0].offset
    if content[start - 1 : start + 1] != b"\r\n":
        return image
    pixels, count = content[start + 1 :], image.width * image.height
    if len(pixels) % count and len(pixels.removesuffix(b"\r\n")) % count:
        raise InputError(
            f"{source} is damaged: it was saved or copied as text, which changes its pixels. "
            "Copy the original as a binary file, or save it as PNG."
        )
    return Image.open(io.BytesIO(content[:start] + pixels), formats=("PPM",))
