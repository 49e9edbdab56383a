"""The models inside zip, 7z and tar archives, nested or not.

Zip files are read where they are. Other kinds cannot be read in any order, so their models and
companions are first copied into a plain zip in a scratch folder. No member's name ever becomes a
path on disk.
"""

import bz2
import errno
import gzip
import lzma
import os
import posixpath
import shutil
import tarfile
import tempfile
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from shapeseek.errors import ReadError, StoreError
from shapeseek.formats.companions import MAX_FILE_BYTES, Companions
from shapeseek.formats.kinds import (
    ARCHIVE_SUFFIXES,
    PICTURE_SUFFIXES,
    is_unsupported,
    readable_suffixes,
    suffix_of,
)
from shapeseek.formats.zips import open_entry
from shapeseek.sources.walk import is_hidden

MAX_NESTING = 8
MAX_MEMBERS = 1_000_000
MAX_EXPANSION = 200
"""What an archive may unpack to in all, as a multiple of its size, once past `FREE_EXPANSION` bytes."""
FREE_EXPANSION = 2**30

_COMPANION_SUFFIXES = PICTURE_SUFFIXES | {".bin", ".mtl", ".tga"}
_SINGLE_FILE: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


class Entry(NamedTuple):
    """A member's bytes: a zip file on disk, and a position in its directory."""

    container: str
    number: int


@dataclass
class Listing:
    """What an archive holds, by member name. A nested archive's name is a folder in its members'."""

    models: dict[str, Entry] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    unsupported: Counter[str] = field(default_factory=Counter)


class _OverLimit(ReadError):
    """Refuses the whole archive, wherever in it the limit was passed."""


def list_archive(path: str, scratch: str, only: str | None = None) -> Listing:
    """List an archive's models. With ``only``, open no nested archive that does not lead to it."""
    lister = _Lister(scratch, max(FREE_EXPANSION, MAX_EXPANSION * os.path.getsize(path)), only)
    try:
        lister.add(path, os.path.basename(path), "", 1)
    except _OverLimit as error:
        raise ReadError(str(error)) from None
    return lister.listing


def read_entry(entry: Entry) -> bytes:
    archive = _opened(entry.container)
    try:
        with open_entry(archive, archive.infolist()[entry.number]) as file:
            return file.read()
    except (ReadError, MemoryError):
        raise
    except Exception as error:  # each decompressor has its own errors
        raise ReadError(f"damaged in the archive: {error}") from error


class ArchiveCompanions(Companions):
    """Members of the same archive as a model."""

    def __init__(self, model: Entry) -> None:
        super().__init__()
        self._container = model.container
        self._folder = posixpath.dirname(_clean(_opened(model.container).infolist()[model.number].filename))

    def _find(self, spellings: list[PurePosixPath]) -> bytes | None:
        numbers = _numbers_by_name(_opened(self._container))
        for name in [*map(str, spellings), *(spelling.name for spelling in spellings)]:
            if (
                number := numbers.get(posixpath.normpath(posixpath.join(self._folder, name)).lower())
            ) is not None:
                return read_entry(Entry(self._container, number))
        return None


def _opened(container: str) -> zipfile.ZipFile:
    status = os.stat(container)
    return _open_zip(container, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=4)
def _open_zip(container: str, *stamp: int) -> zipfile.ZipFile:
    """Kept open, since reading a large directory again for each member would be quadratic."""
    return zipfile.ZipFile(container)


@lru_cache(maxsize=4)
def _numbers_by_name(archive: zipfile.ZipFile) -> dict[str, int]:
    return {_clean(entry.filename).lower(): number for number, entry in enumerate(archive.infolist())}


def _clean(name: str) -> str:
    parts = name.encode(errors="backslashreplace").decode().replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in {"", ".", ".."})


@dataclass
class _Lister:
    scratch: str
    budget: int
    only: str | None
    listing: Listing = field(default_factory=Listing)
    members: int = 0

    def add(self, file: str, name: str, prefix: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise ReadError(f"archives nest deeper than the limit of {MAX_NESTING}")
        try:
            container = self._as_zip(file, name)
            self._add_zip(container, prefix, depth, counted=container != file)
        except (ReadError, StoreError, MemoryError):
            raise
        except Exception as error:  # each archive library has its own errors
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise StoreError(
                    f"No room to unpack {name} in {self.scratch}. Everything indexed so far is kept."
                ) from error
            raise ReadError(f"not a readable archive: {error or type(error).__name__}") from error

    def _add_zip(self, container: str, prefix: str, depth: int, counted: bool) -> None:
        archive, seen = _opened(container), Counter[str]()
        for number, entry in enumerate(archive.infolist()):
            inner = _clean(entry.filename)
            if entry.is_dir() or not (counted or self._admit(inner, entry.file_size)):
                continue
            seen[inner] += 1
            stem, suffix = posixpath.splitext(inner)
            name = prefix + (inner if seen[inner] == 1 else f"{stem} ({seen[inner]}){suffix}")
            if suffix_of(name) in readable_suffixes():
                self.listing.models[name] = Entry(container, number)
            elif suffix_of(name) in ARCHIVE_SUFFIXES and (
                self.only is None or self.only.startswith(name + "/")
            ):
                try:
                    with open_entry(archive, entry, 2**50) as packed, self._scratch_file() as copy:
                        shutil.copyfileobj(packed, copy)
                    self.add(copy.name, posixpath.basename(name), name + "/", depth + 1)
                except _OverLimit:
                    raise
                except (ReadError, zipfile.BadZipFile, zlib.error) as error:
                    self.listing.failures[name] = str(error)

    def _admit(self, name: str, size: int) -> bool:
        """Count a member toward the limits. Returns whether it is of any use."""
        self.members += 1
        if self.members > MAX_MEMBERS:
            raise _OverLimit(f"holds more than the limit of {MAX_MEMBERS:,} files")
        suffix = suffix_of(name)
        if any(map(is_hidden, name.split("/"))):
            return False
        if is_unsupported(suffix):
            self.listing.unsupported[suffix] += 1
        if suffix not in readable_suffixes() | ARCHIVE_SUFFIXES | _COMPANION_SUFFIXES:
            return False
        self._spend(size)
        return True

    def _spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise _OverLimit(f"unpacks to more than the limit of {MAX_EXPANSION} times its size")

    def _scratch_file(self) -> IO[bytes]:
        os.makedirs(self.scratch, exist_ok=True)
        return tempfile.NamedTemporaryFile(dir=self.scratch, delete=False)

    def _as_zip(self, file: str, name: str) -> str:
        """A zip file with the archive's useful members. Its first bytes say what it is, not its name."""
        with open(file, "rb") as opened:
            magic = opened.read(6)
        is_7z, is_tar = (
            magic == b"7z\xbc\xaf\x27\x1c",
            not magic.startswith(b"PK") and any(magic) and tarfile.is_tarfile(file),
        )
        if not (is_7z or is_tar or magic[:2] in _SINGLE_FILE):
            return file
        with (
            self._scratch_file() as copy,
            zipfile.ZipFile(copy, "w") as repacked,
            warnings.catch_warnings(action="ignore"),
        ):
            if is_7z:
                self._repack_7z(file, repacked)
            for inner, stream in (
                () if is_7z else self._tar_members(file) if is_tar else self._single(file, name, magic)
            ):
                with repacked.open(inner, "w", force_zip64=True) as member:
                    shutil.copyfileobj(stream, member)
        return copy.name

    def _tar_members(self, file: str) -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(file) as archive:
            for member in archive:
                name = _clean(member.name)
                stream = archive.extractfile(member) if member.isfile() or member.islnk() else None
                if stream and self._admit(name, stream.raw.size):  # type: ignore[attr-defined]
                    yield name, stream
                else:
                    self._spend(member.size)  # passing over it takes as long as unpacking it

    def _single(self, file: str, name: str, magic: bytes) -> Iterator[tuple[str, IO[bytes]]]:
        """One compressed file, such as ``part.stl.gz``. It does not declare its size."""
        inner = _clean(posixpath.splitext(name)[0])
        if self._admit(inner, 0):
            with _SINGLE_FILE[magic[:2]](file) as stream:
                while chunk := stream.read(2**20):
                    self._spend(len(chunk))
                    if stream.tell() > MAX_FILE_BYTES:
                        raise ReadError(f"unpacks to more than the limit of {MAX_FILE_BYTES // 2**30} GiB")
                stream.seek(0)
                yield inner, stream

    def _repack_7z(self, file: str, repacked: zipfile.ZipFile) -> None:
        import py7zr
        from py7zr.io import NullIO, WriterFactory

        writing: list[IO[bytes]] = []

        class Member(NullIO):
            def write(self, data: bytes | bytearray) -> int:
                return writing[-1].write(data)

        class Members(WriterFactory):
            def create(self, filename: str) -> Member:
                if writing:
                    writing.pop().close()
                writing.append(repacked.open(_clean(filename), "w", force_zip64=True))
                return Member()

        # Given an open file, py7zr unpacks one member after another, not several at once.
        try:
            with open(file, "rb") as opened, py7zr.SevenZipFile(opened) as archive:
                if archive.needs_password():
                    raise ReadError("protected by a password")
                files = [each for each in archive.list() if each.is_file]
                wanted = [
                    each.filename for each in files if self._admit(_clean(each.filename), each.uncompressed)
                ]
                archive.extract(targets=wanted, factory=Members())
        except py7zr.PasswordRequired:
            raise ReadError("protected by a password") from None
        finally:
            for member in writing:
                member.close()
