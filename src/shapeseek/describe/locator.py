"""From an item back to its file."""

from functools import cached_property

from shapeseek.encode.recipes import Recipe
from shapeseek.errors import Unreachable, UsageError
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

    def expected(self, content: int) -> Expected:
        """What a file must hash to, to be the one that a content was made from."""
        return Expected(self._reader.digest_of(content)[0], self._colour)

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
