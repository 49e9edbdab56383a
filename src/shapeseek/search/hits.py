"""A search's results, and the ways to look at them."""

import base64
import contextlib
import html
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from shapeseek.atomic import whole_file, writing_to
from shapeseek.errors import UsageError
from shapeseek.store.records import Item

if TYPE_CHECKING:
    from PIL import Image, ImageFont

_CELL, _CAPTION, _GAP, _COLUMNS = 224, 44, 16, 5
_MOST_SHOWN = 200


@dataclass(frozen=True, kw_only=True)
class Hit(Item):
    """An item in a search's results."""

    score: float
    """Larger is closer. Scores compare within one search and one method."""
    copy: bool = False
    """Whether it is the query's own shape, in any pose and size."""
    weak: bool = False
    """Whether nothing in the search stood out as a good match."""


class Hits(list[Hit]):
    """A list, best first, that shows its thumbnails in a notebook."""

    def __init__(
        self,
        hits: Iterable[Hit],
        thumbnail: Callable[[str], bytes | None],
        query_picture: bytes | None = None,
    ) -> None:
        super().__init__(hits)
        self._thumbnail, self._query_picture = thumbnail, query_picture

    def __reduce__(self) -> tuple[type[list[Hit]], tuple[list[Hit]]]:
        return list, (list(self),)  # the link to the index cannot be copied

    def sheet(self) -> "Image.Image":
        """A contact sheet of the query and the first 200 hits."""
        from PIL import Image, ImageDraw

        cards, font = self._cards(), _font()
        width, height = _CELL + _GAP, _CELL + _CAPTION + _GAP
        size = width * max(min(len(cards), _COLUMNS), 1) + _GAP, height * -(-len(cards) // _COLUMNS) + _GAP
        draw = ImageDraw.Draw(sheet := Image.new("RGB", size, "white"))
        for place, (picture, name, detail) in enumerate(cards):
            x, y = _GAP + place % _COLUMNS * width, _GAP + place // _COLUMNS * height
            if picture:
                sheet.paste(Image.open(BytesIO(picture)).resize((_CELL, _CELL)), (x, y))
            draw.rectangle((x, y, x + _CELL, y + _CELL), outline="#d0d0d0")
            for line, (text, colour) in enumerate(
                [(" ".join(name.split())[:80], "black"), (detail, "#606060")]
            ):
                while font.getlength(text) > _CELL:
                    text = text[:-2] + "…"
                draw.text((x, y + _CELL + 6 + 18 * line), text, colour, font)
        return sheet

    def save_sheet(self, path: str | os.PathLike[str]) -> None:
        """Write the contact sheet. It may replace an earlier sheet, but never another file."""
        from PIL import PngImagePlugin

        if not os.fspath(path).lower().endswith(".png"):
            raise UsageError("A contact sheet's name must end in .png.")
        if os.path.exists(path) and not _is_sheet(path):
            raise UsageError(f"{path} exists and is not an earlier sheet; shapeseek never overwrites.")
        notes = PngImagePlugin.PngInfo()
        notes.add_text("Software", "shapeseek")
        with writing_to(path), whole_file(Path(os.path.realpath(path))) as file:
            self.sheet().save(file, "PNG", pnginfo=notes)

    def _cards(self) -> list[tuple[bytes | None, str, str]]:
        query: list[tuple[bytes | None, str, str]] = [(self._query_picture, "Query", "")] * bool(
            self._query_picture
        )
        return query + [
            (
                self._thumbnail(hit.id),
                hit.name.encode(errors="replace").decode(),
                f"{hit.score:.3f}   {hit.size_text}",
            )
            for hit in self[:_MOST_SHOWN]
        ]

    def _repr_html_(self) -> str:
        figures = (
            '<figure style="margin:0;width:140px;font:12px sans-serif;overflow-wrap:anywhere">'
            + (
                f'<img width="140" alt="" src="data:image/jpeg;base64,{base64.b64encode(picture).decode()}">'
                if picture
                else ""
            )
            + f"<figcaption><b>{html.escape(name)}</b><br>{html.escape(detail)}</figcaption></figure>"
            for picture, name, detail in self._cards()
        )
        return f'<div style="display:flex;flex-wrap:wrap;gap:10px">{"".join(figures)}</div>'


def _is_sheet(path: str | os.PathLike[str]) -> bool:
    from PIL import Image

    with contextlib.suppress(OSError), Image.open(path) as existing:
        return existing.info.get("Software") == "shapeseek"
    return False


def _font() -> "ImageFont.FreeTypeFont":
    """Matplotlib's DejaVu Sans, which has far more letters than Pillow's own font."""
    from PIL import ImageFont

    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 13)
