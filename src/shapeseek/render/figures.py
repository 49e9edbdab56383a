"""What the pictures that are made for people share: a font, and a way to save them."""

import contextlib
import os
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageFont, PngImagePlugin

from shapeseek.atomic import whole_file, writing_to
from shapeseek.errors import UsageError
from shapeseek.paths import PathLike, absolute


def font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu Sans, which has far more letters than Pillow's own font."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def fitted(text: str, letters: ImageFont.FreeTypeFont, width: int) -> str:
    """On one line, and cut short if need be."""
    text = " ".join(text.encode(errors="replace").decode().split())[:200]
    while letters.getlength(text) > width:
        text = text[:-2] + "…"
    return text


def check_figure_path(path: PathLike, what: str) -> None:
    """A figure may replace an earlier one, but never another file."""
    if not os.fspath(path).lower().endswith(".png"):
        raise UsageError(f"A {what}'s name must end in .png.")
    if os.path.exists(absolute(path)) and not _is_figure(absolute(path)):
        raise UsageError(f"{path} exists and is not an earlier {what}; shapeseek never overwrites.")


def save_figure(figure: Image.Image, path: PathLike, what: str) -> None:
    check_figure_path(path, what)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", "shapeseek")
    with writing_to(path), whole_file(Path(os.path.realpath(absolute(path)))) as file:
        figure.save(file, "PNG", pnginfo=notes)


def _is_figure(path: PathLike) -> bool:
    with contextlib.suppress(OSError), Image.open(path) as existing:
        return existing.info.get("Software") == "shapeseek"
    return False
