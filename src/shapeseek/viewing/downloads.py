"""An item as a file that is of use on its own."""

import os
import re
import tempfile

from shapeseek.atomic import writing_to
from shapeseek.describe.bundles import write_bundle, write_part
from shapeseek.describe.originals import Original, SizedChunks, sized_chunks
from shapeseek.describe.unpacker import Unpacker
from shapeseek.errors import ReadError
from shapeseek.formats.kinds import LINKING_SUFFIXES, TEXTURED_SUFFIXES
from shapeseek.sources.location import Location
from shapeseek.store.records import Item

_LONGEST_PART_NAME = 40


def standalone_file(item: Item, location: Location, unpacker: Unpacker) -> Original:
    """A part is an STL. A model that names other files, or a set of photos, is a zip. Else it is its file."""
    stem = os.path.splitext(os.path.basename(location.name))[0]
    if item.part:
        part_name = re.sub(r"[/\\\x00-\x1f]", "_", item.part_name[:_LONGEST_PART_NAME]) or f"part {item.part}"
        return Original(f"{stem} - {part_name}.stl", _made(location, unpacker))
    is_a_set = location.pictures not in {(), (location.path,)}
    if is_a_set or location.suffix in LINKING_SUFFIXES | TEXTURED_SUFFIXES:
        try:
            return Original(f"{item.name if is_a_set else stem}.zip", _made(location, unpacker))
        except _NeedsNothing:
            pass
    return Original.at(location, unpacker)


class _NeedsNothing(Exception):
    """The model names no other file."""


def _made(location: Location, unpacker: Unpacker) -> SizedChunks:
    """By a worker, in a temporary file that lasts until the last chunk."""
    with tempfile.TemporaryDirectory() as folder:
        file = os.path.join(folder, "made")
        try:
            with writing_to(folder), unpacker.opened(location) as ready:
                if location.part:
                    unpacker.workers.call(write_part, ready, file)
                elif not unpacker.workers.call(write_bundle, ready, file):
                    raise _NeedsNothing
        except ReadError as error:
            raise type(error)(f"{location.name}: {error}") from error
        yield from sized_chunks(Location(file, folder), unpacker)
