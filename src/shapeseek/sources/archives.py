"""The models inside zip, 7z and tar archives, nested or not.

Zip files are read where they are. Other kinds, and nested ones, are first copied to a scratch folder.
"""

import os
import posixpath
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import IO

from shapeseek.errors import ReadError, StoreError, Unreachable
from shapeseek.formats.files import open_file
from shapeseek.formats.kinds import ARCHIVE_SUFFIXES, readable_suffixes, suffix_of
from shapeseek.sources.allowance import Allowance, OverLimit
from shapeseek.sources.members import (
    Container,
    Entry,
    chunks_of,
    entries_in,
    is_out_of_room,
    is_the_archives_fault,
)

MAX_NESTING = 8


@dataclass
class Level:
    """What one archive holds by name, with the archives inside it still shut."""

    models: dict[str, Entry] = field(default_factory=dict)
    archives: dict[str, Entry] = field(default_factory=dict)


@dataclass
class Listing:
    """All that an archive holds, by member name. A nested archive's name is a folder in its members'."""

    models: dict[str, Entry] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)


def list_archive(path: str, scratch: str) -> Listing:
    opener = _Opener(path, scratch)
    listing = Listing(left_out=opener.allowance.left_out)

    def add(archive: str | Entry, name: str, prefix: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise ReadError(f"archives nest deeper than the limit of {MAX_NESTING}")
        level = opener.open(archive, name, lambda name: True)
        listing.models |= {prefix + inner: entry for inner, entry in level.models.items()}
        for inner, entry in level.archives.items():
            try:
                add(entry, posixpath.basename(inner), f"{prefix}{inner}/", depth + 1)
            except OverLimit, Unreachable:
                raise
            except ReadError as error:
                listing.failures[prefix + inner] = str(error)

    add(path, os.path.basename(path), "", 1)
    return listing


def open_level(
    path: str, nested: Entry | None, name: str, scratch: str, only: Collection[str] | None
) -> Level:
    """The archive at ``path``, or one ``nested`` in it. With ``only``, just what leads to those members."""
    steps = {step for member in only or () for step in steps_to(member)}
    steps |= {re.sub(r" \(\d+\)(?=\.[^./]*$)", "", step) for step in steps}  # as `_numbered` had it
    return _Opener(path, scratch).open(nested or path, name, lambda name: only is None or name in steps)


def steps_to(member: str) -> list[str]:
    """``a/b.zip/c.stl`` gives ``a``, ``a/b.zip`` and itself."""
    parts = member.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]


class _Opener:
    def __init__(self, path: str, scratch: str) -> None:
        with open_file(path) as file:
            self.allowance, self._scratch = Allowance(os.fstat(file.fileno()).st_size), scratch

    def open(self, archive: str | Entry, name: str, is_wanted: Callable[[str], bool]) -> Level:
        try:
            container = self._as_zip(archive, name, is_wanted)
            entries = entries_in(container)
        except Exception as error:
            if is_the_archives_fault(error):
                raise ReadError(f"not a readable archive: {error or type(error).__name__}") from error
            if not isinstance(error, OSError):
                raise
            if is_out_of_room(error):
                raise StoreError(f"No room to unpack {name} in {self._scratch}. Nothing is lost.") from error
            raise Unreachable(error.strerror) from error
        level, seen = Level(), Counter[str]()
        for entry in entries:
            if container.is_repacked or self.allowance.admit(entry.name, entry.size):
                if suffix_of(entry.name) in readable_suffixes():
                    level.models[_numbered(entry.name, seen)] = entry
                elif suffix_of(entry.name) in ARCHIVE_SUFFIXES:
                    level.archives[_numbered(entry.name, seen)] = entry
        return level

    def _as_zip(self, archive: str | Entry, name: str, is_wanted: Callable[[str], bool]) -> Container:
        from shapeseek.sources.repacking import kind_to_repack, repack  # only workers need its libraries

        if isinstance(archive, Entry):
            with self._scratch_file() as copy:
                copy.writelines(chunks_of(archive, limit=2**50))
            container = Container.at(copy.name, archive.identity)
        else:
            container = Container.at(archive)
        if kind := kind_to_repack(container.path):
            with self._scratch_file() as repacked:
                repack(container.path, name, kind, repacked, self.allowance, is_wanted)
            with container.opened():  # which it refuses if the archive changed meanwhile
                return Container.at(repacked.name, container.identity, is_repacked=True)
        return container

    def _scratch_file(self) -> IO[bytes]:
        os.makedirs(self._scratch, mode=0o700, exist_ok=True)
        return tempfile.NamedTemporaryFile(dir=self._scratch, delete=False)


def _numbered(name: str, seen: Counter[str]) -> str:
    """A name that an archive has twice becomes ``name (2)``."""
    seen[name] += 1
    if seen[name] == 1:
        return name
    stem, suffix = posixpath.splitext(name)
    return _numbered(f"{stem} ({seen[name]}){suffix}", seen)
