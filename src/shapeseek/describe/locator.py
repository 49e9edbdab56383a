"""From an item back to its file."""

import os
from dataclasses import replace
from functools import cached_property

from shapeseek.encode.recipes import Recipe
from shapeseek.errors import Unreachable, UsageError
from shapeseek.formats.kinds import COARSE
from shapeseek.paths import absolute, spellings
from shapeseek.sources import scan
from shapeseek.sources.disk import Disk
from shapeseek.sources.location import Expected, Location
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item


class Locator:
    """It lists each folder of photos once, so make a new one for each job."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._disk = reader, Disk()

    def locate(self, item: Item) -> Location:
        place = item.path and self._reader.place_of(item.path, item.collection)
        if not item.path or not place:
            raise UsageError(f"{item.id} is a ready-made vector and has no file.")
        pictures = self._pictures(item.path) if item.format == "photos" else ()
        return Location(item.path, place[0], pictures, place[1], item.member, part=item.part)

    def named(self, written: str) -> Location:
        """A file or a photo set that a user named. One that is indexed is read as it was then."""
        path = spellings(absolute(written))[0]
        if not written or not os.path.exists(path):
            raise UsageError(f"{written!r} is neither a file, a folder nor the id of an item.")
        found = scan(path).found
        place = self._reader.place_of(path) or self._reader.place_of(absolute(written))
        root, up = place or (os.path.dirname(path), "auto")
        return Location(path, root, found[0].pictures if len(found) == 1 else (), up)

    def expecting(self, location: Location, digest: str, colour: bool | None = None) -> Location:
        """One that reads only the bytes with this digest, and in the way that they were indexed."""
        expected = Expected(digest, self._colour if colour is None else colour)
        return replace(location, expected=expected, coarse=COARSE in self._reader.notes_of(digest))

    def of_content(self, content: int, item: Item) -> Location:
        return self.expecting(self.locate(item), self._reader.digest_of(content)[0])

    @cached_property
    def _colour(self) -> bool:
        return Recipe.from_json(self._reader.database.setting("recipe") or "").colour

    def _pictures(self, path: str) -> tuple[str, ...]:
        try:
            pictures = self._disk.pictures(path)
        except OSError as error:
            raise Unreachable(error.strerror) from error
        if not pictures:
            raise Unreachable("its pictures are gone")
        return pictures
