"""Reading the members of a zip file on disk."""

import contextlib
import errno
import os
import posixpath
import traceback
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from shapeseek.errors import ReadError, ShapeseekError, Unreachable
from shapeseek.formats.companions import Companions, folded
from shapeseek.formats.files import CHANGED, MAX_FILE_BYTES, joined, open_file
from shapeseek.formats.zips import entry_chunks, name_of
from shapeseek.stamps import identity_of, stamp_of

_SLIPS = (AssertionError, AttributeError, LookupError, TypeError)


class Container(NamedTuple):
    """A zip file: the user's own, or one that was made from another kind of archive."""

    path: str
    stamp: str
    """As it was when its directory was read. Entries are good for no other."""
    identity: str
    """Of the user's archive."""
    is_repacked: bool = False
    """If so, an entry's comment is what it is stored as."""

    @classmethod
    def at(cls, path: str, identity: str | None = None, is_repacked: bool = False) -> Container:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
        return cls(path, stamp_of(status), identity or identity_of(status), is_repacked)

    @contextlib.contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with open_file(self.path) as file:
            if stamp_of(os.fstat(file.fileno())) != self.stamp:
                raise Unreachable(CHANGED)
            yield file


class Entry(NamedTuple):
    """Where a member's bytes lie."""

    container: Container
    name: str
    stored_as: str
    """The same for all names of one file, which a tar's hard links are."""
    offset: int
    method: int
    flags: int
    packed_size: int
    size: int
    checksum: int

    @property
    def identity(self) -> str:
        return f"{self.container.identity}/{self.stored_as}:{self.checksum}"


def clean_name(name: str) -> str:
    parts = name.encode(errors="backslashreplace").decode().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in {"", ".", ".."})


def is_out_of_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def is_the_archives_fault(error: Exception) -> bool:
    """Each archive library has its own errors, so this names those that are not about the data."""
    if isinstance(error, ShapeseekError | MemoryError | ImportError | NameError):
        return False
    if isinstance(error, OSError):
        return error.errno in {None, errno.EINVAL}
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_from_our_code = frame.f_globals.get("__name__", "").startswith("shapeseek.")
    return not (is_from_our_code and isinstance(error, _SLIPS))


def entries_in(container: Container) -> list[Entry]:
    with container.opened() as file:
        listed = [info for info in zipfile.ZipFile(file).infolist() if not info.is_dir()]
    entries = []
    for info in listed:
        name = clean_name(name_of(info))
        place = info.header_offset, info.compress_type, info.flag_bits, info.compress_size, info.file_size
        stored_as = info.comment.decode() if container.is_repacked and info.comment else name
        entries.append(Entry(container, name, stored_as, *place, info.CRC))
    return entries


def chunks_of(entry: Entry, limit: int = MAX_FILE_BYTES) -> Iterator[bytes]:
    info = zipfile.ZipInfo(entry.name)
    info.header_offset, info.compress_type, info.flag_bits = entry.offset, entry.method, entry.flags
    info.compress_size, info.file_size, info.CRC = entry.packed_size, entry.size, entry.checksum
    with entry.container.opened() as file:
        try:
            yield from entry_chunks(file, info, limit)
        except Exception as error:
            if is_the_archives_fault(error):
                raise ReadError(f"damaged in the archive: {error}") from error
            raise


def read_entry(entry: Entry) -> bytes:
    return joined(chunks_of(entry))


class ArchiveCompanions(Companions):
    """Members of the same archive as a model."""

    def __init__(self, model: Entry) -> None:
        super().__init__()
        self._container, self._folder = model.container, posixpath.dirname(model.name)

    def _find(self, spellings: list[PurePosixPath]) -> tuple[str, bytes] | None:
        entries = _entries_by_name(self._container)
        for name in [*map(str, spellings), *(spelling.name for spelling in spellings)]:
            if entry := entries.get(folded(posixpath.normpath(posixpath.join(self._folder, name)))):
                self.identities.add(entry.identity)
                return posixpath.relpath(f"/{entry.name}", f"/{self._folder}"), read_entry(entry)
        return None


@lru_cache(maxsize=4)
def _entries_by_name(container: Container) -> dict[str, Entry]:
    """Kept, since reading a large directory again for each member would be quadratic."""
    return {folded(entry.name): entry for entry in entries_in(container)}
