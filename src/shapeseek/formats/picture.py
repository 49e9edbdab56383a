"""Photos and other pictures as upright 8-bit RGB on white."""

import contextlib
import os
import struct
import warnings
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from shapeseek.arrays import Array
from shapeseek.errors import ReadError
from shapeseek.formats.damage import why_blank
from shapeseek.formats.files import open_file
from shapeseek.formats.signatures import HEAD_BYTES, Family, kind_of

_TOO_PALE = 230


def read_picture(file: str | Path | IO[bytes], longest: int = 1024) -> Array:
    """(height, width, 3) uint8, no larger than ``longest`` either way."""
    if isinstance(file, str | Path):
        with open_file(file) as opened:
            return read_picture(opened, longest)
    _register_heic()
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            image.draft("RGB", (longest, longest))
            return picture_pixels(image, longest)
    except Image.DecompressionBombError as error:
        raise ReadError(f"unreadable picture: {error}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise ReadError(_cause(file, error)) from error


def _cause(file: IO[bytes], error: Exception) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(HEAD_BYTES)
    kind = kind_of(head, size)
    if kind and kind.family != Family.PICTURE:
        return kind.instead_of("a picture")
    if not isinstance(error, UnidentifiedImageError):
        return f"a truncated or damaged picture: {error}"
    if kind:
        return f"{kind.name} that is truncated or damaged"
    return why_blank(head) or "not a picture in a known format"


@cache
def _register_heic() -> None:
    from pi_heif import register_heif_opener

    register_heif_opener()


def picture_pixels(image: Image.Image, longest: int = 1024) -> Array:
    """Apply the EXIF rotation, narrow deep pixels and put transparent ones on white, or else black."""
    image.load()
    with contextlib.suppress(OSError, ValueError, TypeError, SyntaxError, struct.error):
        image = ImageOps.exif_transpose(image)  # damaged tags must not cost the photo
    if image.mode.startswith(("I", "F")):
        deep = np.nan_to_num(np.asarray(image, np.float64))
        white = 65535 if image.mode.startswith("I;16") else max(deep.max(), 1e-12)
        image = Image.fromarray(np.rint(np.clip(deep / white, 0, 1) * 255).astype(np.uint8))
    if image.has_transparency_data:
        drawn = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), drawn)
        is_pale = np.min(image.convert("L").getextrema()) >= _TOO_PALE
        if is_pale and drawn.getbbox():  # white strokes, made for a dark page
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), drawn)
    image = image.convert("RGB")
    image.thumbnail((longest, longest))
    return np.asarray(image)


def square(picture: Array, size: int) -> Array:
    """Fit a picture into a square, filling the margins with the colour of its border."""
    border = np.vstack([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    colour = tuple(np.median(border, axis=0).astype(int))
    return np.asarray(ImageOps.pad(Image.fromarray(picture), (size, size), color=colour))


def jpeg(image: Array) -> bytes:
    file = BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=85)
    return file.getvalue()
