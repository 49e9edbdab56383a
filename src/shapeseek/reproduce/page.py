"""A report: one HTML file that needs nothing else, and a CSV file for each of its tables."""

import base64
import html
import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from shapeseek.spreadsheet import save_csv

_STYLE = """
body { max-width: 1240px; margin: 40px auto; padding: 0 16px; font: 15px/1.5 system-ui, sans-serif }
h2 { margin-top: 48px; padding-top: 16px; border-top: 2px solid #181b21 }
table { display: block; overflow-x: auto }
td { white-space: nowrap }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: 4px 10px; border-bottom: 1px solid #dfe3ea; text-align: right }
th:first-child, td:first-child { text-align: left }
img { max-width: 100%; display: block; margin: 12px 0 }
"""


class Page:
    def __init__(self, folder: Path, title: str) -> None:
        self._folder, self._section = folder, ""
        self._parts = [f'<!doctype html><html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>']
        self.add("title", title).add("h1", title)

    def add(self, tag: str, text: str) -> Page:
        self._section = text if tag == "h2" else self._section
        self._parts.append(f"<{tag}>{html.escape(text)}</{tag}>")
        return self

    def claim(self, statement: str, against: Sequence[str]) -> None:
        """Say whether a paper's claim held, and if not, where."""
        self.add(
            "p",
            f"Does not reproduce: {statement} It fails for: {', '.join(against)}."
            if against
            else f"Reproduces: {statement}",
        )

    def table(self, title: str, headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        rows = list(rows)
        save_csv(
            self._folder / (re.sub(r"\W+", "-", f"{self._section} {title}".lower()).strip("-") + ".csv"),
            headings,
            rows,
        )
        self.add("h3", title)._parts.append("<table>")
        for tag, row in [("th", headings), *(("td", row) for row in rows)]:
            self._parts.append("<tr>")
            for cell in row:
                self.add(tag, f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell))
        self._parts.append("</table>")

    def figure(self, picture: Figure | Path, description: str) -> None:
        if isinstance(picture, Figure):
            picture.savefig(file := BytesIO(), format="png")
        data = base64.b64encode(
            picture.read_bytes() if isinstance(picture, Path) else file.getvalue()
        ).decode()
        self._parts.append(f'<img alt="{html.escape(description)}" src="data:image/png;base64,{data}">')

    def save(self) -> Path:
        (self._folder / "report.html").write_text("\n".join(self._parts), "utf-8", errors="replace")
        return self._folder / "report.html"
