"""An item's own file, a piece at a time, so that a download of any size takes little memory."""

import contextlib
import os
import re
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Self

from shapeseek.atomic import whole_file, writing_to
from shapeseek.describe.unpacker import Unpacker
from shapeseek.errors import ReadError, Unreachable, UsageError
from shapeseek.formats.files import CHANGED, CHUNK, joined, open_file
from shapeseek.paths import PathLike, absolute
from shapeseek.sources.location import Location
from shapeseek.sources.members import chunks_of
from shapeseek.stamps import origin_of

_FORBIDDEN_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\.|$)", re.IGNORECASE)

SizedChunks = Generator[tuple[int, bytes]]
"""At least one chunk, each with the size of the whole."""


class Original:
    """Iterate over it, once, for the bytes. What is wrong from the start is raised on making it."""

    def __init__(self, name: str, chunks: SizedChunks) -> None:
        self.name, self._rest = usable_name(name), chunks
        self.size, self._first = next(self._rest)

    @classmethod
    def at(cls, location: Location, unpacker: Unpacker) -> Self:
        if location.pictures and location.pictures != (location.path,):
            raise UsageError(f"{location.path} is a set of photos, not one file.")
        return cls(os.path.basename(location.name), sized_chunks(location, unpacker))

    def __iter__(self) -> Iterator[bytes]:
        with contextlib.closing(self):
            yield self._first
            for _, chunk in self._rest:
                yield chunk

    def close(self) -> None:
        """Let go of the file before its end. While it is open, Windows lets nobody delete or replace it."""
        self._rest.close()

    def read(self) -> bytes:
        return joined(self)

    def save(self, destination: PathLike) -> Path:
        """Into a new file, or into a folder under its own name."""
        path = Path(absolute(destination))
        with contextlib.closing(self), writing_to(path):
            if path.is_dir() or os.fspath(destination).endswith(("/", os.sep)):
                path /= self.name
            if os.path.lexists(path):
                raise UsageError(f"{path} exists, and shapeseek never overwrites.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(path, overwrite=False) as file:
                file.writelines(self)
        return path


def usable_name(name: str) -> str:
    """On Windows, a member of an archive could otherwise name a device, a drive or a file's hidden stream."""
    if sys.platform == "win32":
        name = _FORBIDDEN_ON_WINDOWS.sub("_", name)
        if _WINDOWS_DEVICE.match(name):
            name = f"_{name}"
    return name


def sized_chunks(location: Location, unpacker: Unpacker) -> SizedChunks:
    try:
        with unpacker.opened(location) as ready:
            if ready.entry:
                for chunk in chunks_of(ready.entry):
                    yield ready.entry.size, chunk
                yield ready.entry.size, b""
                return
        with open_file(location.path) as file:
            before = os.fstat(file.fileno())
            while chunk := file.read(CHUNK):
                if origin_of(os.fstat(file.fileno())) != origin_of(before):
                    raise Unreachable(CHANGED)
                yield before.st_size, chunk
            if file.tell() != before.st_size:
                raise Unreachable(CHANGED)
            yield before.st_size, b""
    except ReadError as error:
        raise type(error)(f"{location.name}: {error}") from error
