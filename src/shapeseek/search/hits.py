"""A search's results, and the ways to look at them."""

import base64
import html
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import TYPE_CHECKING, Self

from shapeseek.geometry.comparison import CONTAINS, COPIES, DIFFERENT, PART_OF, Comparison, Matrix
from shapeseek.store.records import Item

if TYPE_CHECKING:
    from PIL import Image

ABOUT_THE_QUERY = "The query's file: "
_CELL, _CAPTION, _GAP, _COLUMNS = 224, 62, 16, 5
_MOST_SHOWN = 200


@dataclass(frozen=True, kw_only=True)
class Hit(Item):
    """An item in a search's results."""

    score: float
    """Larger is closer. Scores compare within one search and one method."""
    copy: bool = False
    """Whether its file was verified to be the query's own shape, in any pose and size, and not mirrored."""
    weak: bool = False
    """Whether nothing in the search stood out as a good match."""
    relation: str | None = None
    """How the query relates to it, if they were aligned and have something in common."""
    scale: float | None = None
    mirrored: bool | None = None
    deviation_mm: float | None = None
    overlap: float | None = None
    transform: Matrix | None = None
    """These five are as in a `Comparison` of the query with it. None for a hit by looks alone."""
    unverified: str | None = None
    """Why it has no relation although it may be the query: a file has changed or cannot be read."""
    verdict: str = ""
    """All of that, in words."""
    distinction: str = ""
    """What tells it from the other hits of its name, if there are any."""

    @classmethod
    def of(
        cls, item: Item, score: float, weak: bool, found: Comparison | None, unverified: str | None
    ) -> Self:
        hit = cls(**vars(item), score=score, weak=weak)
        if unverified:
            return replace(hit, unverified=unverified, verdict="not verified")
        if found is None:
            return hit
        measures = {
            name: getattr(found, name)
            for name in ("scale", "mirrored", "deviation_mm", "overlap", "transform")
        }
        if found.relation == DIFFERENT:
            return replace(hit, **measures, verdict=f"{found.overlap:.0%} shared")
        verdict = found.text.replace(PART_OF, "holds the query").replace(CONTAINS, "is in the query")
        return replace(
            hit, **measures, relation=found.relation, copy=found.relation in COPIES, verdict=verdict
        )


class Hits(list[Hit]):
    """A list, best first, that shows its thumbnails in a notebook."""

    def __init__(
        self,
        hits: Iterable[Hit],
        thumbnail: Callable[[str], bytes | None],
        query_picture: bytes | None = None,
        unmeasured: int = 0,
        unencoded: int = 0,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(hits)
        self._thumbnail, self._query_picture = thumbnail, query_picture
        self.unmeasured = unmeasured
        """For a search by holes or for a piece: how many items it left out, as they lack geometry."""
        self.unencoded = unencoded
        """How many items of the index have no looks yet."""
        self.notes = list(notes)
        """What a person should know of this search, such as that the query's file is cut short."""

    def __reduce__(self) -> tuple[type[list[Hit]], tuple[list[Hit]]]:
        return list, (list(self),)  # the link to the index cannot be copied

    def sheet(self) -> Image.Image:
        """A contact sheet of the query and the first 200 hits."""
        from PIL import Image, ImageDraw

        from shapeseek.render import figures

        cards, font = self._cards(), figures.font(13)
        width, height = _CELL + _GAP, _CELL + _CAPTION + _GAP
        size = width * max(min(len(cards), _COLUMNS), 1) + _GAP, height * -(-len(cards) // _COLUMNS) + _GAP
        draw = ImageDraw.Draw(sheet := Image.new("RGB", size, "white"))
        for place, (picture, *lines) in enumerate(cards):
            x, y = _GAP + place % _COLUMNS * width, _GAP + place // _COLUMNS * height
            if picture:
                sheet.paste(Image.open(BytesIO(picture)).resize((_CELL, _CELL)), (x, y))
            draw.rectangle((x, y, x + _CELL, y + _CELL), outline="#d0d0d0")
            for line, (text, colour) in enumerate(zip(lines, ("black", "#606060", "#006a54"), strict=True)):
                draw.text((x, y + _CELL + 6 + 18 * line), figures.fitted(text, font, _CELL), colour, font)
        return sheet

    def save_sheet(self, path: str | os.PathLike[str]) -> None:
        """Write the contact sheet. It may replace an earlier sheet, but never another file."""
        from shapeseek.render.figures import save_figure

        save_figure(self.sheet(), path, "sheet")

    def _cards(self) -> list[tuple[bytes | None, str, str, str]]:
        cards = [
            (
                self._thumbnail(hit.id),
                hit.name.encode(errors="replace").decode(),
                f"{hit.score:.3f}   {hit.size_text}",
                "; ".join(filter(None, (hit.verdict, hit.distinction))).encode(errors="replace").decode(),
            )
            for hit in self[:_MOST_SHOWN]
        ]
        return [(self._query_picture, "Query", "", ""), *cards] if self._query_picture else cards

    def _repr_html_(self) -> str:
        figures = (
            '<figure style="margin:0;width:140px;font:12px sans-serif;overflow-wrap:anywhere">'
            + (
                f'<img width="140" alt="" src="data:image/jpeg;base64,{base64.b64encode(picture).decode()}">'
                if picture
                else ""
            )
            + f"<figcaption><b>{html.escape(name)}</b><br>{html.escape(detail)}<br>"
            + f"{html.escape(verdict)}</figcaption></figure>"
            for picture, name, detail, verdict in self._cards()
        )
        return f'<div style="display:flex;flex-wrap:wrap;gap:10px">{"".join(figures)}</div>'
