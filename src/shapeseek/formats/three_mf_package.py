"""The zip around a 3MF model: finding its part files, and reading their XML."""

import re
import zipfile
from collections.abc import Iterator
from html.parser import HTMLParser
from io import BytesIO
from urllib.parse import unquote
from xml.parsers import expat

from shapeseek.errors import ReadError
from shapeseek.formats.companions import folded
from shapeseek.formats.files import joined
from shapeseek.formats.zips import entry_chunks, name_of

Attributes = dict[str, str]

_USUAL_ROOT, _RELATIONSHIPS = "3d/3dmodel.model", "_rels/.rels"
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\w+);)")


def part_name(path: str) -> str:
    return folded(unquote(path).replace("\\", "/").lstrip("/"))


class Package:
    """Its folder may have been unpacked and zipped again, which puts every name one level down."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        entries = {part_name(name_of(entry)): entry for entry in zipfile.ZipFile(BytesIO(data)).infolist()}
        marks = [name for name in entries if name.endswith((_USUAL_ROOT, _RELATIONSHIPS))]
        folders = [name.removesuffix(_USUAL_ROOT).removesuffix(_RELATIONSHIPS) for name in marks]
        folder = min(folders, key=len, default="")
        if folder and len(set(folders)) > 1:
            raise ReadError("a zip archive of several unpacked 3MF packages")
        self._entries = {name.removeprefix(folder): entry for name, entry in entries.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def root(self) -> str | None:
        """The model part that holds the build."""
        targets = [
            part_name(at.get("target", ""))
            for _, at in self.side_file(_RELATIONSHIPS)
            if at.get("type", "").endswith("/3dmodel")
        ]
        return next((name for name in [*targets, _USUAL_ROOT] if name in self), None)

    def has_gcode(self) -> bool:
        return any(name.endswith((".gcode", ".bgcode")) for name in self._entries)

    def parse(self, name: str, parser: expat.XMLParserType) -> None:
        """Programs write names such as "Nuts & bolts" unescaped, which must not cost the mesh."""
        for chunk in self._chunks(name):
            parser.Parse(_BARE_AMPERSAND.sub(b"&amp;", chunk) if b"&" in chunk else chunk)
        try:
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise ReadError(f"truncated: {name} is cut short") from error

    def side_file(self, name: str) -> list[tuple[str, Attributes]]:
        """Its tags in lower case, an end as ``/tag``. Slicers write ill-formed XML, so it is read as HTML."""
        tags = _Tags()
        if name in self:
            tags.feed(joined(self._chunks(name)).decode(errors="replace"))
        return tags.found

    def _chunks(self, name: str) -> Iterator[bytes]:
        return entry_chunks(BytesIO(self._data), self._entries[name])


class _Tags(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, Attributes]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((tag, {name: value or "" for name, value in attrs}))

    def handle_endtag(self, tag: str) -> None:
        self.found.append((f"/{tag}", {}))

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        return i + 1  # the base class asserts that a keyword follows "<!["
